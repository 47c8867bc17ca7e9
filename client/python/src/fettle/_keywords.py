"""Keywords that several calls share. Each is the field of that name in the API's messages."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, TypedDict

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from fettle import v1
from fettle._arrays import as_text
from fettle._errors import InvalidArgumentError

Span = int | timedelta
"""A number of steps, or a length of time."""


class ReadOptions(TypedDict, total=False):
    """How a table is written, where the file leaves a doubt."""

    separator: str
    decimal: str
    date_order: str
    header_line: int


class Columns(ReadOptions, total=False):
    """The headers of histories' columns. One that is left out is found by the usual names."""

    unit: str
    time: str
    value: str
    renewal: str
    renewal_reading: str


class Limits(TypedDict, total=False):
    time_limit: float
    memory_limit: float
    threads: int


class FitOptions(Columns, Limits, total=False):
    form: str
    gauge_sd: float
    start: float
    limit: float | str
    step: float | str | timedelta
    time_unit: str
    value_unit: str
    clock: str
    ratings: Sequence[str]
    inspection_cost: float
    renewal_cost: float
    failure_cost: float
    discount: float
    hidden_failure: bool
    confidence: float
    as_estimated: bool
    name: str


class Members(TypedDict, total=False):
    labels: Mapping[str, str]
    label_columns: Sequence[str]
    start_column: str
    start: float | str


class ImportOptions(Columns, Members, total=False):
    inspection: str
    renewal_action: str
    inspection_column: str
    action_column: str
    failed_column: str
    sd_column: str
    step: float
    preview: bool


class FleetOptions(ReadOptions, Members, Limits, total=False):
    method: str
    gap: float
    seed: int
    property: str
    optimistic: bool


class OwnRule(TypedDict, total=False):
    """Act at an `age`, or when an inspection made `every` so often shows the `threshold`."""

    age: Span
    every: Span
    first: Span
    threshold: float | str
    inspection: str
    action: str


def share_out(keywords: Mapping[str, Any], allowed: type, *messages: Message) -> None:
    """Sets each keyword in the first of the messages that has its field."""
    _check(keywords, allowed)
    for name, value in keywords.items():
        message = next(each for each in messages if name in each.DESCRIPTOR.fields_by_name)
        field = message.DESCRIPTOR.fields_by_name[name]
        if isinstance(value, timedelta):
            value = f"{as_text(value.total_seconds())}s"
        if field.type == FieldDescriptor.TYPE_STRING:
            listed = hasattr(getattr(message, name), "extend")
            value = as_list(value) if listed else as_text(value)
        message.MergeFrom(type(message)(**{name: value}))


def as_list(names: str | Sequence[str]) -> list[str]:
    """Protobuf would take one name for a list of letters."""
    return [names] if isinstance(names, str) else [as_text(name) for name in names]


def set_span(message: v1.MaintenanceRule.Span | v1.ForecastOptions, span: Span | None) -> None:
    if isinstance(span, timedelta):
        message.duration.FromTimedelta(span)
    elif span is not None:
        if span < 1:
            raise InvalidArgumentError(f"a span must be at least 1 step, not {span}")
        message.steps = span


def rule_of(keywords: OwnRule) -> v1.MaintenanceRule | None:
    _check(keywords, OwnRule)
    rule = v1.MaintenanceRule(inspection=keywords.get("inspection"), action=keywords.get("action"))
    set_span(rule.age, keywords.get("age"))
    set_span(rule.period, keywords.get("every"))
    set_span(rule.first_inspection, keywords.get("first"))
    if threshold := as_text(keywords.get("threshold")):
        rule.result = threshold
    return rule if rule.ByteSize() else None


def _check(keywords: Mapping[str, object], allowed: type) -> None:
    for name in keywords.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{name}'")
