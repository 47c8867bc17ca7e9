"""A model's files on the way to the daemon, and exports on the way back."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from fettle import v1
from fettle._connection import FilePath
from fettle._errors import InvalidArgumentError

_MAX_FILE_BYTES = 256_000_000  # The daemon takes no more, and a device or a pipe may never end.


@dataclass(frozen=True)
class Export:
    """A model or a policy as files."""

    files: Mapping[str, bytes]
    warnings: list[str]
    """What the format could not hold."""

    def write(self, folder: FilePath = ".", *, replace: bool = False) -> list[Path]:
        """Writes nothing if any of the files exists, unless `replace` is set."""
        paths = [Path(folder, Path(name).name) for name in self.files]
        for path in paths:
            if path.exists() and not replace:
                raise FileExistsError(f"{path} exists already")
        for path, content in zip(paths, self.files.values(), strict=True):
            path.write_bytes(content)
        return paths


def join_pieces(pieces: Iterable[v1.ExportPiece]) -> Export:
    parts: dict[str, list[bytes]] = {}
    warnings: list[str] = []
    for message in pieces:
        parts.setdefault(message.piece.name, []).append(message.piece.content)
        warnings += message.warnings
    return Export({name: b"".join(content) for name, content in parts.items()}, warnings)


def read_model_files(path: Path) -> dict[str, bytes]:
    return {file.name: _read(file) for file in (path, *_siblings(path))}


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise InvalidArgumentError(f"{path} is past the limit of {_MAX_FILE_BYTES // 10**6} MB")
    return content


def _siblings(path: Path) -> Iterator[Path]:
    def beside(*endings: str) -> list[Path]:
        return [file for end in endings if (file := path.with_name(path.stem + end)).exists()]

    yield from beside(".pctl", ".props")[:1]
    if path.suffix.lower() != ".tra":
        return
    yield from beside(".lab")
    if rewards := beside(".srew", ".trew"):
        yield from rewards
        return
    # PRISM numbers the files of several reward structures from 1. A numbered .tra has its own.
    for number in itertools.count(1):
        rewards = beside(f"{number}.srew", f"{number}.trew")
        if not rewards or beside(f"{number}.tra"):
            return
        yield from rewards
