"""Programs that retry, leave tasks behind, fork, sample and cut. No loss gets a wrong finding past `--strict`."""

import asyncio
import json
import random
import re
from collections import Counter

import pytest
from opentelemetry.sdk.trace import SpanLimits, sampling
from sealed_programs import Crash, Spans, Work, both_sealers, in_a_child, lines_of
from traces import rows_of

from logwitness.auditor.policy.settings import load_policy

LOOK, WRITE, TEST, ASK = TOOLS = ["look", "write_the_whole_file_again_now", "test", "ask"]
POLICY = load_policy(
    {
        "duties": {
            "tested": {"role": "executor", "requires": TEST},
            "first": {"requires": LOOK, "before": WRITE},
            "same": {"requires": LOOK, "before": WRITE, "same": "key"},
            "last": {"requires": {"tool": TEST, "ok": True}, "since_last": WRITE},
            "never": {"forbids": {"tool": ASK, "args": {"key": "*1"}}},
        }
    }
)
ROLES, EPISODES, LAST = ("planner", "executor", "verifier"), (1, 2), 99
ANNOUNCED = ["retry", "task", "fork", "receipt", "rework"]
UNANNOUNCED = ["redelivery", "thread"]


class DropsSomeCalls(sampling.Sampler):
    def __init__(self, rng):
        self.rng = rng

    def should_sample(self, parent_context, trace_id, name, *_, **__):
        sampler = sampling.ALWAYS_OFF if name == "work" and self.rng.random() < 0.3 else sampling.ALWAYS_ON
        return sampler.should_sample(parent_context, trace_id, name, *_, **__)

    def get_description(self):
        return "drops some calls"


class Story:
    """Plays random episodes, and writes every call to a plain log too, which is the truth."""

    def __init__(self, rng, program, traits, truth):
        self.rng, self.program, self.traits, self.truth = rng, program, traits, truth

    def sometimes(self, trait):
        return trait in self.traits and self.rng.random() < 0.6

    def calls(self, turn, role):
        """Draw some calls now. Give their tools, and a function that makes them."""
        rng, episode = self.rng, self.program.name(turn.work.episode)
        keys = ["0", "1", "a value that is longer than a limit 0", "a value that is longer than a limit 1"]
        drawn = [(rng.choice(TOOLS), {"key": rng.choice(keys)}, rng.random() < 0.8) for _ in range(rng.randint(1, 2))]

        def make():
            for tool, args, ok in drawn:
                turn.call(tool, args, ok)
                with self.truth.open("a") as file:
                    print(
                        json.dumps({"episode": episode, "role": role, "tool": tool, "args": args, "ok": ok}), file=file
                    )

        return {tool for tool, _, _ in drawn}, make

    async def turn(self, work, role, to, *, crashes=False, attempt=None, tested=None):
        """Give the work that is handed on, and whether this turn tested."""
        afterwards, handed, go, tasks = [], None, asyncio.Event(), []

        async def later(make):
            await go.wait()
            make()

        with self.program.turn(work, role, attempt) as turn:
            if tested is not None and "receipt" in self.traits:
                turn.receipt("tested", tested)
            tools, make = self.calls(turn, role)
            make()
            for trait in filter(self.sometimes, ("task", "fork", "thread")):
                more, make = self.calls(turn, role)
                tools |= more
                if trait == "task":
                    tasks.append(asyncio.create_task(later(make)))
                elif trait == "thread":
                    afterwards.append(make)
                elif self.rng.random() < 0.5:
                    afterwards.append(in_a_child(make))
                else:
                    in_a_child(make)()
            if crashes:
                raise Crash
            handed = turn.hand_off(to) if to else None
        go.set()
        await asyncio.gather(*tasks)
        for each in afterwards:
            each()
        return handed, TEST in tools

    async def episode(self, number):
        work, _ = await self.turn(Work(number), "planner", "executor")
        await self.work_on(work, reworks=self.sometimes("rework"))

    async def work_on(self, work, *, reworks):
        crashes = self.rng.randint(1, 2) if self.sometimes("retry") else 0
        for attempt in range(1, crashes + 2 + (not reworks and self.sometimes("redelivery"))):
            told = self.rng.choice([None, attempt])
            handed, tested = await self.turn(work, "executor", "verifier", crashes=attempt <= crashes, attempt=told)
            if handed:
                back, _ = await self.turn(handed, "verifier", "executor" if reworks else None, tested=tested)
        if reworks:
            await self.work_on(back, reworks=False)


