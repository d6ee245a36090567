"""Ctrl-C at any moment: status 130, no traceback, and nothing left behind."""

import sys
import time

import pytest
from helpers import scenario
from processes import HANG_S, LOGWITNESS, press_ctrl_c, started, wait_until
from traces import write

INTERRUPTED = "Interrupted. With --out, the same command goes on from the finished cells."
ENDLESS = scenario(episodes=3_000_000, seeds=[1, 2])
RUN = ["run", "s.yaml", "--workers", 2]


@pytest.fixture
def scratch(tmp_path):
    write(tmp_path / "s.yaml", ENDLESS)
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


def assert_ends_cleanly(process, scratch):
    _, errors = process.communicate(timeout=HANG_S)
    said = [line for line in errors.splitlines() if line and "to go" not in line]
    assert (process.returncode, said) == (130, [INTERRUPTED])
    assert list(scratch.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("apart_s", [0.001, 0.03])
def test_ctrl_c_over_and_over_in_a_run_with_workers(tmp_path, scratch, apart_s):
    with started([*LOGWITNESS, *RUN], tmp_path, TMPDIR=scratch) as run:
        wait_until(lambda: len(list(scratch.glob("*/*/stores"))) == 2)
        for _ in range(20):
            press_ctrl_c(run)
            time.sleep(apart_s)
        assert_ends_cleanly(run, scratch)


PRELUDE = """
import multiprocessing, os, signal, sys

def ctrl_c():
    os.killpg(0, signal.SIGINT)

def on_import(module, action):
    done = []
    def hook(event, arguments):
        if event == "import" and arguments[0] == module and not done:
            done.append(True)
            action()
    sys.addaudithook(hook)

class Finalizer:
    def __del__(self):
        ctrl_c()

def as_an_import_error():
    try:
        ctrl_c()
    except KeyboardInterrupt:
        raise ImportError("as a compiled module would have it") from None

{moment}
if __name__ == "__main__":
    from logwitness.cli.main import main
    main()
"""
MOMENTS = {
    "loading the command line": "on_import('cyclopts', ctrl_c)",
    "in code that is run from a string": "on_import('numpy', lambda: exec('ctrl_c()'))",
    "in a finalizer": "on_import('numpy', Finalizer)",
    "turned into another error": "on_import('numpy', as_an_import_error)",
    "as a worker is forked": "multiprocessing.set_start_method('fork'); os.register_at_fork(after_in_child=ctrl_c)",
    "as a spawned worker loads": "multiprocessing.set_start_method('spawn') if __name__ == '__main__' else ctrl_c()",
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_during_start_up(tmp_path, scratch, moment):
    (tmp_path / "launch.py").write_text(PRELUDE.format(moment=MOMENTS[moment]))
    with started([sys.executable, "-m", "launch", *RUN], tmp_path, TMPDIR=scratch) as run:
        assert_ends_cleanly(run, scratch)


WITH_A_STUCK_RULE = """
import pathlib, time
import logwitness

def stuck(evidence, beliefs):
    pathlib.Path("stuck").touch()
    time.sleep(3600)

if __name__ == "__main__":
    logwitness.run("s.yaml", {"episodes": 10}, rules={"stuck": stuck}, workers=2)
"""


@pytest.mark.slow
def test_a_program_that_is_interrupted_twice_does_not_wait_for_its_workers(tmp_path, scratch):
    (tmp_path / "program.py").write_text(WITH_A_STUCK_RULE)
    with started([sys.executable, "program.py"], tmp_path, TMPDIR=scratch) as run:
        wait_until((tmp_path / "stuck").exists)
        press_ctrl_c(run)
        time.sleep(0.03)
        press_ctrl_c(run)
        assert "KeyboardInterrupt" in run.communicate(timeout=HANG_S)[1]
