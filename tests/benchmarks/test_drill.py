import subprocess
import sys

import pytest

from benchmarks.drill.faults import FAULTS
from tests.support.examples import examples


@pytest.mark.slow
def test_every_promise_holds_through_one_fault_of_each_kind(browser_type_launch_args):
    [example] = examples("docs/reliability.md")
    command = [sys.executable, *example.code.replace("--faults 100", f"--faults {len(FAULTS)}").split()[1:]]
    drill = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (drill.returncode, drill.stdout.count("  met\n")) == (0, 5), drill.stdout + drill.stderr
    assert [name for name in FAULTS if name not in drill.stderr] == []
