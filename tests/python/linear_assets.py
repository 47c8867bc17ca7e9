"""The anchor and the gearbox of `examples/`, simulated without any of Fettle's code."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_erfc = np.vectorize(math.erfc, otypes=[float])


@dataclass(frozen=True)
class Move:
    cost: float
    matrix: np.ndarray
    offset: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True)
class Gauge:
    cost: float
    reads: np.ndarray
    sd: float


@dataclass(frozen=True)
class Asset:
    """It has failed where `margin . state > limit`. The last move makes it new."""

    discount: float
    squares: np.ndarray  # What the square of each variable costs at each step.
    margin: np.ndarray
    limit: float
    failure_cost: float
    moves: dict[str, Move]
    gauges: dict[str, Gauge]


ANCHOR = Asset(
    discount=0.96,
    squares=np.zeros(2),
    margin=np.array([-1.0, 0]),
    limit=-3.2e6,
    failure_cost=2e9,
    moves={
        "wait": Move(0, np.array([[1.0, -1], [0, 1]]), np.zeros(2), np.array([5e4, 0])),
        "renew": Move(5e4, np.zeros((2, 2)), np.array([5e6, 7e4]), np.array([6e4, 2e4])),
    },
    gauges={"lift-off": Gauge(1500, np.array([1.0, 0]), 8e4)},
)

_WEAR = np.array(
    [
        [1, 0, 0, 0, 0.02],
        [0.04, 1, 0, 0.02, 0],
        [0, 0.04, 1, 0.03, 0.012],
        [0, 0.08, 0.08, 0.9, 0],
        [0, 0, 0, 0, 1],
    ]
)
GEARBOX = Asset(
    discount=0.96,
    squares=np.array([2.0, 0, 0, 0, 0]),
    margin=np.eye(5)[2],
    limit=1,
    failure_cost=600,
    moves={
        "run": Move(0, _WEAR, np.zeros(5), np.array([0.02, 0.015, 0.02, 0.03, 0])),
        "service": Move(
            9,
            np.diag([0, 1, 1, 0, 1]) @ _WEAR,
            np.array([0.1, 0, 0, 0.05, 0]),
            np.array([0.04, 0.015, 0.02, 0.02, 0]),
        ),
        "overhaul": Move(
            120,
            np.zeros((5, 5)),
            np.array([0.1, 0.05, 0, 0.05, 1]),
            np.array([0.04, 0.02, 0.02, 0.02, 0.2]),
        ),
    },
    gauges={
        "oil-sample": Gauge(0.3, np.eye(5)[3], 0.05),
        "vibration": Gauge(0.5, np.array([0.5, 1, 0, 0, 0]), 0.06),
        "borescope": Gauge(2, np.eye(5)[2], 0.05),
    },
)


class Fleet:
    """Assets on their first life: their true states, and a Kalman filter of each."""

    def __init__(self, asset: Asset, count: int) -> None:
        self.asset = asset
        self._random = np.random.default_rng(1)
        self._count = count
        self.ids = np.arange(count)
        self.age = 0
        new = list(asset.moves.values())[-1]
        self.mean = np.tile(new.offset, (count, 1))
        self.covariance = np.tile(np.diag(new.sd**2), (count, 1, 1))
        self.state = self.mean + new.sd * self._noise(len(new.sd))
        self.action = self.inspection = np.full(count, "")
        self.reading = np.full(count, np.nan)
        self.failed = np.zeros(count, bool)

    def _noise(self, *shape: int) -> np.ndarray:
        """Each asset meets the same noise whatever the controller."""
        return self._random.standard_normal((self._count, *shape))[self.ids]

    def sds_to_failure(self, move: Move) -> np.ndarray:
        """Of the margin after the move."""
        slope = self.asset.margin @ move.matrix
        variance = slope @ self.covariance @ slope + (self.asset.margin**2) @ move.sd**2
        room = self.asset.limit - self.mean @ slope - self.asset.margin @ move.offset
        return room / np.sqrt(variance)

    def keep(self, rows: np.ndarray) -> None:
        for name in ("ids", "state", "mean", "covariance"):
            setattr(self, name, getattr(self, name)[rows])

    def step(self, action: np.ndarray, inspection: np.ndarray) -> np.ndarray:
        """Returns the prices paid, and the failure cost that the filter expects of the move."""
        asset = self.asset
        self.age += 1
        self.action, self.inspection = action, inspection
        costs = np.zeros(len(self.ids))
        noise = self._noise(len(asset.margin))
        for name, move in asset.moves.items():
            rows = action == name
            risk = _erfc(self.sds_to_failure(move)[rows] / math.sqrt(2)) / 2
            costs[rows] = move.cost + asset.discount * asset.failure_cost * risk
            self.mean[rows] = self.mean[rows] @ move.matrix.T + move.offset
            self.covariance[rows] = move.matrix @ self.covariance[rows] @ move.matrix.T
            self.covariance[rows] += np.diag(move.sd**2)
            self.state[rows] = self.state[rows] @ move.matrix.T + move.offset
            self.state[rows] += move.sd * noise[rows]
        self.failed = self.state @ asset.margin > asset.limit
        self.reading = np.full(len(self.ids), np.nan)
        noise = self._noise()
        for name, gauge in asset.gauges.items():
            rows = inspection == name
            costs[rows] += gauge.cost
            self.reading[rows] = self.state[rows] @ gauge.reads + gauge.sd * noise[rows]
            link = self.covariance[rows] @ gauge.reads
            gain = link / (link @ gauge.reads + gauge.sd**2)[:, None]
            self.mean[rows] += gain * (self.reading[rows] - self.mean[rows] @ gauge.reads)[:, None]
            self.covariance[rows] -= gain[:, :, None] * link[:, None, :]
        return costs


Controller = Callable[[Fleet], tuple[np.ndarray, np.ndarray]]


def simulate(asset: Asset, controller: Controller, lives: int) -> np.ndarray:
    """A sample for each life, whose mean is the controller's discounted cost.

    A renewal starts afresh, so the cost is that of a life over one less its discount. No failure of
    the anchor would ever be seen, so each move is charged what the filter expects.
    """
    renewal, new = list(asset.moves.items())[-1]
    fleet = Fleet(asset, lives)
    costs = np.zeros(lives)
    discounts = np.zeros(lives)
    while len(fleet.ids) > 0:
        action, inspection = controller(fleet)
        weight = asset.discount**fleet.age
        ended = action == renewal
        costs[fleet.ids] += weight * (fleet.state**2 @ asset.squares + new.cost * ended)
        discounts[fleet.ids] = weight * asset.discount
        fleet.keep(~ended)
        costs[fleet.ids] += weight * fleet.step(action[~ended], inspection[~ended])
    value = costs.mean() / (1 - discounts.mean())
    return value + (costs - value * (1 - discounts)) / (1 - discounts.mean())


def risk_rule(gauge: str, look: float, renew: float, service_age: int = -1) -> Controller:
    """Inspects and renews when failure is so many sds off, and may service once."""

    def choose(fleet: Fleet) -> tuple[np.ndarray, np.ndarray]:
        names = list(fleet.asset.moves)
        sds = fleet.sds_to_failure(fleet.asset.moves[names[0]])
        usual = "service" if fleet.age == service_age else names[0]
        action = np.where(fleet.failed | (sds < renew), names[-1], usual)
        return action, np.where(sds < look, gauge, "none")

    return choose
