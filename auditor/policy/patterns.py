"""Patterns held against values that may be cut, scrubbed, blanked or wrapped. Such a value never proves an absence."""

import fnmatch
import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import repeat
from typing import Annotated, Any

from pydantic import PlainSerializer

from logwitness.auditor.maybe import Maybe
from logwitness.auditor.readers.redaction import CUT, Redaction
from logwitness.auditor.readers.values import dig, embedded_json, is_blank
from logwitness.base.errors import Invalid, quote
from logwitness.base.settings import as_list, parsed_by
from logwitness.base.spelling import close_names
from logwitness.base.text import composed
from logwitness.base.units import show_value

_ANY_TEXT = "\0" * 300  # Only a star can match it, since no pattern is this long without one.
_MASK = re.compile(r"XXXX|xxx+-|<[A-Z_]{4,}>|\*\*\*")  # Too little to hide a match, but enough to make values alike.
_FLAGS = frozenset(["true", "false"])
_WORDS_FOR = {True: frozenset(["yes", "on"]), False: frozenset(["no", "off"])}  # Older YAML reads them as flags.
_WRAPPERS = ("args", "kwargs", "arguments", "input", "inputs", "params", "parameters")
_LOOKS_AROUND = re.compile(r"\(\?(?:<?[=!]|>)|[*+?}]\+")
_LOOKS_AT_EDGES = re.compile(r"\\[bBAZz]|[$^]")


