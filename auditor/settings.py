"""The `audit:` part of a scenario."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from logwitness.auditor.fields.beliefs import Costs
from logwitness.auditor.rules import DEFAULT_RULES, RULES
from logwitness.base.errors import Invalid
from logwitness.base.roles import Accuracy, RolesByRole, SkipRate, Skips
from logwitness.base.settings import Count, Distinct, Number, OneOrMany, Probability, Seconds, Settings, parsed_by
from logwitness.base.units import parse_probability

_MOST_SEEDS = 1000
_FROM_TO = re.compile(r"(\d{1,18})\.\.(\d{1,18})")


def _spelt_out(value: object) -> object:
    """Read `1..20` as those twenty seeds. Of too many, one more than the limit is enough to be refused."""
    if isinstance(value, str) and (ends := _FROM_TO.fullmatch(value)):
        return list(range(int(ends[1]), int(ends[2]) + 1)[: _MOST_SEEDS + 1])
    return value


Seeds = Annotated[
    tuple[Count, ...], OneOrMany, BeforeValidator(_spelt_out), Field(min_length=1, max_length=_MOST_SEEDS), Distinct
]


def _threshold(value: object) -> float | str:
    try:
        return "tuned" if value == "tuned" else parse_probability(value)
    except Invalid as error:
        raise Invalid(error.cause, f"{error.remedy} Or write `tuned`.") from None


class CostSettings(Settings):
    miss: Number = Costs().miss
    false_alarm: Number = Costs().false_alarm
    review: Number = Costs().review


class Assumptions(Settings):
    """What the auditor believes, where that is not the truth."""

    skip_rate: SkipRate | None = None
    accuracy: Accuracy | None = None
    skips: Skips | None = None
    lies: Probability | None = None
    """The chance that all of a skipper's fields say done."""
    covers_for: RolesByRole | None = None

    @classmethod
    def prepare(cls, data: Any, context: dict[str, Any]) -> Any:
        if misplaced := [key for key in ("cover_up", "erases") if isinstance(data, dict) and key in data]:
            raise Invalid("unknown key", "Write `assume: {lies: 0.5}`. No rule weighs erasure.", (misplaced[0],))
        return data


class Audit(Settings):
    rules: Annotated[
        tuple[Annotated[str, AfterValidator(RULES.check)], ...], OneOrMany, Field(min_length=1), Distinct
    ] = DEFAULT_RULES
    threshold: Annotated[float | Literal["tuned"], *parsed_by(_threshold, "number", "string")] | None = None
    """The probability at which a gap is called. By default false_alarm / (false_alarm + miss)."""
    tune_seeds: Seeds = (11, 22, 33)
    """Where a `tuned` threshold is chosen. None of them may be a seed of the run."""
    costs: CostSettings = Field(default_factory=CostSettings)
    assume: Assumptions = Field(default_factory=Assumptions)
    after: Seconds = 0.0
    """How long after the end of the run the stores are read."""
