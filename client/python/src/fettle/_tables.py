"""Models from arrays. The daemon checks the numbers; only the shapes are checked here."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from fettle import v1
from fettle._arrays import Numbers, Whole, as_numbers, fill
from fettle._errors import InvalidArgumentError


@runtime_checkable
class Sparse(Protocol):
    """One of SciPy's sparse matrices."""

    def tocoo(self) -> Any: ...  # noqa: ANN401


Matrix = ArrayLike | Sparse
Matrices = Mapping[str, Matrix]
"""One for each action, by name."""


def discrete_pomdp(
    transitions: Matrices,
    observations: Matrices | Matrix,
    *,
    start: ArrayLike,
    costs: Mapping[str, ArrayLike] | None = None,
    rewards: Mapping[str, ArrayLike] | None = None,
    discount: float | None = None,
    horizon: int | None = None,
    states: Sequence[str] | None = None,
    results: Sequence[str] | None = None,
    idle: str = "",
    name: str = "",
    step_length: timedelta | None = None,
) -> v1.Model:
    """`transitions[action][state, next]` and `observations[action][next, result]` are chances.

    One matrix of observations may serve all actions. A row of zeros forbids the action in that
    state. An action's cost or reward is a number, or one for each state; left out, it is 0.
    """
    count = len(as_numbers(start))
    amounts = _amounts(transitions, count, costs, rewards)
    own = isinstance(observations, Mapping)
    shows = observations if isinstance(observations, Mapping) else {"": observations}
    if own and shows.keys() != transitions.keys():
        raise InvalidArgumentError("observations: must have the same actions as the transitions")

    model = _model(name, step_length)
    model.discrete_pomdp.CopyFrom(v1.DiscretePomdp(discount=discount, horizon=horizon, idle=idle))
    table = model.discrete_pomdp.table
    table.state_count = count
    table.result_count = _shape(next(iter(shows.values())))[-1]
    table.costs = rewards is None
    table.states.extend(() if states is None else states)
    table.results.extend(() if results is None else results)
    _fill_rows(table.start, "start", as_numbers(start)[None], (1, count))
    for action, matrix in shows.items():
        _fill_rows(
            table.shows.add(), f"observations[{action}]", matrix, (count, table.result_count)
        )
    for action, matrix in transitions.items():
        added = table.actions.add(name=action, shows=list(shows).index(action) if own else 0)
        _fill_rows(added.to, f"transitions[{action}]", matrix, (count, count))
        fill(added, amounts=amounts[action])
    return model


def interval_mdp(
    lower: Matrices,
    upper: Matrices,
    *,
    start: int = 0,
    costs: Mapping[str, ArrayLike] | None = None,
    rewards: Mapping[str, ArrayLike] | None = None,
    discount: float | None = None,
    horizon: int | None = None,
    states: Sequence[str] | None = None,
    labels: Mapping[str, ArrayLike] | None = None,
    property: str = "",
    name: str = "",
    step_length: timedelta | None = None,
) -> v1.Model:
    """`lower[action][state, next]` and `upper` bound each chance.

    A row of zeros means that the state lacks the action. Costs and rewards are as for
    `discrete_pomdp`. A label is a mask of the states, or their numbers.
    """
    if not upper or lower.keys() != upper.keys():
        raise InvalidArgumentError("lower and upper must have the same actions, and at least one")
    actions = list(upper)
    count = _shape(upper[actions[0]])[0]
    amounts = _amounts(upper, count, costs, rewards)

    def entries(side: str, matrices: Matrices) -> tuple[Whole, Numbers]:
        """Numbered by state, then by action, then by successor."""
        places, values = [], []
        for number, action in enumerate(actions):
            rows, columns, chances = _entries(f"{side}[{action}]", matrices[action], (count, count))
            places.append((rows * len(actions) + number) * count + columns)
            values.append(chances)
        return np.concatenate(places), np.concatenate(values)

    bounds = {"lower": entries("lower", lower), "upper": entries("upper", upper)}
    places = np.union1d(bounds["lower"][0], bounds["upper"][0])
    choices, successor_counts = np.unique(places // count, return_counts=True)
    state_of, action_of = np.divmod(choices, len(actions))

    model = _model(name, step_length)
    model.interval_mdp.CopyFrom(
        v1.IntervalMdp(discount=discount, horizon=horizon, property=property)
    )
    table = model.interval_mdp.table
    table.start = start
    table.costs = rewards is None
    table.action_names.extend(actions)
    table.state_names.extend(() if states is None else states)
    fill(table, choice_counts=np.bincount(state_of, minlength=count), actions=action_of)
    fill(table, successor_counts=successor_counts, successors=places % count)
    for side, (own, chances) in bounds.items():
        fill(table, **{side: np.bincount(np.searchsorted(places, own), chances, len(places))})
    if costs or rewards:
        by_action = np.array([amounts[action] for action in actions])
        fill(table.rewards.add(), choices=by_action[action_of, state_of])
    for label, members in (labels or {}).items():
        is_mask = np.asarray(members).dtype == np.bool_
        fill(table.labels[label], states=np.flatnonzero(members) if is_mask else members)
    return model


def _model(name: str, step_length: timedelta | None) -> v1.Model:
    model = v1.Model(name=name)
    if step_length is not None:
        model.step_length.FromTimedelta(step_length)
    return model


def _amounts(
    actions: Matrices,
    count: int,
    costs: Mapping[str, ArrayLike] | None,
    rewards: Mapping[str, ArrayLike] | None,
) -> dict[str, Numbers]:
    if costs is not None and rewards is not None:
        raise InvalidArgumentError("give costs or rewards, not both")
    given = costs or rewards or {}
    for action, amount in given.items():
        if action not in actions:
            raise InvalidArgumentError(f"'{action}' has a cost or a reward, and no transitions")
        if np.shape(amount) not in ((), (count,)):
            raise InvalidArgumentError(f"'{action}' needs one cost or reward, or {count}")
    return {action: np.broadcast_to(as_numbers(given.get(action, 0)), count) for action in actions}


def _shape(matrix: Matrix) -> tuple[int, ...]:
    return tuple(matrix.tocoo().shape if isinstance(matrix, Sparse) else np.shape(matrix))


def _entries(name: str, matrix: Matrix, shape: tuple[int, int]) -> tuple[Whole, Whole, Numbers]:
    """The rows, the columns and the values of those that are not 0, in any order."""
    if _shape(matrix) != shape:
        raise InvalidArgumentError(f"{name}: has the shape {_shape(matrix)}, and needs {shape}")
    if isinstance(matrix, Sparse):
        sparse = matrix.tocoo()
        kept = sparse.data != 0
        rows, columns = sparse.row[kept].astype(np.int64), sparse.col[kept].astype(np.int64)
        return rows, columns, as_numbers(sparse.data[kept])
    dense = as_numbers(matrix)
    rows, columns = np.nonzero(dense)
    return rows, columns, dense[rows, columns]


def _fill_rows(
    message: v1.DiscreteTable.Rows, name: str, matrix: Matrix, shape: tuple[int, int]
) -> None:
    rows, columns, values = _entries(name, matrix, shape)
    places, positions = np.unique(rows * shape[1] + columns, return_inverse=True)
    sizes = np.bincount(places // shape[1], minlength=shape[0])
    fill(message, sizes=sizes, columns=places % shape[1], chances=np.bincount(positions, values))
