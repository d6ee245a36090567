"""What each processor that holds or drops records comes to."""

import math
from collections.abc import Callable
from typing import NamedTuple

from logwitness.base.text import listing
from logwitness.base.units import parse_number, write_percent
from logwitness.sim.collector.collector import defaults, type_of
from logwitness.sim.collector.graph import OWN_SEED, PASSING, Behaviour, DraftSettings, Setting
from logwitness.sim.collector.queues import count, duration, holds_its_caller, of_queue, setting
from logwitness.sim.collector.section import Section, Value, parse_switch


class Processing(NamedTuple):
    behaviour: Behaviour
    settings: DraftSettings
    samplers: tuple[DraftSettings, ...] = ()
    warning: str = ""

    @property
    def acknowledges(self) -> bool:
        """Whether it answers its caller at once, so that the caller's timeout ends here."""
        return not holds_its_caller(self.settings) or any(("wait",) in each for each in self.samplers)


class _Kept(NamedTuple):
    share: Value[float]
    salt: str = ""
    """Policies with the same salt keep the same traces, and others choose independently."""


def model_processor(processor: Section, patience_s: float) -> Processing:
    kind = type_of(processor.name)
    common = defaults()["exporter"]["sending_queue"] if kind == "queuebatch" else {}
    return MODELLED[kind](processor.with_defaults(common, defaults()["processors"][kind]), patience_s)


def _batch(processor: Section, _: float) -> Processing:
    size, delay = count(processor["send_batch_size"]), duration(processor["timeout"])
    at_once = size.text == "0" or delay.text == "0s"
    return Processing(Behaviour.BATCHES, {} if at_once else {("batch", "records"): size, ("batch", "delay"): delay})


def _queue_batch(processor: Section, patience_s: float) -> Processing:
    _, settings = of_queue(processor, patience_s)
    return Processing(Behaviour.SENDS, settings | {("retry",): Setting("off"), ("timeout",): Setting("unlimited")})


def _queued_retry(processor: Section, _: float) -> Processing:
    """It puts what failed back in its queue, and pauses."""
    settings = {("queue", "batches"): count(processor["queue_size"]), ("senders",): count(processor["num_workers"])}
    if processor["retry_on_failure"].value(parse_switch).value:
        settings |= {("retry", "first"): duration(processor["backoff_delay"]), ("retry", "growth"): Setting("1")}
    return Processing(Behaviour.SENDS, settings)


def _share(percentage: Section) -> Value[float]:
    """One that cannot be had here is taken to keep nothing, as the Collector would take it."""
    given = percentage.with_defaults(0).value(parse_number)
    return Value(min(1.0, given.value / 100), given.origin)


def _sampling(keep: Setting, hash_seed: Setting | None) -> DraftSettings:
    return {("kind",): Setting("sampling"), ("keep",): keep} | ({("hash_seed",): hash_seed} if hash_seed else {})


def _holding(wait: Section) -> DraftSettings:
    return {("kind",): Setting("tail_sampling"), ("wait",): duration(wait), ("keep",): Setting("100%", "it only holds")}


def _head_sampler(processor: Section, _: float) -> Processing:
    keep, seed = setting(_share(processor["sampling_percentage"]), write_percent), count(processor["hash_seed"])
    if processor["mode"].expanded().text == "proportional":
        seed = OWN_SEED
    return Processing(Behaviour.PASSES_ON, PASSING, (_sampling(keep, None if seed.text == "0" else seed),))


def _group_by_trace(processor: Section, _: float) -> Processing:
    return Processing(Behaviour.PASSES_ON, PASSING, (_holding(processor["wait_duration"]),))


def _tail_sampler(processor: Section, _: float) -> Processing:
    """Only what is kept whatever a trace shows can be counted on. That goes by the trace id, so late spans agree."""
    policies = {policy.path: _kept_by(policy) for policy in processor["policies"]}
    by_salt = {each.salt: each.share for each in sorted(filter(None, policies.values()), key=lambda it: it.share.value)}
    keep = Setting("0%", "GUESS: no policy is sure to keep an ordinary trace")
    if len(by_salt) == 1:
        keep = setting(next(iter(by_salt.values())), write_percent)
    elif by_salt:
        together = 1 - math.prod(1 - share.value for share in by_salt.values())
        keep = Setting(write_percent(together), f"by the policies at {processor['policies'].place} together")
    by_content = [str(policy["type"].data) for policy in processor["policies"] if policies[policy.path] is None]
    warning = ""
    if by_content and (keep.text != "100%" or "drop" in by_content):
        warning = (
            f"{processor.name} also decides by content or traffic ({listing(list(dict.fromkeys(by_content)))}). The "
            f"scenario keeps {keep.text}; set `keep` to the share of your agents' traces that it really keeps."
        )
    samplers = _holding(processor["decision_wait"]), _sampling(keep, OWN_SEED if any(by_salt) else Setting("tail"))
    return Processing(Behaviour.PASSES_ON, PASSING, samplers, warning)


def _kept_by(policy: Section) -> _Kept | None:
    """Give the share that a policy keeps of any trace, or None if that depends on the trace or on the traffic."""
    match policy["type"].data:
        case "always_sample":
            return _Kept(Value(1.0, policy.origin._replace(remark="always_sample")))
        case "probabilistic":
            settings = policy["probabilistic"]
            return _Kept(_share(settings["sampling_percentage"]), str(settings["hash_salt"].data or ""))
        case "and":
            parts = [_kept_by(each) for each in policy["and"]["and_sub_policy"]]
            if None not in parts and len({each.salt for each in filter(None, parts)}) == 1:
                return min(filter(None, parts), key=lambda each: each.share.value)
    return None


MODELLED: dict[str, Callable[[Section, float], Processing]] = {
    "batch": _batch,
    "queuebatch": _queue_batch,
    "queuedretry": _queued_retry,
    "probabilisticsampler": _head_sampler,
    "tailsampling": _tail_sampler,
    "groupbytrace": _group_by_trace,
}
