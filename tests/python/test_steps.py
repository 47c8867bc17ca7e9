"""From records to a report."""

import math
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, WEAR

import fettle
from fettle import Beliefs, Client, v1

# The six rises have a mean of 0.1 and an sd of 0.05.
RECORDS = b"""Unit,Age (days),Wear (mm)
A,30,0.15\nA,60,0.20\nA,90,0.35
B,30,0.05\nB,60,0.20\nB,90,0.25
"""
PLAIN: fettle.FitOptions = {"form": "drift", "gauge_sd": 0, "start": 0}


def test_a_fit_stands_for_its_model_once_it_has_costs(client: Client) -> None:
    fit = client.fit(RECORDS, **PLAIN, time="age", step=timedelta(days=60))
    assert fit.log_likelihood == pytest.approx(-3 * (math.log(2 * math.pi * 0.05**2) + 1))
    assert fit.step == 60
    with pytest.raises(fettle.InvalidArgumentError, match="failure_cost"):
        client.solve(fit)
    with pytest.raises(TypeError, match="gauge"):
        client.fit(RECORDS, gauge=0)
    whole = client.fit(
        RECORDS, **PLAIN, limit=1, inspection_cost=1, renewal_cost=9, failure_cost=50
    )
    assert client.get_model(whole).outline.parameters["limit"] == 1


def test_a_forecast_comes_in_columns(client: Client, shaft: v1.StoredModel) -> None:
    forecast = client.forecast(
        shaft,
        fettle.normals({"wear": (0.2, 0)}),
        no_action=True,
        length=timedelta(days=120),
        levels=[0.5, 0.8413],
        as_of=datetime(2030, 1, 1, tzinfo=UTC),
    )
    mean, sd = 0.2 + 0.1 * forecast.step, 0.1 * np.sqrt(forecast.step)
    assert forecast.step.tolist() == [0, 1, 2, 3, 4]
    assert forecast.time[-1] == np.datetime64("2030-05-01")
    assert np.allclose(forecast.mean["wear"], mean, atol=0.02)
    assert np.allclose(forecast.quantiles["wear"], np.transpose([mean, mean + sd]), atol=0.03)
    assert forecast.next_action is None

    healing = client.create_model(shaft, parameters={"drift": -0.1})
    assert client.forecast(healing, no_action=True, length=3).remaining_life is None
    with pytest.raises(fettle.InvalidArgumentError, match="no_action"):
        client.forecast(shaft)


def test_a_comparison_measures_the_users_rule(client: Client, policy: v1.SolveResult) -> None:
    rule: fettle.OwnRule = {"every": timedelta(days=60), "threshold": 0.7, "inspection": "gauge"}
    own = client.compare(policy, episodes=200, **rule).strategies[-1]
    assert (own.kind, own.rule.period.steps) == (v1.CompareResult.KIND_OWN_RULE, 2)


def test_the_counters_of_rules_pass_through_columns(client: Client) -> None:
    rules = "  rules: {inspect: {at_least_every: 4}, lead_time: {renew: 3}}"
    model = client.create_model({"ruled.yaml": WEAR + rules})
    beliefs = Beliefs.normals(
        {"wear": ([0.1, 0.2], 0.1)},
        steps_since_inspection=[0, 2],
        ordered=["", "renew"],
        due_in=[0, 2],
    )
    after = client.update_batch(model, beliefs, action="run").beliefs
    counters = [(each.steps_since_inspection, each.ordered, each.due_in) for each in after]
    assert counters == [(1, "", 0), (3, "renew", 1)]
    single = fettle.normals(
        {"wear": (0.2, 0.1)}, steps_since_inspection=2, ordered="renew", due_in=2
    )
    assert client.update(model, single, action="run").belief == after[1]
    assert not client.create_model(model, without_rules=True).outline.rules


def test_answers_tell_where_a_cap_cannot_be_met(client: Client) -> None:
    rules = "  rules: {only_every: {renew: 2}, max_failure_chance: 0.01}"
    rail = (EXAMPLES / "rail.yaml").read_text() + rules
    policy = client.solve(client.create_model({"rail.yaml": rail}, horizon=2))
    # It cannot be renewed at this step, and a cracked rail can only be left to run.
    answers = client.query_batch(policy, Beliefs.states(["sound", "cracked"], step=1))
    assert answers.over_cap.tolist() == [False, True]
    assert answers.failure_chance == pytest.approx([0, 0.25])


def test_records_become_assets_a_plan_and_a_report(
    client: Client, shaft: v1.StoredModel, policy: v1.SolveResult, tmp_path: Path
) -> None:
    labels = {"site": "steps"}
    imported = client.import_assets(RECORDS, policy, inspection="gauge", labels=labels)
    assert imported.recorded_events == 6
    assert client.forecast("A", length=1).step.tolist() == [3, 4]
    with pytest.raises(fettle.RefusedRowsError, match="line 3") as refusal:
        client.create_fleet(shaft, b"asset,drift\nC,0.2\nD,fast\n", labels=labels, gap=0.05)
    assert refusal.value.result.created_assets == 1
    assert client.plan(5, labels=labels).asset_count == 3

    report = client.report(asset="A", records=RECORDS, fit=PLAIN, labels=labels, episodes=100)
    assert {"fit", "forecast", "fleet"} <= set(report.result.sections)
    page = tmp_path / "page.html"
    page.write_text("signed")
    with pytest.raises(FileExistsError):
        report.write(page)
    report.write(page, replace=True)
    assert list(tmp_path.iterdir()) == [page]
    assert page.read_text() == report.html


def test_an_export_is_refused_beside_a_stray_part(tmp_path: Path) -> None:
    (tmp_path / "robot.srew").touch()
    with pytest.raises(FileExistsError, match="robot.srew would be read"):
        fettle.Export({"robot.tra": b""}, []).write(tmp_path, replace=True)
