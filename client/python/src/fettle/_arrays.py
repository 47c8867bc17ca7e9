"""From what users hold (lists, NumPy arrays, pandas columns) to arrays of one known type."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from fettle._errors import InvalidArgumentError

Bytes = NDArray[np.uint8]
Column = NDArray[Any]
Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]
Whole = NDArray[np.int64]

Time = datetime | np.datetime64

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def as_numbers(values: ArrayLike) -> Numbers:
    """A masked value, like None, becomes NaN."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    return np.asarray(values, dtype=np.float64)


def as_whole(name: str, values: ArrayLike) -> Whole:
    numbers = as_numbers(values)
    if not np.all((numbers == np.rint(numbers)) & (np.abs(numbers) < 2**31)):
        raise InvalidArgumentError(f"{name}: must hold whole numbers below 2^31")
    return numbers.astype(np.int64)


def as_flags(name: str, values: ArrayLike) -> Flags:
    # NumPy would take NaN, and the text "False", for true.
    array = np.asarray(values)
    if array.dtype.kind in "US" or not np.all((array == 0) | (array == 1)):
        raise InvalidArgumentError(f"{name}: must hold only True and False")
    return array.astype(np.bool_)


def as_texts(values: ArrayLike) -> NDArray[np.bytes_]:
    """In UTF-8. None and NaN become empty, and a whole number loses its ".0"."""
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.dtype.kind in "Of":
        texts = [item if type(item) is str else as_text(item) for item in array.ravel().tolist()]
        array = np.array(texts, dtype=np.str_).reshape(array.shape)
    if array.dtype.kind != "U":
        return array.astype(np.bytes_)
    codes = np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("=")).view(np.uint32)
    if codes.size == 0 or codes.max() > 127:
        return np.char.encode(array, "utf-8").astype(np.bytes_)
    return codes.astype(np.uint8).view(f"S{array.itemsize // 4}").reshape(array.shape)


def as_text(item: object) -> str:
    if isinstance(item, float | np.floating):
        return "" if np.isnan(item) else repr(float(item)).removesuffix(".0")
    if isinstance(item, bytes):
        return item.decode()
    return "" if item is None or str(item) == "<NA>" else str(item)


def as_times(name: str, values: ArrayLike | Time) -> tuple[Whole, Whole]:
    """Seconds and nanoseconds since 1970. A `datetime64` is in UTC."""
    times: Column = np.asarray(values)
    if times.dtype.kind == "O":
        micros = [_microseconds(name, time) for time in times.ravel()]
        times = np.array(micros, dtype=np.int64).reshape(times.shape).view("datetime64[us]")
    if times.dtype.kind != "M" or np.isnat(times).any():
        raise InvalidArgumentError(f"{name}: must hold a datetime or a datetime64 in each place")
    seconds = times.astype("datetime64[s]")
    return seconds.astype(np.int64), (times - seconds).astype("timedelta64[ns]").astype(np.int64)


def _microseconds(name: str, time: object) -> int:
    if not isinstance(time, datetime) or time.utcoffset() is None:
        raise InvalidArgumentError(f"{name}: needs a datetime with a time zone, not {time!r}")
    return (time - _EPOCH) // timedelta(microseconds=1)


def as_timestamp(name: str, time: Time | None) -> dict[str, int] | None:
    if time is None:
        return None
    seconds, nanos = as_times(name, time)
    return {"seconds": int(seconds), "nanos": int(nanos)}


def varints(values: ArrayLike, width: int) -> Bytes:
    """Each in `width` bytes, along a new last axis. Protobuf reads such padded numbers."""
    unsigned = np.asarray(values, dtype=np.int64).astype(np.uint64)
    digits = np.empty((*unsigned.shape, width), dtype=np.uint8)
    for place in range(width):
        digits[..., place] = unsigned >> np.uint64(7 * place)
    digits[..., :-1] |= np.uint8(0x80)
    digits[..., -1] &= np.uint8(0x7F)
    return digits


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def tag(number: int, wire_type: int) -> bytes:
    return varint(number << 3 | wire_type)


def fill(message: Message, **columns: ArrayLike) -> None:
    """Appends arrays to a message's repeated fields of numbers, at the speed of a copy."""
    for name, values in columns.items():
        field = message.DESCRIPTOR.fields_by_name.get(name)
        if field is None or not hasattr(getattr(message, name), "extend"):
            raise InvalidArgumentError(f"{message.DESCRIPTOR.name} has no list called '{name}'")
        if field.type == FieldDescriptor.TYPE_DOUBLE:
            packed = as_numbers(values).astype("<f8", copy=False).tobytes()
        elif field.type == FieldDescriptor.TYPE_INT32:
            packed = varints(as_whole(name, values) & 0xFFFF_FFFF, 5).tobytes()
        else:
            raise InvalidArgumentError(f"{name}: is not a list of numbers")
        message.MergeFromString(tag(field.number, 2) + varint(len(packed)) + packed)
