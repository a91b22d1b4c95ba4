"""`python -m benchmarks [NAME] [options]` runs the `main()` of the module with that name. The default is `engine`."""

import sys
from importlib import import_module
from pathlib import Path

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py") if "\ndef main(" in path.read_text("utf-8"))

name = sys.argv.pop(1) if sys.argv[1:] and not sys.argv[1].startswith("-") else "engine"
if name not in NAMES:
    sys.exit(f"There is no benchmark “{name}”. Choose from {', '.join(NAMES)}.")
sys.argv[0] = f"python -m benchmarks {name}"
import_module(f"benchmarks.{name}").main()
