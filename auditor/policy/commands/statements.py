"""Chains, pipelines and redirections, put in the shape that a shell gives them.

The grammar hangs a redirection on the whole chain before it, and takes the words after one for more of its targets.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

_GROUPING = ("list", "pipeline", "redirected_statement", "negated_command")
_REDIRECTS = ("file_redirect", "herestring_redirect", "heredoc_redirect")


class Statement(NamedTuple):
    body: "Node | None"
    redirects: list["Node"]

    def text(self, source: bytes) -> str:
        nodes = [self.body, *self.redirects] if self.body else self.redirects
        return source[nodes[0].start_byte : nodes[-1].end_byte].decode(errors="replace")


class ChainedPipeline(NamedTuple):
    operator: str
    """`&&` or `||`, which joins it to the chain so far."""
    pipeline: list[Statement]
    is_negated: bool = False


class StatementParts(NamedTuple):
    words: list["Node"]
    redirections: list[tuple[str, list["Node"]]]
    """Each operator, with the nodes of its target."""
    others: list["Node"]
    """Assignments before the program, and a subshell after `time`."""


def chain_of(node: "Node") -> list[ChainedPipeline]:
    links, starts_anew = [ChainedPipeline("&&", [])], True
    for token in _tokens(node):
        if token.type in ("&&", "||"):
            links.append(ChainedPipeline(token.type, []))
        elif token.type == "!":
            links[-1] = links[-1]._replace(is_negated=True)
        elif token.type in _REDIRECTS and not starts_anew:
            links[-1].pipeline[-1].redirects.append(token)
        elif token.is_named:
            links[-1].pipeline.append(Statement(None, [token]) if token.type in _REDIRECTS else Statement(token, []))
        starts_anew = not token.is_named
    return links


def _tokens(node: "Node") -> Iterator["Node"]:
    pending = [node]
    while pending:
        if (node := pending.pop()).type in _GROUPING:
            pending += reversed(node.children)
        elif node.type != "comment":
            yield node


def parts_of(statement: Statement) -> StatementParts:
    parts, body = StatementParts([], [], []), statement.body
    for node in [*(body.children if body and body.type == "command" else ()), *statement.redirects]:
        if node.type in _REDIRECTS:
            operator, *rest = (child for child in node.children if child.type != "file_descriptor")
            length = 0 if operator.type.endswith("-") else 1
            while 0 < length < len(rest) and rest[length - 1].end_byte == rest[length].start_byte:
                length += 1
            parts.redirections.append((operator.type, rest[:length]))
            parts.words.extend(rest[length:])
        elif node.type in ("variable_assignment", "subshell"):
            parts.others.append(node)
        elif node.type != "comment":
            parts.words.append(node)
    return parts
