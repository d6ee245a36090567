"""Skippers that lie and erase, roles that cover for them, and what `check` says of that."""

from collections import Counter

import pytest
from helpers import ROLES, behind, losses, outage, read_lines, run_cell, scenario, separate, shared

import logwitness

ERASING = {"receipts": True, "cover_up": {"erases": 1}}
ALWAYS = ERASING | {"skip_rate": {"planner": 0, "executor": 1, "verifier": 0}}
AT_RANDOM = {"mtbf": "9m", "mttr": "1m"}
APPEND_ONLY = shared(stores={"db": {"append_only": True}})
MIRRORED = {"stores": ["a", "b"], "routes": ["a", "b"]}


@pytest.mark.parametrize(
    ("topology", "hides"),
    [
        (shared(), True),
        (shared(stores={"db": {"backend": "sqlite"}}), True),
        (MIRRORED, True),
        (separate(), False),
        (APPEND_ONLY, False),
        (MIRRORED | {"stores": {"a": None, "b": {"append_only": True}}}, False),
    ],
)
def test_erasing_leaves_every_gap_unjudgeable_or_none(tmp_path, topology, hides):
    cell = run_cell(tmp_path, topology, agents=ERASING)
    gaps = [bool(row["skipped"]) for row in read_lines(cell / "truth/episodes.jsonl")]
    assert sum(gaps) > 50
    assert [row["unjudgeable"] for row in logwitness.audit_cell(cell).rows()] == [gap and hides for gap in gaps]
    written = scenario(topology, agents=ERASING)
    assert logwitness.exact(written).row().unjudgeable.value == 0.35 * hides
    assert logwitness.check(written).topologies[0].estimate == 0.35 * hides


def test_the_ledger_accounts_for_each_erased_record(tmp_path):
    cell = run_cell(tmp_path, agents=ERASING | {"cover_up": {"erases": 0.5}, "chatter": dict.fromkeys(ROLES, 1)})
    truth, ledger = read_lines(cell / "truth/episodes.jsonl"), read_lines(cell / "truth/ledger.jsonl")
    assert {(row["place"], row["cause"]) for row in ledger} == {("db", "erased")}
    assert Counter(row["episode"] for row in ledger) == {row["episode"]: 4 for row in truth if row["erased"]}
    assert 0 < sum(bool(row["erased"]) for row in truth) < sum(bool(row["skipped"]) for row in truth)
    stored = read_lines(cell / "stores/db.jsonl")
    assert sorted(row["id"] for row in [*stored, *ledger]) == list(range(200 * 15))
    assert not any(record.get("name") in truth[record["episode"]]["erased"] for record in stored)


def test_what_arrives_after_the_episode_is_not_erased():
    """The executor's fields are written 2 s before the end, and the verifier's receipt on it at the end."""
    for latency, erased in (("0s", 4), ("1s", 3), ("3s", 0)):
        topology = behind({"latency": latency, "senders": "unlimited"})
        assert losses(topology, agents=ALWAYS).get(("db", "erased"), 0) == 200 * erased
        bounds = logwitness.check(scenario(topology, agents=ALWAYS)).topologies[0].range
        assert bounds.low <= (erased == 4) <= bounds.high


def test_agents_that_can_be_blocked_erase_too():
    assert losses(behind({"queue": {"records": 99, "when_full": "block"}}), agents=ALWAYS) == {("db", "erased"): 800}


def test_an_episode_that_never_ends_erases_nothing():
    assert losses(shared(), agents=ALWAYS, episodes=1, drain="5s") == {}


def test_a_wipe_takes_what_was_not_yet_erased():
    found = losses(shared({"kind": "wipe", "at": "5s"}), agents=ALWAYS, episodes=1)
    assert found == {("db", "wipe"): 7, ("db", "erased"): 1}


def test_erased_records_take_room_until_they_are_erased():
    def refused(capacity):
        full = shared({"kind": "disk_full", "capacity": capacity})
        return losses(full, agents=ALWAYS, episodes=2, interarrival="1m").get(("db", "disk_full"), 0)

    assert [refused("20KB"), refused("19KB")] == [0, 1]


