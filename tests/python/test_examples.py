"""Default solves of some examples, against simulations and sums that share no code with them."""

import itertools

import numpy as np
import pytest
from conftest import EXAMPLES
from linear_assets import ANCHOR, GEARBOX, Asset, Controller, Fleet, risk_rule, simulate

import fettle


def standard_error(samples: np.ndarray) -> float:
    return samples.std() / np.sqrt(len(samples))


def following(client: fettle.Client, policy: fettle.v1.SolveResult) -> Controller:
    """Tells the daemon what was done and seen, and takes only its choices."""
    beliefs: dict[int, fettle.v1.Belief] = {}

    def choose(fleet: Fleet) -> tuple[np.ndarray, np.ndarray]:
        if fleet.age == 0:
            first = client.query(policy)
            return np.full(len(fleet.ids), first.action), np.full(len(fleet.ids), first.inspection)
        answers = client.query_batch(
            policy,
            [beliefs[each] for each in fleet.ids] if beliefs else None,
            action=fleet.action,
            inspection=fleet.inspection,
            reading=fleet.reading,
            failed=fleet.failed,
        )
        beliefs.update(zip(fleet.ids, answers.update.beliefs, strict=True))
        return answers.action, answers.inspection

    return choose


# Each rule is the best of a search over its gauge and its numbers.
@pytest.mark.parametrize(
    ("name", "asset", "rule"),
    [
        ("anchor", ANCHOR, risk_rule("lift-off", look=6.75, renew=4.75)),
        ("gearbox", GEARBOX, risk_rule("borescope", look=4, renew=2.5, service_age=16)),
    ],
)
def test_a_policy_achieves_its_value_and_does_not_lose_to_a_tuned_rule(
    client: fettle.Client, name: str, asset: Asset, rule: Controller
) -> None:
    policy = client.solve(client.create_model(EXAMPLES / f"{name}.yaml"), time_limit=600)
    assert policy.value_checked
    costs = simulate(asset, following(client, policy), lives=1000)
    assert abs(costs.mean() - policy.value) < 0.01 * policy.value + 3 * standard_error(costs)
    savings = simulate(asset, rule, lives=1000) - costs
    assert savings.mean() > -3 * standard_error(savings)


def condenser_costs(controls: np.ndarray) -> np.ndarray:
    """By state, in the worst case, if each state picks from its own row of `controls`."""
    flow, dose, purge = np.moveaxis(controls, -1, 0)
    prices = np.array([[0], [3], [9]]) + 4 * flow**3 + 1.5 * dose + 2 * purge**2
    # The states grow dearer in order, so nature gives the worse its most and the better its least.
    carried = np.vstack([2 * flow[:2] * dose[:2], dose[2:]])
    worse = np.array([[0.5], [0.45], [0.3]]) * np.exp(-carried)
    cleaned = 0.3 * flow[1] ** 2 * (0.4 + 0.6 * purge[1])
    better = np.array([0 * flow[0], cleaned, 0.35 * np.sqrt(flow[2] * (0.1 + 0.9 * purge[2]))])
    values = np.zeros(4)
    for _ in range(400):
        rises = np.diff(values)
        ahead = values[:3, None] + worse * rises[:, None] - better * np.roll(rises, 1)[:, None]
        choked = 55 + 0.95 * (0.8 * values[0] + 0.2 * values[1])
        values = np.append((prices + 0.95 * ahead).min(axis=1), choked)
    assert (np.diff(values) > 0).all()
    return values


def within_permit(controls: np.ndarray, slack: float = 0) -> np.ndarray:
    flow, dose, purge = controls.T
    powered = flow**3 + 0.6 * purge**2 <= 0.8 + slack
    return powered & (dose**2 / flow <= 0.3 + 0.5 * purge + slack)


def test_the_condensers_controls_keep_to_the_constraints_and_beat_a_grid(
    client: fettle.Client,
) -> None:
    policy = client.solve(client.create_model(EXAMPLES / "condenser.yaml"))
    answers = client.query_batch(policy, fettle.Beliefs.states(["clean", "film", "scale"]))
    chosen = np.column_stack([answers.control[name] for name in ("flow", "dose", "purge")])
    assert within_permit(chosen, slack=1e-9).all()
    assert condenser_costs(chosen[:, None])[0] == pytest.approx(policy.value, rel=1e-6)

    steps = np.linspace(0, 1, 31)
    grid = np.array(list(itertools.product(0.2 + 0.8 * steps, steps, steps)))
    on_grid = condenser_costs(np.tile(grid[within_permit(grid)], (3, 1, 1)))[0]
    assert policy.value < on_grid < 1.01 * policy.value


def test_the_vessel_holds_its_station_as_often_as_proven(client: fettle.Client) -> None:
    policy = client.solve(client.create_model(EXAMPLES / "vessel.yaml"))

    def drift(place: np.ndarray) -> np.ndarray:
        return place + 2.2 * np.array([1, -1]) + 0.1 * place[:, :1] * [0, 1]

    def advised(place: np.ndarray, step: int) -> np.ndarray:
        points = fettle.Beliefs.points({"north": place[:, 0], "east": place[:, 1]}, step=step)
        control = client.query_batch(policy, points).control
        turn = control["heading"]
        return control["thrust"][:, None] * np.column_stack([np.cos(turn), np.sin(turn)])

    def towards_the_middle(place: np.ndarray, _step: int) -> np.ndarray:
        push = -drift(place)
        return push * np.minimum(1, 4 / np.linalg.norm(push, axis=1, keepdims=True))

    runs = 4000
    held = []
    for controller in (advised, towards_the_middle):
        random = np.random.default_rng(1)
        place = np.tile([5.0, -5.0], (runs, 1))
        safe = np.ones(runs, bool)
        for step in range(12):
            noise = 3 * random.standard_normal((runs, 2))
            place[safe] = drift(place[safe]) + controller(place[safe], step) + noise[safe]
            safe &= (abs(place) <= 15).all(axis=1)
        held.append(safe.astype(float))
    error = 3 * standard_error(held[0])
    assert policy.lower - error < held[0].mean() < policy.upper + error
    assert held[0].mean() > held[1].mean() - 3 * standard_error(held[0] - held[1])