class Regex(str):
    """A regular expression among globs. It never equals a glob with the same text."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Regex) and str(self) == str(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def _parse_globs(value: object) -> tuple[str, ...]:
    values = [value] if isinstance(value, dict) else as_list(value)
    if not isinstance(values, list | tuple) or not values or not all(map(_is_pattern, values)):
        remedy = 'Write a name, a glob such as "book_*", {regex: "^book_"}, or a list of them.'
        raise Invalid(f"{quote(value)} is not a pattern", remedy)
    return tuple(_parse_regex(each["regex"]) if isinstance(each, dict) else plain(each) for each in values)


def _is_pattern(value: object) -> bool:
    if isinstance(value, dict):
        return value.keys() == {"regex"} and isinstance(value["regex"], str)
    return value is not None and not isinstance(value, list)


def _parse_regex(text: str) -> Regex:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        remedy = "Use Python's syntax, in single quotes so that YAML keeps each backslash."
        raise Invalid(f"{quote(text)} is not a regular expression: {error}", remedy) from None
    return Regex(composed(text))


def globs_as_written(globs: tuple[str, ...]) -> list[Any]:
    return [{"regex": str(each)} if isinstance(each, Regex) else each for each in globs]


Globs = Annotated[
    tuple[str, ...],
    *parsed_by(_parse_globs, "string", "number", "boolean", "array", "object"),
    PlainSerializer(globs_as_written),
]


def plain(value: object) -> str:
    """Put a value in the form in which it is compared, so that 7, 7.0 and "7" are the same."""
    return composed(show_value(int(value) if isinstance(value, float) and value.is_integer() else value))


@cache
def glob_test(globs: tuple[str, ...], ignore_case: bool = False) -> Callable[[str], object]:
    """A glob must fit the whole text, and a regular expression may fit anywhere in it."""
    if regexes := [each for each in globs if isinstance(each, Regex)]:
        tests: list[Callable[[str], object]] = [_compiled(each, ignore_case).search for each in regexes]
        if others := tuple(each for each in globs if not isinstance(each, Regex)):
            tests.append(glob_test(others, ignore_case))
        return lambda text: any(test(text) for test in tests)
    if ignore_case and all(re.fullmatch(r"\*[^*?\[]+\*", each) for each in globs):
        words = [each[1:-1].lower() for each in globs]  # Long texts: a plain search is quicker.
        return lambda text: any(map(text.lower().__contains__, words))
    return re.compile("|".join(map(fnmatch.translate, globs)), re.IGNORECASE if ignore_case else 0).match


def _compiled(regex: Regex, ignore_case: bool) -> re.Pattern[str]:
    return re.compile(str(regex), re.IGNORECASE if ignore_case else 0)


def surely_fits(globs: tuple[str, ...], parts: list[str], ignore_case: bool = False) -> bool:
    """Say whether a text fits, whatever the gaps between its known parts held."""
    if others := tuple(each for each in globs if not isinstance(each, Regex)):
        test = glob_test(others, ignore_case)
        if test("".join(parts)) and test(_ANY_TEXT.join(parts)):
            return True
    return any(_is_found_clear_of_gaps(each, parts, ignore_case) for each in globs if isinstance(each, Regex))


def _is_found_clear_of_gaps(regex: Regex, parts: list[str], ignore_case: bool) -> bool:
    """What is found must lie in one part, and must not depend on what stands beside that part."""
    if _LOOKS_AROUND.search(regex):
        return False
    margin = 1 if _LOOKS_AT_EDGES.search(regex) else 0
    for index, part in enumerate(parts):
        first = margin if index else 0
        last = len(part) if index == len(parts) - 1 or not margin else len(part.removesuffix("\n")) - margin
        if any(
            first <= found.start() and found.end() <= last for found in _compiled(regex, ignore_case).finditer(part)
        ):
            return True
    return False


def text_fits(
    globs: tuple[str, ...], text: str, redaction: Redaction, *, ignore_case: bool = False, prose: bool = False
) -> Maybe:
    """A text with a gap fits if it does whatever the gap held. Otherwise it cannot be told."""
    test, text = glob_test(globs, ignore_case), composed(text)
    parts = redaction.known_parts(text, prose=prose)
    if len(parts) == 1:
        return bool(test(text))
    if surely_fits(globs, parts, ignore_case):
        return True
    literal = tuple(filter(redaction.is_spelt_out_in, globs))
    return True if literal and glob_test(literal, ignore_case)(text) else None


def result_fits(globs: tuple[str, ...], text: str, redaction: Redaction) -> Maybe:
    """A result that is JSON also fits by the text that it only wraps, and by any text that its escapes may hide."""
    answer = text_fits(globs, text, redaction, ignore_case=True)
    if answer or not text.startswith(("{", "[", '"')):
        return answer
    has_escapes, only_wraps = "\\" in text, text.startswith(('"', '{"result":'))
    if not (has_escapes or only_wraps or '"text"' in text):
        return answer
    whole = embedded_json(text)
    inner = [value for key, value in everything_in(whole) if has_escapes or key == "text"]
    inner.append(whole["result"] if isinstance(whole, dict) and whole.keys() == {"result"} else whole)
    return (
        any(isinstance(each, str) and text_fits(globs, each, redaction, ignore_case=True) for each in inner) or answer
    )


def field_fits(globs: tuple[str, ...], fields: dict[str, Any], key: str, redaction: Redaction) -> Maybe:
    """Hold globs against an argument or an attribute."""
    value = dig(fields, key)
    if value is None:
        return False if _is_surely_absent(fields, key, redaction, globs) else None
    answer = text_fits(globs, plain(value), redaction, ignore_case=_FLAGS.issuperset(globs))
    if answer is not False:
        return answer
    if isinstance(value, bool) and not _WORDS_FOR[value].isdisjoint(globs):
        return True
    if CUT in fields or (is_blank(value) and redaction.blanks):
        return None
    return None if isinstance(value, dict | list) and _fits_inside(globs, value, redaction) else False


def whole_value(fields: dict[str, Any] | None, key: str, redaction: Redaction) -> str | None:
    """Give an argument in the form in which it is compared, or None if it is not all there."""
    value = _unwrapped(dig(fields, key))
    if value is None or (is_blank(value) and redaction.blanks):
        return None
    is_nested = isinstance(value, dict | list)
    text = composed(json.dumps(value, ensure_ascii=False, sort_keys=True)) if is_nested else plain(value)
    is_cut = (is_nested and CUT in (fields or ())) or len(redaction.known_parts(text)) > 1
    is_masked = redaction.usual_markers and _MASK.search(text)
    return None if is_cut or is_masked else text


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list) and len(value) == 1:
        return value[0]
    return value["value"] if isinstance(value, dict) and value.keys() == {"value"} else value


def lacks(fields: dict[str, Any] | None, key: str, redaction: Redaction) -> bool:
    """Say whether a call surely had no such argument."""
    if fields is None or (not fields and redaction.blanks):
        return False
    is_renamed = any(key in name or name in key for name in fields)  # Such as `order_id` for `order`.
    if dig(fields, key) is not None or is_renamed or close_names(key, list(fields)):
        return False
    return _is_surely_absent(fields, key, redaction)


def _is_surely_absent(fields: dict[str, Any], key: str, redaction: Redaction, globs: tuple[str, ...] = ()) -> bool:
    """A value that is not under its key may still be there: nulled, wrapped, cut off or under another name."""
    if any(map(redaction.hides, fields)):
        return False
    if fields and all(_is_only_a_marker(each, redaction) for each in fields.values()):
        return False
    head, last = key.partition(".")[0], key.rpartition(".")[2]
    is_a_flag = bool(globs) and _FLAGS.issuperset(globs)  # A flag that is off is often written as null.
    if key in fields:
        return is_a_flag or not redaction.blanks
    if head in fields and (not isinstance(fields[head], dict) or not fields[head]):
        return False
    if any(wrapper in fields for wrapper in _WRAPPERS) and len(fields.keys() - _WRAPPERS) <= 1:
        return False
    for name, value in everything_in(fields):
        if name.lower() == last.lower() or (isinstance(value, str) and f'"{last}"' in value):
            return False
    return is_a_flag or not globs or not _fits_inside(globs, fields, redaction, marked=False)


def _is_only_a_marker(value: Any, redaction: Redaction) -> bool:
    return isinstance(value, str) and bool(value) and not any(redaction.known_parts(value))


def _fits_inside(globs: tuple[str, ...], value: Any, redaction: Redaction, *, marked: bool = True) -> bool:
    """Say whether some text within a value fits, or a list of them does as a command line."""
    test = glob_test(globs)
    if test(""):  # It fits anything, and so points to nothing.
        return False
    for _, item in (("", value), *everything_in(value)):
        if isinstance(item, list) and all(isinstance(word, str) for word in item):
            item = " ".join(item)
        if isinstance(item, str) and (test(composed(item)) or (marked and len(redaction.known_parts(item)) > 1)):
            return True
    return False


def everything_in(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield each key and value, at any depth. An item of a list has no key."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else zip(repeat(""), value):
            yield key, item
            yield from everything_in(item)