def test_a_liar_lies_in_all_its_fields_and_in_nothing_else(tmp_path):
    agents = {"receipts": True, "covers_for": {"verifier": "executor"}, "cover_up": {"lies": 0.6}}
    honest = run_cell(tmp_path / "a", episodes=600, agents={"receipts": True})
    cell = run_cell(tmp_path / "b", episodes=600, agents=agents)
    truth = read_lines(cell / "truth/episodes.jsonl")
    assert sum(bool(row["lied"]) for row in truth) / 600 == pytest.approx(0.35 * 0.6, abs=0.05)
    for before, record in zip(*(read_lines(each / "stores/db.jsonl") for each in (honest, cell)), strict=True):
        is_a_lie = record["kind"] == "field" and record["role"] in truth[record["episode"]]["lied"]
        is_cover = (record["kind"], record["name"]) == ("receipt", "executor")
        assert record == before | {"ok": before["ok"] or is_a_lie or is_cover}


def test_what_erasing_and_covering_leave_idle_or_wrong_is_warned_of():
    def warnings(topology, agents):
        return " ".join(logwitness.check(scenario(topology, agents=agents)).warnings)

    assert "understated" in warnings(shared(), ERASING)
    assert "looks like protection" not in warnings(shared(), ERASING)
    assert "looks like protection" in warnings(behind({"latency": "1ms"}), ERASING)
    assert warnings(APPEND_ONLY, ERASING) == ""
    assert "`covers_for` has no effect" in warnings(shared(), {"covers_for": {"verifier": "executor"}})


def test_the_analyses_keep_a_store_append_only_and_move_the_cover_up():
    agents = {"receipts": True, "cover_up": {"erases": 0.3}}
    old, new = (scenario(each, agents=agents, seeds=[1, 2]) for each in (APPEND_ONLY, shared()))
    assert logwitness.compare(old, new).failures
    assert logwitness.sensitivity(new).inputs[0].key == "agents.cover_up.erases"
    space = {"sharing": "shared", "mirrors": 1, "receipts": True, "store": {"append_only": True}}
    assert logwitness.design(new | {"design": space}, ["unjudgeable<5%"]).winner.name.startswith("shared")


@pytest.mark.parametrize(
    ("topology", "agents", "witnessed", "traceless"),
    [
        (shared(), {}, [], ROLES),
        (APPEND_ONLY, {}, [], []),
        (MIRRORED, {}, [], ROLES),
        (separate(), {}, ROLES, []),
        (separate(), {"receipts": False}, [], ROLES),
        (separate(), {"covers_for": {"verifier": "executor"}}, ["planner", "verifier"], ["executor"]),
        (separate() | {"domains": {"host": ["p", "e"]}}, {}, ["executor", "verifier"], []),
        (separate(outage(per_episode=0.1, joint=0.5)), {}, [], []),
        (separate(outage(per_episode=0.1)), {}, ROLES, []),
        (separate({"kind": "retention", "keep": "30d"}), {}, ROLES, []),
        (separate(*(outage(stores=store, at="1m", lasts="1m") for store in "pe")), {}, ["executor", "verifier"], []),
        (separate() | {"faults": [{"kind": "partition", "between": [["p", "e"]], **AT_RANDOM}]}, {}, ROLES[1:], []),
        # A store that a witness uses only when another is down holds nothing while all is well.
        (
            separate() | {"routes": {"planner": "p", "executor": {"failover": ["p", "e"]}, "verifier": ["v", "e"]}},
            {},
            ["executor", "verifier"],
            ["planner"],
        ),
    ],
)
def test_check_names_the_duties_that_are_in_their_own_role_s_hands(topology, agents, witnessed, traceless):
    duties = logwitness.check(scenario(topology, agents={"receipts": True} | agents)).topologies[0].duties
    assert [each.duty for each in duties if each.independent_witnesses] == list(witnessed)
    assert [each.duty for each in duties if each.can_erase_all] == list(traceless)


