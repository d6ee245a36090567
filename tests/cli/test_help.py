"""What a newcomer reads first: the help, and the answer to a command line that is wrong."""

import re

import pytest

from logwitness.cli.app import COMMANDS_BY_JOB, app

NAMES = [command.__name__.replace("_", "-") for commands in COMMANDS_BY_JOB.values() for command in commands]


def test_the_commands_are_grouped_by_job_in_the_order_in_which_they_are_needed(cli):
    panels = re.findall(r"(?s)╭─ (.*?) ─(.*?)╰", cli("--help").out)
    assert [(title, re.findall(r"(?m)^│ (\S+)", body)) for title, body in panels] == [
        ("Describe your log architecture", ["init", "check", "schema"]),
        ("Compare topologies", ["run", "exact", "design"]),
        ("Decide on a change", ["solve", "compare", "sensitivity"]),
        ("Check against real servers", ["drill"]),
        ("Audit real traces", ["audit", "explain", "replay"]),
        ("Share and clean up", ["report", "export", "remove-stores"]),
        ("About logwitness", ["--help", "--version"]),
    ]


@pytest.mark.parametrize("name", NAMES)
def test_the_summary_and_every_flag_are_sentences(name):
    """Each is on one line, too, since the help keeps the line breaks of a docstring."""
    arguments = app[name].assemble_argument_collection(parse_docstring=True)
    texts = [*app[name].help.partition("Args:")[0].strip().split("\n\n"), *(each.parameter.help for each in arguments)]
    assert [text for text in texts if not re.fullmatch(r"[A-Z][a-z]* .*\.", (text or "").strip())] == []


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("rnu", "Did you mean 'run'?"),
        ("remove_store", "Did you mean 'remove-stores'?"),
        ("import", f"Choose from: {', '.join(NAMES)}."),
        ("check starter --detials", "Did you mean '--details'?"),
        ("check starter --seed 1", "Choose from: --set, --details, --json, --help."),
        ("run starter --require mirror:lost<1%", "Choose from: shared, separate."),
        ("run starter --require shared:lsot<1%", "Did you mean 'shared:lost'?"),
        ("export run --format tsv", "Add --help to see what can be given."),
    ],
)
def test_a_bad_command_line_gets_a_close_name_or_every_choice(cli, arguments, remedy):
    ran = cli(*arguments.split())
    cause, told = ran.err.splitlines()
    assert (ran.status, told.strip(), "Did you mean" in cause) == (2, remedy, False)
