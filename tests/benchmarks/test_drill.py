import subprocess
import sys

from benchmarks.drill.faults import FAULTS


def test_every_promise_holds_through_one_fault_of_each_kind(browser_type_launch_args):
    command = [sys.executable, "-m", "benchmarks", "drill", "--faults", str(len(FAULTS)), "--seed", "0"]
    drill = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (drill.returncode, drill.stdout.count("  met\n")) == (0, 5), drill.stdout + drill.stderr
    assert [name for name in FAULTS if name not in drill.stderr] == []
