"""`python -m benchmarks` prints the whole table; `python -m benchmarks NAME [options]` one module's lines of it."""

import sys
from importlib import import_module

from benchmarks.table import Line

# Each has a `main()` that yields its lines as they are measured.
NAMES = [
    "engine",
    "cells",
    "watching",
    "idle",
    "pages",
    "comparison",
    "client",
    "traces",
    "monitoring",
    "growth",
    "prompts",
    "limits",
    "machines",
    "drill",
]

names = [sys.argv.pop(1)] if sys.argv[1:] and not sys.argv[1].startswith("-") else NAMES
if names[0] not in NAMES:
    sys.exit(f"There is no benchmark “{names[0]}”. Choose from {', '.join(NAMES)}.")
print(Line("Work", "Result", "Target"))
for name in names:
    sys.argv[0] = f"python -m benchmarks {name}"
    for line in import_module(f"benchmarks.{name}").main():
        print(line, flush=True)
