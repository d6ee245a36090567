import subprocess
import sys

import pytest
from helpers import ROOT
from interface import interface, released

import logwitness


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()


def test_the_auditor_and_the_seal_do_not_load_simpy():
    loaded = modules_after("import logwitness.auditor.cell_audit, logwitness.auditor.settings, logwitness.seal")
    assert "logwitness.auditor.fields.evidence" in loaded
    assert "simpy" not in loaded


def test_help_loads_nothing_heavy():
    loaded = modules_after("from logwitness.cli.main import execute; execute(['--help']); execute(['run', '--help'])")
    assert "cyclopts" in loaded
    assert not {"numpy", "pydantic", "simpy"} & set(loaded)


def test_the_agents_folder_does_not_hide_the_openai_sdk():
    assert (ROOT / "agents").is_dir()
    assert not (ROOT / "agents" / "__init__.py").exists()


@pytest.mark.parametrize("name", logwitness.__all__)
def test_every_public_name_loads(name):
    assert getattr(logwitness, name).__name__ == name


def test_every_released_name_argument_flag_and_key_is_still_there():
    assert len(released()) > 1000
    assert sorted(released() - interface()) == []
