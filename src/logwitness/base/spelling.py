"""Whether a name that was given is just another spelling of a known one."""

import re

_SEPARATORS = re.compile(r"[\s_./-]+")
_LABELS = re.compile(r"\d+|\b\w\b")
_FEWEST_LETTERS = 3
_LETTERS_FOR_TWO_TYPOS = 9


def close_names(given: str, known: list[str]) -> list[str]:
    """List the known names that may have been meant. Only those of the closest sort are given."""
    for is_close in (_is_same_name, _is_typo, _is_same_key):
        if close := [name for name in known if is_close(given, name)]:
            return close
    return []


def _words(name: str) -> str:
    return _SEPARATORS.sub(" ", name.casefold())


def _letters(name: str) -> str:
    return _words(name).replace(" ", "")


def _singular(name: str) -> str:
    return re.sub(r"(?<=\w\w)s$|(?<=[hsx])es$", "", re.sub("ies$", "y", _letters(name)))


def _is_same_name(given: str, name: str) -> bool:
    """They differ only in case, in separators, or as singular and plural do."""
    return _singular(given) == _singular(name)


def _is_same_key(given: str, name: str) -> bool:
    """One is the last part of the other, which is a dotted path."""
    return _is_same_name(given.rpartition(".")[2], name) or _is_same_name(given, name.rpartition(".")[2])


def _is_typo(given: str, name: str) -> bool:
    """Another number or label, as in `run-17` and `zone-c`, names another thing. So does another start of a word."""
    if _LABELS.findall(_words(given)) != _LABELS.findall(_words(name)):
        return False
    one, other = _letters(given), _letters(name)
    longest = max(len(one), len(other))
    if longest < _FEWEST_LETTERS or not (one[:1] == other[:1] or one == other[1:] or one[1::-1] == other[:2]):
        return False
    typos = 2 if longest >= _LETTERS_FOR_TWO_TYPOS else 1
    singulars = _singular(given), _singular(name)
    return _is_within(typos, one, other) or (min(map(len, singulars)) > _FEWEST_LETTERS and _is_within(1, *singulars))


def _is_within(typos: int, one: str, other: str) -> bool:
    """A typo adds a letter, drops one, changes one, or swaps two neighbours."""
    if one == other or not typos:
        return one == other
    same = next((index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if same is None:
        return abs(len(one) - len(other)) <= typos
    one, other = one[same:], other[same:]
    mended = [(one[1:], other), (one, other[1:]), (one[1:], other[1:]), (one[1::-1] + one[2:], other)]
    return any(_is_within(typos - 1, *pair) for pair in mended)
