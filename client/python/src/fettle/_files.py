"""Files on the way to the daemon, and exports on the way back."""

import contextlib
import itertools
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from fettle import v1
from fettle._connection import FilePath
from fettle._errors import InvalidArgumentError

Upload = TypeVar("Upload", v1.UploadModelRequest, v1.UploadRecordsRequest)

PIECE_BYTES = 1 << 20
_MAX_FILE_BYTES = 256_000_000  # The daemon takes no more, and a device or a pipe may never end.


@dataclass(frozen=True)
class Export:
    """A model or a policy as files."""

    files: Mapping[str, bytes]
    warnings: list[str]
    """What the format could not hold."""

    def write(self, folder: FilePath = ".", *, replace: bool = False) -> list[Path]:
        """Writes nothing if any of the files exists, unless `replace` is set."""
        files = {Path(folder, Path(name).name): self.files[name] for name in self.files}
        for main in list(files)[:1]:
            # A file left by an older model, or the user's own, would change the new one.
            is_model = main.suffix.lower() in (".tra", ".drn", ".txt")
            for stray in set(_siblings(main) if is_model else ()) - files.keys():
                raise FileExistsError(f"{stray} would be read as a part of {main}")
        write_whole(files, replace)
        return list(files)


def write_whole(files: Mapping[Path, bytes], replace: bool) -> None:
    """No file takes its name before all are written."""
    for path in files:
        if path.exists() and not replace:
            raise FileExistsError(f"{path} exists already")
    drafts: dict[Path, Path] = {}
    with contextlib.ExitStack() as clean_up:
        for path, content in files.items():
            # A link stays a link, and a device or a pipe is written to, never replaced.
            exists = replace and path.exists()
            if exists and not path.is_file():
                path.write_bytes(content)
                continue
            target = path.resolve() if path.is_symlink() else path
            draft = target.with_name(f".fettle-{uuid.uuid4().hex}")
            with draft.open("xb") as file:
                clean_up.callback(draft.unlink, missing_ok=True)
                if exists:
                    shutil.copymode(path, draft)
                file.write(content)
            drafts[draft] = target
        for draft, path in drafts.items():
            draft.replace(path)


def cut_into_pieces(files: Mapping[str, bytes], first: Upload) -> Iterator[Upload]:
    """What `first` holds goes with the first piece."""
    message = type(first)(total_bytes=sum(map(len, files.values())))
    message.MergeFrom(first)
    for name, content in files.items():
        for start in range(0, len(content) or 1, PIECE_BYTES):
            message.piece.name = name
            message.piece.content = content[start : start + PIECE_BYTES]
            yield message
            message = type(first)()


def join_pieces(pieces: Iterable[v1.ExportPiece]) -> Export:
    parts: dict[str, list[bytes]] = {}
    warnings: list[str] = []
    for message in pieces:
        parts.setdefault(message.piece.name, []).append(message.piece.content)
        warnings += message.warnings
    return Export({name: b"".join(content) for name, content in parts.items()}, warnings)


def read_model_files(path: Path) -> dict[str, bytes]:
    return {file.name: read_file(file) for file in (path, *_siblings(path))}


def read_file(path: Path) -> bytes:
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
