"""Columns give what single calls and arithmetic give."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from conftest import EXAMPLES

import fettle
from fettle import Beliefs, Client, v1


def test_updates_past_one_batch_are_kalman_filters(client: Client, shaft: v1.StoredModel) -> None:
    random = np.random.default_rng(1)
    mean, sd, reading = random.uniform(0, 0.3, (3, 10_500))
    looks = random.random(mean.size) < 0.5
    updates = client.update_batch(
        shaft,
        Beliefs.normals({"wear": (mean, sd)}, step=np.arange(mean.size)),
        action="run",
        inspection=np.where(looks, "gauge", "none"),
        reading=np.where(looks, reading, np.nan),
    )
    variance = sd**2 + 0.01
    gain = looks * variance / (variance + 0.01)
    assert np.allclose(updates.mean["wear"], mean + 0.1 + gain * (reading - mean - 0.1), 1e-12)
    assert np.allclose(updates.sd["wear"] ** 2, (1 - gain) * variance, 1e-12)
    assert [belief.step for belief in updates.beliefs] == list(range(1, mean.size + 1))


def test_columns_read_from_the_wire_are_those_of_the_messages(
    client: Client, policy: v1.SolveResult
) -> None:
    answers = client.query_batch(policy, Beliefs.normals({"wear": (np.linspace(0, 1.5, 9), 0.1)}))
    assert len(set(answers.action)) == 2
    for field in "action", "inspection", "value", "value_checked":
        assert getattr(answers, field).tolist() == [getattr(each, field) for each in answers]

    rail = client.create_model(EXAMPLES / "rail.yaml")
    for starts in ["sound", "sound"], ["sound", "worn"], ["worn", "sound", "cracked"]:
        updates = client.update_batch(rail, Beliefs.states(starts), action="run")
        assert updates.chances.keys() == {name for each in updates for name in each.chances}
        for name, column in updates.chances.items():
            assert column.tolist() == [each.chances.get(name, 0) for each in updates]


def test_a_refusal_tells_the_row(client: Client, policy: v1.SolveResult) -> None:
    sd = np.full(10_003, 0.1)
    sd[10_002] = -1
    with pytest.raises(fettle.InvalidArgumentError, match=r"from row 10000: queries\[2\]"):
        client.query_batch(policy, Beliefs.normals({"wear": (0.2, sd)}))


def test_mixed_rows_match_single_queries(client: Client, policy: v1.SolveResult) -> None:
    beliefs = [
        fettle.normals({"wear": (0, 0)}),
        fettle.mixture(["wear"], [[0.2], [0.9]], [[0.01]], [3, 1], step=200),
        v1.Belief(),
        fettle.normals({"wear": (1.2, 0.1)}),
    ]
    steps = [("run", "gauge", 0.0), ("run", "look", "usé"), ("", "", None), ("renew", "", None)]
    action, inspection, reading = zip(*steps, strict=True)
    answers = client.query_batch(
        policy, beliefs, action=action, inspection=inspection, reading=reading
    )
    singles = [
        client.query(policy, belief, action=done, inspection=how, reading=seen)
        for belief, (done, how, seen) in zip(beliefs, steps, strict=True)
    ]
    assert list(answers) == singles
    assert answers.action.tolist() == [answer.action for answer in singles]
    assert answers.value.tolist() == [answer.value for answer in singles]
    assert np.isnan(answers.update.mean["wear"]).tolist() == [False, False, True, False]
    assert np.isnan(answers.lower).all()
    assert len(client.query_batch(policy, [])) == 0
    assert len(client.query_batch(policy, Beliefs.normals({"wear": ([], [])}), action=[])) == 0


def test_every_form_of_belief_has_columns(client: Client) -> None:
    def solved(name: str) -> v1.SolveResult:
        return client.solve(client.create_model(EXAMPLES / name), gap=0.2)

    rail, valve, bearing = solved("rail.yaml"), solved("valve.yaml"), solved("bearing.yaml")
    worn = np.array([0, 0.25, 1])
    assert list(client.query_batch(rail, Beliefs.chances({"sound": 1 - worn, "worn": worn}))) == [
        client.query(rail, fettle.chances({"sound": 1 - p, "worn": p})) for p in worn
    ]
    answers = client.query_batch(valve, Beliefs.states(["stuck", "good"]))
    assert answers.action.tolist() == ["overhaul", "run"]
    loads = client.query_batch(bearing, Beliefs.points({"heat": [0.3, 7]})).control["load"]
    assert loads[0] == client.query(bearing, fettle.point({"heat": 0.3})).control["load"]
    assert np.isnan(loads[1])


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"action": ["run"] * 3, "reading": [1.0, 2.0]}, "has 2 rows, and others have 3"),
        ({"action": ["run"], "reading": [1.0, 2.0]}, "has 2 rows, and others have 1"),
        ({"action": [["run"]]}, "one dimension"),
        ({"action": "run", "failed": ["False"]}, "True and False"),
        ({"action": "run", "failed": [np.nan]}, "True and False"),
    ],
)
def test_columns_that_could_be_misread_are_refused(
    client: Client, shaft: v1.StoredModel, columns: dict[str, object], words: str
) -> None:
    with pytest.raises(fettle.InvalidArgumentError, match=words):
        client.update_batch(shaft, **columns)


def test_recorded_columns_match_single_events(client: Client, policy: v1.SolveResult) -> None:
    for name in ("pompe/é", "single"):
        client.create_asset(name, policy)
    with pytest.raises(fettle.RefusedEventsError, match="1 of 4 events") as raised:
        client.record_batch(
            ["pompe/é", "assets/pompe/é", "nobody", "pompe/é"],
            np.arange(4),
            step=[0, 2.0, 1, 1],
            inspection=["gauge", "gauge", "gauge", None],
            reading=np.ma.masked_array([0.0, 0.4, 0.1, 9], [False, False, False, True]),
            sd=[0.05, np.nan, np.nan, np.nan],
            annotations={"order": ["A1", "", "", ""]},
        )
    recorded = raised.value.recorded
    assert isinstance(recorded.refused[2], fettle.NotFoundError)
    assert np.isnan(recorded.recommendation.value).tolist() == [False, False, True, False]
    assert [dict(event.annotations) for event in recorded] == [{"order": "A1"}, {}, {}, {}]
    singles = [
        client.record("single", "0", step=0, inspection="gauge", reading=0, sd=0.05),
        client.record("single", "1", step=2, inspection="gauge", reading=0.4),
        client.record("single", "3", step=1),
    ]
    assert [recorded[row].report for row in (0, 1, 3)] == [event.report for event in singles]
    assert recorded.mean["wear"][3] == singles[2].mean["wear"]
    assert client.record_batch("pompe/é", [3], step=1).repeated.all()
    with pytest.raises(fettle.InvalidArgumentError, match="whole numbers"):
        client.record_batch("single", "x", step=[1.5])


def test_times_keep_their_instant(client: Client, policy: v1.SolveResult) -> None:
    client.create_asset("dated", policy, start_time=np.datetime64("1969-12-01"))
    instant = datetime(1969, 12, 31, 23, 59, 59, 250_000, tzinfo=UTC)
    local = instant.astimezone(timezone(timedelta(hours=2)))
    plain = np.datetime64("1969-12-31T23:59:59.25")
    seen = {"inspection": "gauge", "reading": 0.2}
    events = [
        client.record("dated", "a", time=local, **seen),
        *client.record_batch("dated", ["b"], time=[local], **seen),
        *client.record_batch("dated", ["c"], time=np.array([plain]), **seen),
    ]
    assert [event.report.time.ToNanoseconds() for event in events] == [-750_000_000] * 3
    with pytest.raises(fettle.InvalidArgumentError, match="time zone"):
        client.record("dated", "d", time=datetime(1970, 1, 2))
    with pytest.raises(fettle.InvalidArgumentError, match="not both"):
        client.record("dated", "d", time=instant, step=1)
