"""Runs the `evalsite` commands that it reads, a line each, and so spares all but the first two seconds of imports."""

import json
import sys

from evalsite.command import main

for line in sys.stdin:
    sys.argv = ["evalsite", *json.loads(line)]
    main()
    sys.stdout.flush()
