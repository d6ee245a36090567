"""What a tracer provider's sampler and limits may hide before the sealer sees a span."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from opentelemetry.sdk.trace import Span, sampling

from logwitness.base.record import TOOL
from logwitness.seal.kinds import KIND, KIND_KEYS, NAME, TICKET, TOOL_NAME_KEYS

_TELLING_KEYS = (*KIND_KEYS, *TOOL_NAME_KEYS, KIND, NAME, TICKET)


class Provider(NamedTuple):
    keeps_traces_whole: bool
    keeps_all_traces: bool
    """Whether the sealer sees every trace that begins here."""
    value_length: int | None
    lengths: list[int]
    """The lengths at which values are cut: `value_length`, and that for the attributes of events."""

    @classmethod
    def of(cls, span: Span) -> "Provider":
        """The SDK tells a processor of no sampler or limits, so they are read off the span. Else assume the worst."""
        try:
            of_spans, of_events = span._limits.max_span_attribute_length, span._limits.max_attribute_length
            lengths = sorted({length for length in (of_spans, of_events) if length is not None})
            return cls(_keeps_traces_whole(span._sampler), _keeps_all_traces(span._sampler), of_spans, lengths)
        except AttributeError:
            return UNKNOWN_PROVIDER

    def has_cut(self, attributes: Mapping[str, Any]) -> bool:
        """Say whether a value that tells a span's kind has the greatest length allowed."""
        limit = self.value_length
        return limit is not None and any(len(str(attributes.get(key, ""))) == limit for key in _TELLING_KEYS)


UNKNOWN_PROVIDER = Provider(keeps_traces_whole=False, keeps_all_traces=False, value_length=None, lengths=[])


def keeps_its_kind(kind: str, attributes: Mapping[str, Any]) -> bool:
    """Say whether a span that has lost some attributes still has one that says what it is."""
    return any(key in attributes for key in (TOOL_NAME_KEYS if kind == TOOL else KIND_KEYS))


def _drops_nothing(sampler: Any) -> bool:
    """A span that is recorded and not sampled is numbered all the same, and so leaves a hole."""
    if type(sampler) is sampling.TraceIdRatioBased:
        return sampler.rate == 1
    if isinstance(sampler, sampling.StaticSampler) and type(sampler).__module__ == sampling.__name__:
        return sampler._decision is not sampling.Decision.DROP
    return type(sampler) is getattr(sampling, "AlwaysRecordSampler", NotImplemented)


def _is_parent_based(sampler: Any) -> bool:
    return isinstance(sampler, sampling.ParentBased) and type(sampler).__module__ == sampling.__name__


def _keeps_traces_whole(sampler: Any) -> bool:
    if _is_parent_based(sampler):
        return _drops_nothing(sampler._local_parent_sampled) and _drops_nothing(sampler._remote_parent_sampled)
    return type(sampler) is sampling.TraceIdRatioBased or _drops_nothing(sampler)


def _keeps_all_traces(sampler: Any) -> bool:
    return _drops_nothing(sampler._root if _is_parent_based(sampler) else sampler)