def harmed(rng, lines):
    """Lose single lines, bursts or whole seals; then repeat some lines, and shuffle."""
    writers = [match[1] if (match := re.search(r'by\\?": ?\\?"([^"\\]+)', line)) else None for line in lines]
    gone = {writer for writer in dict.fromkeys(writers) if rng.random() < 0.2}
    start, rate = rng.randrange(len(lines)), rng.choice([0, 0.05, 0.3])
    burst = range(start, start + rng.choice([0, 8, 30]))
    kept = [line for n, line in enumerate(lines) if writers[n] not in gone and n not in burst and rng.random() >= rate]
    kept += rng.choices(kept, k=len(kept) // 4) if kept else []
    return rng.sample(kept, len(kept))


def definite(path, *, strict=True):
    rows = rows_of(path, POLICY, strict=strict)
    found = {(name, duty): each for name, row in rows.items() for duty, each in row["duties"].items()}
    return {key: each for key, each in found.items() if each["finding"] != "unknown"}


def try_seed(seed, program_of, folder):
    """Give counts of the definite findings that were checked."""
    rng, options = random.Random(seed), {}
    traits = {*rng.sample(ANNOUNCED, rng.randint(1, 4)), *(each for each in UNANNOUNCED if rng.random() < 0.25)}
    if program_of is Spans and (kind := rng.choice([None, None, None, "sampler", "length", "count"])):
        traits.add(kind)
        limits = {"length": SpanLimits(max_attribute_length=24), "count": SpanLimits(max_span_attributes=2)}
        options = {"limits": limits.get(kind), "sampler": DropsSomeCalls(rng) if kind == "sampler" else None}
    path, lossy = folder / f"{seed}.jsonl", folder / "lossy.jsonl"
    program = program_of(path, copy_after=rng.choice([5, 40]), **options)
    story = Story(rng, program, traits, folder / f"{seed}.truth.jsonl")
    for number in EPISODES:
        asyncio.run(story.episode(number))
    lines = lines_of(path)

    # What nothing announced is known only if something that its sealer wrote later survives.
    if not traits.isdisjoint(UNANNOUNCED):
        for offset, role in enumerate(ROLES):
            with program.turn(Work(LAST + offset), role):
                pass
    later = lines_of(path)[len(lines) :]
    program.close()
    lines += lines_of(path)[len(lines) + len(later) :]

    truth, intact, checked = (
        definite(story.truth, strict=False),
        definite(path),
        Counter((trait, "played") for trait in traits),
    )
    for attempt in range(7):
        kept = (harmed(rng, lines) if attempt else lines) + later
        lossy.write_text("".join(kept))
        for key, found in definite(lossy).items() if kept else ():
            if key in truth:
                assert found["finding"] == truth[key]["finding"], (seed, attempt, traits, key, found)
                assert key in intact or found["basis"] == "receipt", (seed, attempt, traits, key, found)
                checked.update((trait, found["basis"]) for trait in traits if attempt)
    return checked


@pytest.mark.slow
@both_sealers
def test_a_definite_finding_under_strict_is_the_truth_and_that_of_the_intact_log(tmp_path, program_of):
    checked = sum((try_seed(seed, program_of, tmp_path) for seed in range(40)), Counter())
    assert [trait for trait in [*ANNOUNCED, "redelivery"] if checked[trait, "proven"] < 5] == []
    of_providers = ["sampler", "length", "count"] if program_of is Spans else []
    assert [trait for trait in ["thread", *of_providers] if not checked[trait, "played"]] == []
    assert checked["receipt", "receipt"] > 0
