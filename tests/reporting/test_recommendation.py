import pytest
from helpers import behind, outage, scenario, shared

import logwitness
from logwitness.reporting.html.grid_chart import grid_chart
from logwitness.reporting.recommendation import recommend, weakest_point
from logwitness.sim.scenario.load import load_scenario
from logwitness.sim.wiring.weak_points import WeakPoints

PRICED = {
    "bad": shared(outage(per_episode=0.5), price=1),
    "doubtful": shared(outage(per_episode=0.2), price=2),
    "good": shared(outage(per_episode=0.05), price=3),
    "best": shared(price=4),
}


@pytest.mark.parametrize(
    ("require", "topology", "standing", "told"),
    [
        (["unjudgeable<20%"], "good", "passes", "at a price of 3. It leaves"),
        (["unjudgeable<20%"], "good", "passes", "Cheaper, and may pass too: doubtful."),
        (["unjudgeable<20%", "lost<2.5%"], "best", "passes", "Choose best."),
        (["unjudgeable<0.1%"], "best", "cannot tell", "Nothing is shown to meet"),
        (["bad:unjudgeable<20%"], "bad", "fails", "Nothing meets"),
        (["unjudgeable<20%", "bad:lost<1%"], "good", "passes", "It meets unjudgeable<20%, at a price"),
        (["unjudgeable<20%", "bad:lost<1%"], "good", "passes", "Not met elsewhere: bad:lost<1%."),
        ([], "best", None, "no --require was given"),
    ],
)
def test_it_is_the_cheapest_that_passes(require, topology, standing, told):
    found = recommend(logwitness.run(scenario(topologies=PRICED), require=require))
    assert (found.outcome.topology, found.standing) == (topology, standing)
    assert told in found.text


def test_it_says_when_the_topology_that_loses_nothing_makes_the_agents_wait():
    blocking = behind({"preset": "vector", "queue": {"records": 5}}, outage(at="5s", lasts="10s"))
    text = recommend(logwitness.run(scenario(blocking, episodes=40, seeds=[1, 2]))).text
    assert "It makes the agents wait" in text
    assert "price" not in text


def test_it_names_the_topology_that_wins_the_other_settings():
    assert recommend(logwitness.exact("starter")).text.endswith("In the other settings, separate leaves fewer.")


def test_in_a_sweep_it_says_in_how_many_settings_and_the_grid_has_them_all():
    written = scenario(shared(outage(per_episode=0.1)), episodes=400)
    sweep = {"topologies.t.faults.0.per_episode": [0.5, 0.01], "work": ["1s", "2s", "3s"]}
    results = logwitness.run(written, sweep, require=["unjudgeable<20%"])
    assert recommend(results).where == "in only 3 of the 6 settings"
    cells = grid_chart(results).spec(760)["data"]["values"]
    assert {(each["y"], each["x"], each["word"]) for each in cells} == {
        (chance, work, word) for chance, word in (("0.5", "FAIL"), ("0.01", "pass")) for work in sweep["work"]
    }


@pytest.mark.parametrize(
    ("topology", "told"),
    [
        (
            {
                "stores": ["a", "b"],
                "routes": ["a", "b"],
                "faults": [outage(stores=["a", "b"], per_episode=0.1, joint=0.8)],
            },
            "a failure of a, b at once, which alone leaves 8.0% unjudgeable",
        ),
        (
            behind({"retry": {"attempts": 2}}, outage(at="10s", lasts="20s")),
            "“gave up at hop (because of outage at db)”, with 100",
        ),
        (behind({}), "single points of failure: db and hop"),
    ],
)
def test_the_weakest_point(topology, told):
    results, setup = logwitness.run(scenario(topology)), load_scenario(scenario(topology)).variants[0].setup
    assert told in weakest_point(results, results.outcome(), WeakPoints(setup, "t").found)
