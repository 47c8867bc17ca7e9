"""Encodes many messages of one type at once, a column at a time, with no Python for each row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from fettle import _arrays
from fettle._arrays import Bytes, Flags, Time, Whole
from fettle._errors import InvalidArgumentError

_VARINT, _FIXED64, _DELIMITED = 0, 1, 2

_MAX_BATCH_ROWS = 10_000
_MAX_BATCH_BYTES = 16_000_000


@dataclass(frozen=True)
class _Varying:
    """Each row has the first `sizes` of its `data`. Either may be one that stands for all."""

    data: Bytes
    sizes: Whole | int


_Piece = bytes | _Varying
"""What is the same in all rows stays out of NumPy, whose every call takes a microsecond or more."""


class Rows:
    """Messages under construction. A column has a value for each row, or one for all of them."""

    def __init__(self, message: type[Message] | Descriptor) -> None:
        self._type = message.DESCRIPTOR if isinstance(message, type) else message
        self._pieces: list[_Piece] = []
        self.count: int | None = None
        """None while every column is a single value."""

    @classmethod
    def of(cls, kind: type[Message], messages: Sequence[Message]) -> Self:
        if not all(isinstance(message, kind) for message in messages):
            raise InvalidArgumentError(f"expected a {kind.__name__} in each place")
        encoded = [message.SerializeToString() for message in messages]
        rows = cls(kind)
        rows.count = len(encoded)
        sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        rows._pieces.append(_Varying(_bytes_of(np.array(encoded, dtype=np.bytes_)), sizes))
        return rows

    def numbers(self, name: str, values: ArrayLike, *, nan_is_missing: bool = False) -> Self:
        numbers = self._column(name, _arrays.as_numbers(values))
        present = ~np.isnan(numbers) if nan_is_missing else True
        return self._add(name, _FIXED64, [_piece(_bytes_of(numbers.astype("<f8")))], present)

    def whole(self, name: str, values: ArrayLike) -> Self:
        return self._varints(name, _arrays.as_whole(name, values) & 0xFFFF_FFFF, 5)

    def flags(self, name: str, values: ArrayLike) -> Self:
        """A false one is left out."""
        if values is False:
            return self
        flags = self._column(name, _arrays.as_flags(name, values))
        return self._add(name, _VARINT, [b"\x01"], flags)

    def texts(self, name: str, values: ArrayLike, prefix: str = "") -> Self:
        """An empty one is left out. `prefix` goes before each that does not start with it."""
        if type(values) is str and not prefix:
            return self._delimited(name, [values.encode()], values != "")
        texts = self._column(name, _arrays.as_texts(values))
        data = _bytes_of(texts)
        sizes = ((data != 0) * np.arange(1, data.shape[1] + 1, dtype=np.int32)).max(axis=1)
        pieces: list[_Piece] = [_Varying(data, sizes)]
        if prefix:
            lacks = texts.astype(f"S{len(prefix)}") != prefix.encode()
            pieces.insert(0, _Varying(_varying(prefix.encode()).data, lacks * len(prefix)))
        return self._delimited(name, pieces, sizes > 0)

    def times(self, name: str, values: ArrayLike | Time) -> Self:
        seconds, nanos = _arrays.as_times(name, values)
        time = self.inner(name)._varints("seconds", seconds, 10)._varints("nanos", nanos, 5)
        return self.message(name, time)

    def inner(self, name: str) -> "Rows":
        """Empty rows of a field's type."""
        return Rows(cast(Descriptor, self._type.fields_by_name[name].message_type))

    def message(self, name: str, rows: "Rows", present: Flags | bool = True) -> Self:
        if rows.count is not None:
            self._agree(name, rows.count)
        return self._delimited(name, rows._pieces, present)

    def numbers_by_name(self, name: str, columns: Mapping[str, ArrayLike]) -> Self:
        for key, values in columns.items():
            self.message(name, self.inner(name).texts("key", key).numbers("value", values))
        return self

    def texts_by_name(self, name: str, columns: Mapping[str, ArrayLike]) -> Self:
        """An empty value is left out, with its key."""
        for key, values in columns.items():
            entry = self.inner(name).texts("value", values)
            present = entry.filled()
            self.message(name, entry.texts("key", key), present)
        return self

    def seen(self, reading: ArrayLike) -> Self:
        """Sets `reading` from numbers, or `result` from text."""
        if np.asarray(reading).dtype.kind in "fiu":
            return self.numbers("reading", reading, nan_is_missing=True)
        return self.texts("result", reading)

    def filled(self) -> Flags:
        """Which rows have any field."""
        return np.atleast_1d(np.greater(_total(self._pieces), 0))

    def batches(self, request: Message, name: str) -> Iterator[tuple[int, bytes]]:
        """Encoded copies of `request` that share out these rows, each after its first's number."""
        count = 1 if self.count is None else self.count
        pieces = Rows(type(request)).message(name, self)._pieces
        ends = np.cumsum(np.broadcast_to(_total(pieces), count))
        first = 0
        while first < count:
            room = _MAX_BATCH_BYTES + (ends[first - 1] if first else 0)
            last = min(max(int(np.searchsorted(ends, room)), first + 1), first + _MAX_BATCH_ROWS)
            yield first, request.SerializeToString() + _join(pieces, first, last)
            first = last

    def _column(self, name: str, values: _arrays.Column) -> _arrays.Column:
        if values.ndim > 1:
            raise InvalidArgumentError(f"{name}: must have one dimension, not {values.shape}")
        if values.ndim == 1:
            self._agree(name, len(values))
        return values.reshape(-1)

    def _agree(self, name: str, count: int) -> None:
        if self.count not in (None, count):
            raise InvalidArgumentError(f"{name}: has {count} rows, and others have {self.count}")
        self.count = count

    def _varints(self, name: str, values: Whole, width: int) -> Self:
        digits = _arrays.varints(self._column(name, np.asarray(values)), width)
        return self._add(name, _VARINT, [_piece(digits)], True)

    def _delimited(self, name: str, pieces: list[_Piece], present: Flags | bool) -> Self:
        sizes = _total(pieces)
        if isinstance(sizes, int):
            length: _Piece = _arrays.varint(sizes)
        else:
            length = _piece(_arrays.varints(sizes, len(_arrays.varint(int(sizes.max(initial=0))))))
        return self._add(name, _DELIMITED, [length, *pieces], present)

    def _add(self, name: str, wire_type: int, pieces: list[_Piece], present: Flags | bool) -> Self:
        pieces = [_arrays.tag(self._type.fields_by_name[name].number, wire_type), *pieces]
        if isinstance(present, bool):
            pieces = pieces if present else []
        elif not present.all():
            varying = map(_varying, pieces if present.any() else [])
            pieces = [_Varying(piece.data, piece.sizes * present) for piece in varying]
        for piece in pieces:
            last = self._pieces[-1] if self._pieces else None
            if isinstance(last, bytes) and isinstance(piece, bytes):
                self._pieces[-1] = last + piece
            else:
                self._pieces.append(piece)
        return self


