import gc
import json
import random
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from logwitness.cli.main import execute

pytest_plugins = ["servers"]
gc.set_threshold(50_000)  # As the command line does.

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="try every damaged trace, and not a seeded third")


@pytest.fixture
def some_of(request):
    """Gives a seeded third of many cases, which is what CI has time for. With --thorough it gives them all."""

    def sample(cases):
        return cases if request.config.getoption("thorough") else random.Random(1).sample(cases, len(cases) // 3)

    return sample


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def prose(self):
        """The output with its line breaks undone."""
        return " ".join(self.out.split())


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = execute([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return run
