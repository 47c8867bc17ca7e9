"""Beliefs and the reports of a step: one at a time, and in columns for a batch."""

from collections.abc import Mapping, Sequence
from typing import Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from fettle import v1
from fettle._arrays import as_numbers
from fettle._errors import InvalidArgumentError
from fettle._rows import Rows

BeliefLike = v1.Belief | v1.UpdatedBelief | str | int | None
"""A belief, an update that holds one, a state that is known for sure, or the model's first."""


class Known(TypedDict, total=False):
    """What a belief knows for sure. Each is the field of `v1.Belief` with that name."""

    step: int
    failed: bool
    steps_since_inspection: int
    ordered: str
    due_in: int


class KnownColumns(TypedDict, total=False):
    """The same for many beliefs."""

    step: ArrayLike
    failed: ArrayLike
    steps_since_inspection: ArrayLike
    ordered: ArrayLike
    due_in: ArrayLike


def normals(variables: Mapping[str, tuple[float, float]], **known: Unpack[Known]) -> v1.Belief:
    """For a continuous POMDP: the mean and the sd of each variable."""
    belief = v1.Belief(normals=v1.IndependentNormals(), **known)
    for name, (mean, sd) in variables.items():
        belief.normals.variables[name].mean = mean
        belief.normals.variables[name].sd = sd
    return belief


def mixture(
    variables: Sequence[str],
    means: ArrayLike,
    covariances: ArrayLike,
    weights: ArrayLike = 1,
    **known: Unpack[Known],
) -> v1.Belief:
    """For a continuous POMDP: one Gaussian with a full covariance, or a stack of them."""
    size = len(variables)
    centres = np.atleast_2d(as_numbers(means))
    if centres.shape[1:] != (size,) or np.shape(covariances)[-2:] != (size, size):
        raise InvalidArgumentError(
            f"each mean needs {size} numbers, and each covariance {size} rows"
        )
    spreads = np.broadcast_to(as_numbers(covariances), (len(centres), size, size))
    shares = np.broadcast_to(as_numbers(weights), len(centres))
    components = [
        v1.GaussianMixture.Component(weight=share, mean=centre, covariance=spread.ravel())
        for share, centre, spread in zip(shares, centres, spreads, strict=True)
    ]
    distribution = v1.GaussianMixture(variables=variables, components=components)
    return v1.Belief(mixture=distribution, **known)


def chances(ratings: Mapping[str, float], **known: Unpack[Known]) -> v1.Belief:
    """For a discrete POMDP: the chance of each rating. One that is left out has none."""
    return v1.Belief(chances=v1.Chances(by_name=ratings), **known)


def point(variables: Mapping[str, float], *, step: int = 0) -> v1.Belief:
    """For a stochastic system: the value of each variable."""
    return v1.Belief(point=v1.Point(variables=variables), step=step)


class Beliefs:
    """Many beliefs, in columns. Each column is an array, or one value for all rows."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    @classmethod
    def normals(
        cls,
        variables: Mapping[str, tuple[ArrayLike, ArrayLike]],
        **known: Unpack[KnownColumns],
    ) -> Self:
        """The means and the sds of each variable."""
        rows = Rows(v1.IndependentNormals)
        for name, (mean, sd) in variables.items():
            normal = Rows(v1.IndependentNormals.Normal).numbers("mean", mean).numbers("sd", sd)
            entry = rows.inner("variables").texts("key", name).message("value", normal)
            rows.message("variables", entry)
        return cls(_known(**known).message("normals", rows))

    @classmethod
    def chances(cls, ratings: Mapping[str, ArrayLike], **known: Unpack[KnownColumns]) -> Self:
        """The chances of each rating."""
        rows = Rows(v1.Chances).numbers_by_name("by_name", ratings)
        return cls(_known(**known).message("chances", rows))

    @classmethod
    def points(cls, variables: Mapping[str, ArrayLike], *, step: ArrayLike = 0) -> Self:
        """The values of each variable of a stochastic system."""
        rows = Rows(v1.Point).numbers_by_name("variables", variables)
        return cls(_known(step=step).message("point", rows))

    @classmethod
    def states(cls, states: ArrayLike, **known: Unpack[KnownColumns]) -> Self:
        """The names or the numbers of states that are known for sure."""
        rows = Rows(v1.Belief).texts("state", states)
        if not rows.filled().all():
            raise InvalidArgumentError(f"states[{rows.filled().argmin()}]: is missing")
        return cls(_known(rows, **known))


def _known(rows: Rows | None = None, /, **known: ArrayLike) -> Rows:
    rows = rows or Rows(v1.Belief)
    for name, column in known.items():
        if name not in KnownColumns.__annotations__:
            raise TypeError(f"unexpected keyword argument '{name}'")
        add = {"failed": rows.flags, "ordered": rows.texts}.get(name, rows.whole)
        add(name, column)
    return rows


def belief_of(belief: BeliefLike, step: int | None = None) -> v1.Belief:
    made = v1.Belief()
    if isinstance(belief, v1.Belief | v1.UpdatedBelief):
        made.CopyFrom(belief if isinstance(belief, v1.Belief) else belief.belief)
    elif isinstance(belief, str | int | np.integer):
        made.state = str(belief)
    elif belief is not None:
        raise InvalidArgumentError("make a belief with fettle.normals, chances, point or mixture")
    if step is not None:
        made.step = step
    return made


def belief_rows(beliefs: Beliefs | Sequence[v1.Belief] | None) -> Rows:
    if beliefs is None:
        return Rows(v1.Belief)
    return beliefs._rows if isinstance(beliefs, Beliefs) else Rows.of(v1.Belief, beliefs)


def set_seen(message: v1.StepReport | v1.Reading, reading: float | str | None) -> None:
    if isinstance(reading, str):
        message.result = reading
    elif reading is not None:
        message.reading = reading


def step_report(
    action: str,
    inspection: str,
    reading: float | str | None,
    failed: bool,
    observed: Mapping[str, str] | None,
) -> v1.StepReport:
    report = v1.StepReport(action=action, inspection=inspection, failed=failed, observed=observed)
    set_seen(report, reading)
    return report


def step_report_rows(
    action: ArrayLike,
    inspection: ArrayLike,
    reading: ArrayLike,
    failed: ArrayLike,
    observed: Mapping[str, ArrayLike] | None,
) -> Rows:
    rows = Rows(v1.StepReport).texts("action", action).texts("inspection", inspection).seen(reading)
    return rows.flags("failed", failed).texts_by_name("observed", observed or {})