def _piece(data: Bytes) -> _Piece:
    """From rows that are all full."""
    return data.tobytes() if len(data) == 1 else _Varying(data, data.shape[1])


def _varying(piece: _Piece) -> _Varying:
    if isinstance(piece, bytes):
        return _Varying(np.frombuffer(piece, dtype=np.uint8)[None], len(piece))
    return piece


def _bytes_of(column: _arrays.Column) -> Bytes:
    return np.ascontiguousarray(column).view(np.uint8).reshape(len(column), column.itemsize)


def _total(pieces: list[_Piece]) -> Whole | int:
    total: Whole | int = 0
    for piece in pieces:
        total = total + (len(piece) if isinstance(piece, bytes) else piece.sizes)
    return total


def _join(pieces: list[_Piece], first: int, last: int) -> bytes:
    def part(column: _arrays.Column) -> _arrays.Column:
        return column if len(column) == 1 else column[first:last]

    columns = list(map(_varying, pieces))
    data = np.empty((last - first, sum(piece.data.shape[1] for piece in columns)), dtype=np.uint8)
    kept = None
    start = 0
    for piece in columns:
        width = piece.data.shape[1]
        data[:, start : start + width] = part(piece.data)
        if not isinstance(piece.sizes, int) and (sizes := part(piece.sizes)).min() < width:
            kept = np.ones(data.shape, dtype=np.bool_) if kept is None else kept
            kept[:, start : start + width] = np.arange(width) < sizes[:, None]
        start += width
    return (data if kept is None else data[kept]).tobytes()
