"""The pages of the manual, and a way to follow one as a reader would."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
_BLOCK = re.compile(r"^```([\w ]+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_NAMED_FILE = re.compile(r"# ([\w-]+\.(?:yaml|py))\n")
_NOT_RUN = re.compile(r"make |source |pip ")


class Block(NamedTuple):
    language: str
    text: str


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page):
    return [Block(*found) for found in _BLOCK.findall(text_of(page))]


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def follow(page, folder):
    """Save the page's files and run its commands. Yield each `output` block, with what the last commands printed."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    printed = None
    for block in blocks_of(page):
        if named := _NAMED_FILE.match(block.text):
            (folder / named[1]).write_text(block.text, encoding="utf-8")
        elif block.language == "json":
            (folder / "log.jsonl").write_text(block.text, encoding="utf-8")
        elif block.language == "python":
            printed = _run([sys.executable, "-c", block.text], folder)
        elif block.language == "sh":
            lines = [line for line in block.text.replace("\\\n", "").splitlines() if not _NOT_RUN.match(line)]
            outputs = [_run(["sh", "-c", line], folder, status=1 if "# exits 1" in line else 0) for line in lines]
            printed = "".join(outputs) if lines else None
        elif block.language.startswith("output") and printed is not None:
            yield block, printed


def _run(command, folder, status=0):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLUMNS": "80"}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert ran.returncode == status, (command, ran.stderr)
    return ran.stdout + ran.stderr


def shows(block, printed):
    """Whether the block's parts, between lines of `...`, were printed in that order. In `output varies`, numbers may
    differ, and so may the spaces and line breaks around them."""
    parts = re.split(r"(?m)^\.\.\.\n", block.text)
    if block.language == "output varies":
        parts, printed = [_without_numbers(part) for part in parts], _without_numbers(printed)
    return re.search(".*".join(map(re.escape, parts)), printed, re.DOTALL) is not None


def _without_numbers(text):
    return " ".join(re.sub(r"\d[\d.,]*", "N", text).split())
