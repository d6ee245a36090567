"""The simple commands that a script runs, in order, each with the chance that it ran."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from logwitness.auditor.policy.commands.command import CUT_OUT, SOME_TEXT, Chance, Command, Words, is_known, program_of
from logwitness.auditor.policy.commands.expansion import Expander
from logwitness.auditor.policy.commands.runner import NO_INPUT, Runner
from logwitness.auditor.policy.commands.statements import Statement, chain_of, parts_of
from logwitness.auditor.policy.commands.syntax import Heredoc, parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

NEVER, MAYBE, UNLESS_FAILED, SURE = Chance

_SELDOM_FAIL = re.compile(
    r"(?:cd|pushd|popd|source|\.|set|true|:|echo|printf|cat|sed|tee|mkdir|touch|rm|chmod|sleep|pwd|head|tail|clear"
    r"|conda activate|git add) "
)
_ASK = frozenset(["test", "grep", "rg", "which", "command", "type", "cmp", "diff", "pgrep"])
_SET_VARIABLES = frozenset(["read", "mapfile", "readarray", "getopts", "printf"])
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_SEQUENCES = ("program", "compound_statement", "do_group", *_SUBSHELLS)
_BRANCHES = ("if_statement", "case_statement", "while_statement", "c_style_for_statement")
_STATEMENTS = ("command", "list", "pipeline", "redirected_statement", "negated_command")
_GIVE_THE_STATUS = frozenset([*_STATEMENTS, "program", "compound_statement", "subshell"])
_MOST_ROUNDS = 16


def commands_of(script: str | Words, folder: str = "") -> list[Command]:
    """Read a script, or the words of one command."""
    runner = Runner(_read, size=sum(map(len, script)))
    runner.folder = folder
    runner.start(script)
    return [command for command in runner.commands if command.chance is not NEVER]


def commands_of_saving(file: str, text: str) -> list[Command]:
    """Give what it means that an editor writes a text to a file."""
    runner = Runner(_read, size=len(text))
    runner.start_saving(file, text)
    return [command for command in runner.commands if command.chance is not NEVER]


def _read(runner: Runner, script: str, chance: Chance) -> None:
    tree = parse(script)
    if not tree.is_sound and not is_known(script[-1:]):  # It may have been cut inside quotes.
        tree = next((closed for quote in "\"'" if (closed := parse(script + quote)).is_sound), tree)
    walk = _TreeWalk(runner, tree.source, tree.heredocs)
    if tree.is_sound:
        walk.node(tree.root, chance)
        return
    sound = tree.lines_before_the_error()
    start = len(runner.commands)
    walk.sequence(sound, chance)
    runner.hide_status(start)
    rest = tree.source[sound[-1].end_byte :].decode(errors="replace") if sound and not tree.heredocs else script
    runner.unparsed(rest, chance)


class _TreeWalk:
    """Goes through one tree. A method takes the chance that its node is reached, and gives that of its success."""

    def __init__(self, runner: Runner, source: bytes, heredocs: dict[str, Heredoc]) -> None:
        self._runner, self._source, self._heredocs = runner, source, heredocs
        self._expander = Expander(self._substitute)
        self._functions: dict[str, tuple[Node, Chance]] = {}
        """Each one's body, and the chance that it was defined."""
        self._chance = SURE
        """The chance that the command whose words are being expanded is reached."""
        self._alive = SURE
        """The chance that the shell has not exited."""
        self._exits_on_error = self._pipes_fail = False
        self._input: str | None = NO_INPUT
        self._output: str | None = None
        """What the last command printed, if that is known."""

    def node(self, node: "Node", chance: Chance) -> Chance:
        start = len(self._runner.commands)
        success = self._node(node, chance)
        if node.type not in _GIVE_THE_STATUS:
            self._runner.hide_status(start)
        return success

    def _node(self, node: "Node", chance: Chance) -> Chance:
        self._runner.spend(1)
        kind, self._chance = node.type, chance
        if kind in _STATEMENTS:
            return self._chain(node, chance)
        if kind in _SUBSHELLS:
            with self._subshell():
                return self.sequence(node.children, chance)
        if kind in _SEQUENCES:
            return self.sequence(node.children, chance)
        if kind == "variable_assignment":
            name, value = text_of(node.children[0]), node.child_by_field_name("value")
            text = self._expander.value(value) if value else ""
            is_plain = chance > MAYBE and node.children[1].type == "=" and not (value and value.type == "array")
            self._expander.assign(name.partition("[")[0], text if is_plain and "[" not in name else SOME_TEXT)
        elif kind in ("declaration_command", "unset_command"):
            self._declaration(node, chance)
        elif kind == "for_statement":
            self._loop(node, chance)
        elif kind == "function_definition" and (body := node.child_by_field_name("body")):
            with self._subshell():  # A trap or a later call may run it.
                self._expander.variables = {}
                self.node(body, min(chance, MAYBE))
            self._functions[text_of(node.child_by_field_name("name") or node)] = body, chance
        elif kind in _BRANCHES:
            self._branches(node, chance)
        elif kind == "file_redirect":  # As in `$(> file)`.
            self._statement(Statement(None, [node]), chance)
        else:
            for child in node.named_children:
                self.node(child, chance)
        return MAYBE if kind == "test_command" else UNLESS_FAILED if kind.endswith("_statement") else SURE

    def sequence(self, nodes: list["Node"], chance: Chance) -> Chance:
        runner, success, stops_the_rest = self._runner, SURE, False
        previous = len(runner.commands)
        for node in nodes:
            if node.type == "&":
                runner.hide_status(previous)
            elif node.is_named and node.type != "comment":
                start = len(runner.commands)
                (runner.share_failure if stops_the_rest else runner.hide_status)(previous, start)
                previous, stops_the_rest = start, self._exits_on_error and node.type != "list"
                success = self.node(node, min(chance, self._alive))
                if self._exits_on_error and success is not SURE:
                    self._alive = min(self._alive, UNLESS_FAILED)
        return success

    @contextmanager
    def _subshell(self) -> Iterator[None]:
        before = self._expander.variables, self._alive, self._exits_on_error, self._runner.folder
        self._runner.spend(len(self._expander.variables))
        self._expander.variables = dict(self._expander.variables)
        yield
        self._expander.variables, self._alive, self._exits_on_error, self._runner.folder = before

    def _substitute(self, node: "Node") -> str | None:
        chance, self._output = self._chance, None
        if node.type != "simple_expansion":
            self.node(node, min(chance, MAYBE) if node.type == "expansion" else chance)
        self._chance = chance
        parts = node.named_children
        is_one_command = node.type == "command_substitution" and len(parts) == 1 and parts[0].type != "list"
        return self._output if is_one_command else None

    def _declaration(self, node: "Node", chance: Chance) -> None:
        words = [node.children[0].type]
        for child in node.named_children:
            self.node(child, chance)
            if child.type == "variable_assignment":
                name = text_of(child.children[0])
                words.append(f"{name}={self._expander.variables.get(name, SOME_TEXT)}")
            else:
                words.append(text_of(child))
                self._expander.variables.pop(words[-1], None)
        self._runner.run(text_of(node), tuple(words), chance, NO_INPUT)

    def _branches(self, node: "Node", chance: Chance) -> None:
        """Only the first condition is surely reached."""
        if node.type in ("while_statement", "c_style_for_statement"):
            self._forget_what_is_set_in(node)
        for child in node.children:
            if child.type in ("then", "in", "do_group", "compound_statement"):
                chance = min(chance, MAYBE)
            if child.is_named:
                self.node(child, chance)

    def _forget_what_is_set_in(self, loop: "Node") -> None:
        for name in re.findall(r"\b(\w+)\+?=", text_of(loop)):
            self._expander.assign(name, SOME_TEXT)

    def _loop(self, node: "Node", chance: Chance) -> None:
        values = self._expander.words(node.children_by_field_name("value"), self._source)
        if not any(map(is_known, values)):
            chance = min(chance, MAYBE)
        if not 0 < len(values) <= _MOST_ROUNDS:
            values = (SOME_TEXT,)
            self._forget_what_is_set_in(node)
        if re.search(r"\b(?:break|continue)\b", text_of(node)):
            chance = min(chance, MAYBE)
        for value in values:
            self._expander.assign(text_of(node.children[1]), value)
            self.node(node.children[-1], chance)

    def _chain(self, node: "Node", chance: Chance) -> Chance:
        runner, success = self._runner, SURE
        hidden_to = shared_to = len(runner.commands)
        for link in chain_of(node):
            start = len(runner.commands)
            reached = success if link.operator == "&&" else SURE if success is NEVER else MAYBE
            own = self._pipeline(link.pipeline, min(chance, reached, self._alive))
            if link.operator == "||":
                runner.hide_status(hidden_to, start)
                hidden_to = shared_to = start
            elif own is not SURE:
                runner.share_failure(shared_to, start)
                shared_to = start
            if link.is_negated:
                runner.hide_status(start)
            own = (SURE if own is NEVER else MAYBE) if link.is_negated else own
            success = min(success, own) if link.operator == "&&" else max(success, own)
        return success

    def _pipeline(self, pipeline: list[Statement], chance: Chance) -> Chance:
        if len(pipeline) == 1:
            return self._statement(pipeline[0], chance)
        start, outer_input = len(self._runner.commands), self._input
        for statement in pipeline:
            last = len(self._runner.commands)
            with self._subshell():
                success = self._statement(statement, chance)
            self._input = self._output
        (self._runner.share_failure if self._pipes_fail else self._runner.hide_status)(start, last)
        if self._pipes_fail:
            self._runner.share_failure(last, len(self._runner.commands))
        self._input = outer_input
        self._runner.open_files_first(start)
        return success

    def _statement(self, statement: Statement, chance: Chance) -> Chance:
        self._chance, body, outer_input = chance, statement.body, self._input
        is_simple = body is not None and body.type == "command"
        parts = parts_of(statement)
        self._runner.spend(len(parts.words))
        words = _up_to_a_cut(self._expander.words(parts.words, self._source))
        for node in parts.others:
            if node.type == "variable_assignment":
                self._expander.value(node)  # It sets nothing in this shell, but its value may run commands.
            else:
                self.node(node, chance)
        source = statement.text(self._source)
        redirections = [(operator, "".join(map(self._expander.value, nodes))) for operator, nodes in parts.redirections]
        for operator, target in redirections:
            self._redirect(source, operator, target, chance)
        if self._input and words[:1] in (("cat",), ("tee",)):
            for file in [*(target for operator, target in redirections if ">" in operator), *words[1:]]:
                self._runner.save_script(source, file, self._input, chance)
        success, output = SURE, None
        if is_simple and words:
            success, output = self._simple(source, words, chance), _printed_by(words, self._input)
        elif body is not None and not is_simple:
            success = self.node(body, chance)
        self._input, self._output = outer_input, output
        return success

    def _redirect(self, source: str, operator: str, target: str, chance: Chance) -> None:
        if operator == "<<<":
            self._input = target
        elif heredoc := self._heredocs.get(target):
            self._input = self._expanded(heredoc.text, chance) if heredoc.expands else heredoc.text
        elif operator == "<":
            self._input = None if target.startswith("/dev/fd/") else NO_INPUT
        elif ">" in operator and not (operator.startswith(">&") and re.fullmatch(r"\d*-?", target)):
            self._runner.write(source, (target,), chance)

    def _expanded(self, text: str, chance: Chance) -> str:
        """The text of a here-document is expanded as if it stood in double quotes."""
        if not re.search(r"[$`\\]", text):
            return text
        quoted = re.sub(r'(\\[^"]|\$\([^()]*\))|\\?"', lambda found: found[1] or '\\"', text)
        tree = parse(f'x="{quoted}"')
        if tree.is_sound and (value := tree.root.children[0].child_by_field_name("value")):
            inner = _TreeWalk(self._runner, tree.source, tree.heredocs)
            inner._chance, inner._expander.variables = chance, self._expander.variables
            return inner._expander.value(value)
        if "$(" in text or "`" in text:
            self._runner.unparsed(text, chance)
        return re.sub(r"\$\{?\w+\}?", SOME_TEXT, text)

    def _simple(self, source: str, words: Words, chance: Chance) -> Chance:
        program = program_of(words[0])
        if words[0] in self._functions:
            body, defined = self._functions[words[0]]
            alive, success = self._alive, self.node(body, min(chance, defined))
            self._alive = alive
            return success
        self._runner.run(source, words, chance, self._input)
        if program in ("exit", "return"):
            otherwise = MAYBE if words[1:] == ("0",) or program == "return" else UNLESS_FAILED
            self._alive = min(self._alive, {SURE: NEVER, NEVER: SURE}.get(chance, otherwise))
        elif program == "set" and any(word.startswith("+") for word in words):
            self._exits_on_error = self._pipes_fail = False
        elif program == "set":
            self._exits_on_error |= any(re.fullmatch(r"-\w*e\w*|errexit", word) for word in words)
            self._pipes_fail |= "pipefail" in words and chance > MAYBE
        elif program in _SET_VARIABLES and (program != "printf" or "-v" in words):
            self._expander.variables.update(dict.fromkeys(words[1:], SOME_TEXT))
        elif program == "eval":
            self._expander.variables.clear()
        if _SELDOM_FAIL.match(" ".join([program, *words[1:2], ""])):
            return SURE
        return NEVER if program == "false" else MAYBE if program in _ASK else UNLESS_FAILED


def _up_to_a_cut(words: Words) -> Words:
    """The words after a cut may be those of another command."""
    return next((words[: at + 1] for at, word in enumerate(words) if CUT_OUT in word), words)


def _printed_by(words: Words, given: str | None) -> str | None:
    if words == ("cat",):
        return given or None
    is_plain_echo = words[0] == "echo" and not any(word.startswith("-") for word in words[1:2])
    return " ".join(words[1:]) if is_plain_echo else None
