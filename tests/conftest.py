import gc
import json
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
