"""The replies to a batch as they came, of which only what is asked for is decoded."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from google.protobuf.message import Message

from fettle._arrays import Numbers
from fettle._errors import FettleError, error_for
from fettle._rows import Rows
from fettle._transport import Transport

Item = TypeVar("Item")


def send_batches(transport: Transport, request: Message, field: str, rows: Rows) -> Iterator[bytes]:
    for first, payload in rows.batches(request, field):
        try:
            yield transport.send(type(request), payload)
        except FettleError as error:
            if first == 0:
                raise
            raise error_for(error.code, f"counting from row {first}: {error}") from None


class Replies(Generic[Item]):
    """`reply` is their type, whose one field is the rows, and `view` its twin in _columns.proto."""

    def __init__(
        self, payloads: Iterator[bytes], rows: Rows, reply: type[Message], view: type[Message]
    ) -> None:
        self._payloads = list(payloads)
        self._reply = reply
        self._view = view
        self.count = 1 if rows.count is None else rows.count

    def __iter__(self) -> Iterator[Item]:
        for payload in self._payloads:
            yield from getattr(
                self._reply.FromString(payload), self._reply.DESCRIPTOR.fields[0].name
            )

    def column(self, field: str) -> Sequence[Any] | None:
        """None unless every row has it. Protobuf leaves out zeros and empty texts."""
        values = getattr(self._columns, field, ())
        return values[:] if len(values) == self.count else None

    def by_name(self, field: str) -> dict[str, Numbers] | None:
        """None unless every row has the same names."""
        entries = getattr(self._columns, field)
        keys, values = entries.key[:], np.array(entries.value[:])
        names = sorted(set(keys))
        if not len(keys) == len(values) == self.count * len(names):
            return None
        places = np.fromiter(map({name: at for at, name in enumerate(names)}.get, keys), np.int64)
        columns = values[np.argsort(places, kind="stable")].reshape(len(names), self.count)
        return dict(zip(names, columns, strict=True))

    @cached_property
    def _columns(self) -> object:
        view = self._view()
        for payload in self._payloads:
            view.MergeFromString(payload)
        return getattr(view, "rows")  # noqa: B009