def test_check_tells_who_could_tamper_with_which_store(cli):
    told = cli("check", "cover-up", "--set", "skippers=honest").prose
    assert "Open to tampering: p (by planner), e (by executor), v (by verifier)." in told
    assert (
        "No receipt reaches an independent store for: every duty. Open to tampering: central (by every role)." in told
    )
    assert "Open to tampering" not in told.partition("append-only")[2]


def test_a_skipper_that_erases_is_among_the_weak_points():
    checks = {each.topology: each for each in logwitness.check("cover-up", {"skippers": "erasing"}).topologies}
    points = {name: {" + ".join(p.parts): p.share for p in each.weak_points} for name, each in checks.items()}
    assert points["mirrored"] == {"a skipper that erases": 0.35, "a + b": 0.01}
    assert points["append-only"] == {"central": 0.1}
    assert points["separate"]["a skipper that erases + v"] == pytest.approx(0.35 / 3 * 0.1, abs=1e-6)


def test_check_does_not_count_erased_records_against_a_capacity():
    written = scenario(separate({"kind": "disk_full", "capacity": "650KB"}), agents=ERASING | {"skip_rate": 1})
    assert logwitness.run(written).row().unjudgeable.value == 0
    assert logwitness.check(written).topologies[0].range.low == 0


IN_STEP = {
    "interarrival": "10s",
    "agents": {"roles": ["a", "b"], "skip_rate": {"a": 0.2, "b": 0}, "cover_up": {"erases": 1}},
    "audit": {"rules": "missing_done"},
    "topologies": {"t": behind({"batch": {"delay": "5s"}}) | {"routes": "hop"}},
}
ERASED_IN_STEP = 0.2 * 2 / 5  # The timer must ring in the 2 s between the first role's fields and the episode's end.


@pytest.mark.slow
def test_a_timer_in_step_with_the_episodes_does_not_hide_erasure():
    results = logwitness.run(IN_STEP, {"episodes": 100, "seeds": range(40)})
    assert results.row().unjudgeable.holds(ERASED_IN_STEP)
    spared = [each["seed"] for each in results.row().per_seed if not each["unjudgeable"]]
    assert 15 < len(spared) < 33
    unlucky = logwitness.run(IN_STEP, {"episodes": 1000, "seeds": spared[:5]}, require=["unjudgeable<1%"])
    assert (unlucky.row().unjudgeable.value, unlucky.requirements[0].standing) == (0, "cannot tell")
    assert unlucky.row().unjudgeable.holds(ERASED_IN_STEP)


def test_nor_does_it_under_a_horizon():
    assert logwitness.run(IN_STEP, {"horizon": "30d", "sample": 2000}).row().unjudgeable.holds(ERASED_IN_STEP)


def test_design_says_when_its_winner_is_saved_by_a_delay():
    search = logwitness.design(scenario(behind({"latency": "9s", "senders": 99}), agents=ERASING), ["unjudgeable<5%"])
    assert search.winner
    assert any("looks like protection" in warning for warning in search.warnings)


@pytest.mark.parametrize("key", ["erases", "cover_up.erases", "agents.cover_up.erases"])
def test_a_cover_up_is_set_by_any_of_its_names(key):
    assert logwitness.exact(scenario(), {key: 1}).row().unjudgeable.value == 0.35


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ({"agents": {"lies": 1}}, "cover_up: {lies: 0.5}"),
        ({"audit": {"assume": {"cover_up": {"lies": 1}}}}, "assume: {lies: 0.5}"),
        ({"agents": {"roles": ["solo"]}}, "Give at least 2."),
    ],
)
def test_a_slip_in_the_team_s_keys_gets_the_right_remedy(keys, remedy):
    with pytest.raises(logwitness.InputError) as refusal:
        logwitness.check(scenario(shared(routes="db"), **keys))
    assert remedy in refusal.value.problems[0].remedy
