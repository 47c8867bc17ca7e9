"""Batches and forecasts: sequences of messages that also give their fields as arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, Generic, overload

import numpy as np
from numpy.typing import NDArray

from fettle import v1
from fettle._arrays import Flags, Numbers, Whole
from fettle._errors import FettleError, error_for
from fettle._replies import Item, Replies

Texts = NDArray[np.str_]


class _Batch(Sequence[Item], Generic[Item]):
    def __init__(self, items: Iterable[Item]) -> None:
        self._rows = items if isinstance(items, Replies) else list(items)

    @cached_property
    def _items(self) -> list[Item]:
        return list(self._rows)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        return self._items[index]

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)

    def __len__(self) -> int:
        return self._rows.count if isinstance(self._rows, Replies) else len(self._rows)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} rows>"

    def _column(self, field: str) -> Sequence[Any]:
        column = self._rows.column(field) if isinstance(self._rows, Replies) else None
        return list(map(attrgetter(field), self)) if column is None else column

    def _numbers(self, field: str) -> Numbers:
        return np.array(self._column(field), np.float64)

    def _flags(self, field: str) -> Flags:
        return np.array(self._column(field), np.bool_)

    def _texts(self, field: str) -> Texts:
        return np.array(self._column(field), np.str_)

    def _by_name(self, field: str, missing: float = np.nan) -> dict[str, Numbers]:
        if isinstance(self._rows, Replies) and (whole := self._rows.by_name(field)) is not None:
            return whole
        maps: Callable[[Item], Mapping[str, float]] = attrgetter(field)
        columns: dict[str, list[float]] = {}
        for row, values in enumerate(map(maps, self)):
            for name in values:
                if name not in columns:
                    columns[name] = [missing] * len(self)
                columns[name][row] = values[name]
        return {name: np.array(columns[name]) for name in sorted(columns)}


class _Summaries(_Batch[Item]):
    @cached_property
    def mean(self) -> dict[str, Numbers]:
        return self._by_name("mean")

    @cached_property
    def sd(self) -> dict[str, Numbers]:
        return self._by_name("sd")

    @cached_property
    def chances(self) -> dict[str, Numbers]:
        return self._by_name("chances", 0)

    @cached_property
    def surprise(self) -> Flags:
        return self._flags("surprise")

    @cached_property
    def beliefs(self) -> list[v1.Belief]:
        """Whole, for the next update or query."""
        return list(map(attrgetter("belief"), self))


class Updates(_Summaries[v1.UpdatedBelief]):
    """The beliefs after a step."""


class Answers(_Batch[v1.Answer]):
    """What a policy advises. A number that a row lacks is NaN."""

    @cached_property
    def action(self) -> Texts:
        return self._texts("action")

    @cached_property
    def inspection(self) -> Texts:
        return self._texts("inspection")

    @cached_property
    def control(self) -> dict[str, Numbers]:
        return self._by_name("control")

    @cached_property
    def value(self) -> Numbers:
        values = self._numbers("value")
        unanswered = [row for row in np.flatnonzero(values == 0).tolist() if not self[row].policy]
        values[unanswered] = np.nan
        return values

    @cached_property
    def value_checked(self) -> Flags:
        return self._flags("value_checked")

    @cached_property
    def lower(self) -> Numbers:
        return self._optional("lower")

    @cached_property
    def upper(self) -> Numbers:
        return self._optional("upper")

    @cached_property
    def failure_chance(self) -> Numbers:
        """In the next step, where the model has a cap on it."""
        return self._optional("failure_chance")

    @cached_property
    def over_cap(self) -> Flags:
        return self._flags("over_cap")

    @cached_property
    def update(self) -> Updates:
        """The beliefs that were answered, if the queries had reports."""
        return Updates(map(attrgetter("update"), self))

    def _optional(self, field: str) -> Numbers:
        return np.array([getattr(each, field) if each.HasField(field) else np.nan for each in self])


class Recorded(_Summaries[v1.Event]):
    """What became of each event. One that was refused is an empty message."""

    def __init__(self, outcomes: Sequence[v1.BatchRecordEventsResponse.Outcome]) -> None:
        super().__init__(map(attrgetter("event"), outcomes))
        self.refused: dict[int, FettleError] = {
            row: error_for(outcome.refusal.code, outcome.refusal.message)
            for row, outcome in enumerate(outcomes)
            if outcome.HasField("refusal")
        }
        """Why, by row."""

    @cached_property
    def repeated(self) -> Flags:
        return self._flags("repeated")

    @cached_property
    def recommendation(self) -> Answers:
        return Answers(map(attrgetter("recommendation"), self))


class Forecast(_Batch[v1.Forecast.Row]):
    """The start, and then each step. A figure that the model lacks is NaN.

    `remaining_life` and the other times are medians, and None where that is not reached.
    """

    def __init__(self, message: v1.Forecast) -> None:
        super().__init__(message.rows)
        self.message = message
        """All of it, with the errors and the quantiles of each time."""
        self.levels: Numbers = np.array(message.levels)
        self.warnings = list(message.warnings)
        self.remaining_life = _median(message.remaining_life)
        self.next_failure = _median(message.next_failure)
        self.next_inspection = _median(message.next_inspection)
        self.next_action = _median(message.next_action)

    @cached_property
    def step(self) -> Whole:
        return self._numbers("at.step").astype(np.int64)

    @cached_property
    def time(self) -> NDArray[np.datetime64]:
        """In UTC, and NaT if the start has no date."""
        seconds = [row.at.time.seconds if row.at.HasField("time") else "NaT" for row in self]
        return np.array(seconds, dtype="datetime64[s]")

    @cached_property
    def mean(self) -> dict[str, Numbers]:
        return {
            name: np.array([row.variables[name].mean.mean for row in self])
            for name in self._variables
        }

    @cached_property
    def quantiles(self) -> dict[str, Numbers]:
        """For each variable, a row for each step and a column for each of `levels`."""
        return {
            name: np.array([list(row.variables[name].quantiles) for row in self])
            for name in self._variables
        }

    @cached_property
    def chances(self) -> dict[str, Numbers]:
        return {
            name: np.array([row.chances[name].mean if name in row.chances else 0.0 for row in self])
            for name in self.message.names
            if not self._variables
        }

    @cached_property
    def failed_by(self) -> Numbers:
        """The chance of having failed at least once."""
        return np.array(
            [row.failed_by.mean if row.HasField("failed_by") else np.nan for row in self]
        )

    @cached_property
    def spend(self) -> Numbers:
        """In each step, not discounted."""
        return self._numbers("spend.total.mean")

    @property
    def _variables(self) -> Sequence[str]:
        return self.message.names if self[0].variables else ()


def _median(timing: v1.Forecast.Timing) -> v1.Forecast.Moment | None:
    return timing.median if timing.HasField("median") else None


class RefusedEventsError(FettleError):
    """Some events of a batch were refused. All the others are in their logs."""

    def __init__(self, recorded: Recorded) -> None:
        row, first = next(iter(recorded.refused.items()))
        super().__init__(
            f"{len(recorded.refused)} of {len(recorded)} events were refused; row {row}: {first}"
        )
        self.code = first.code
        self.recorded = recorded
