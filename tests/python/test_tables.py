"""Models from arrays have the values that arithmetic and the same model's file give."""

from types import SimpleNamespace

import numpy as np
import pytest
from conftest import EXAMPLES

import fettle
from fettle import Client, v1


class Halves:
    """Acts as a sparse matrix of SciPy's, with each entry given twice and out of order."""

    def __init__(self, dense: np.ndarray) -> None:
        self._dense = dense

    def tocoo(self) -> SimpleNamespace:
        row, col = (np.tile(index[::-1], 2).astype(np.int32) for index in np.nonzero(self._dense))
        data = self._dense[row, col] / 2
        return SimpleNamespace(row=row, col=col, data=data, shape=self._dense.shape)


@pytest.mark.parametrize("form", [np.asarray, Halves])
def test_a_pomdp_matches_its_file(client: Client, form: type) -> None:
    run = np.array([[0.9, 0.1, 0], [0, 0.8, 0.2], [0, 0, 1]])
    model = fettle.discrete_pomdp(
        {"run": form(run), "reseal": form(np.tile([1.0, 0, 0], (3, 1)))},
        form(np.array([[0.95, 0.05], [0.4, 0.6], [0.1, 0.9]])),
        start=[1, 0, 0],
        costs={"run": [0, 1, 12], "reseal": 15},
        discount=0.95,
        horizon=8,
    )
    from_file = client.create_model(EXAMPLES / "seal.pomdp", horizon=8)
    assert client.solve(client.create_model(model), gap=1e-7).value == pytest.approx(
        client.solve(from_file, gap=1e-7).value, 1e-6
    )


@pytest.mark.parametrize("form", [np.asarray, Halves])
def test_an_interval_mdp_matches_value_iteration(client: Client, form: type) -> None:
    random = np.random.default_rng(2)
    chances = random.random((2, 6, 6)) * (random.random((2, 6, 6)) < 0.6) + np.eye(6) / 9
    chances /= chances.sum(axis=2, keepdims=True)
    chances[1, 2] = 0
    lower, upper = np.where(chances < 0.1, 0, chances / 2), np.minimum(1.5 * chances, 1)
    rewards = random.random((2, 6))

    values = np.zeros(6)
    for _ in range(200):
        order = np.argsort(values)
        room = (upper - lower)[..., order]
        left = 1 - lower.sum(axis=2, keepdims=True) - (room.cumsum(axis=2) - room)
        worst = lower @ values + np.clip(left, 0, room) @ values[order]
        values = np.where(chances.any(axis=2), rewards + 0.8 * worst, -np.inf).max(axis=0)

    model = fettle.interval_mdp(
        dict(zip("ab", map(form, lower), strict=True)),
        dict(zip("ab", map(form, upper), strict=True)),
        rewards=dict(zip("ab", rewards, strict=True)),
        discount=0.8,
        labels={"mask": np.arange(6) > 3, "numbers": [4, 5]},
    )
    policy = client.solve(client.create_model(model), gap=1e-9)
    assert np.allclose(client.query_batch(policy, fettle.Beliefs.states(range(6))).value, values)
    assert model.interval_mdp.table.labels["mask"] == model.interval_mdp.table.labels["numbers"]


def test_wrong_shapes_are_named() -> None:
    with pytest.raises(fettle.InvalidArgumentError, match=r"transitions\[run\]: has the shape"):
        fettle.discrete_pomdp({"run": np.eye(3)}, np.eye(2), start=[1, 0])
    with pytest.raises(fettle.InvalidArgumentError, match="'rnu' has a cost"):
        fettle.interval_mdp({"run": np.eye(2)}, {"run": np.eye(2)}, costs={"rnu": 1})


def test_fill_appends_as_protobuf_does() -> None:
    table = v1.IntervalTable(successors=[7])
    whole = [0, 127, 128, 2**31 - 1, -1]
    fettle.fill(table, successors=whole, lower=np.array([[0.5, 0.25]], dtype=">f4").T)
    assert table == v1.IntervalTable(successors=[7, *whole], lower=[0.5, 0.25])
    with pytest.raises(fettle.InvalidArgumentError, match="no list called 'start'"):
        fettle.fill(table, start=[1])
