"""Write files whole or not at all."""

import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterable
from pathlib import Path

from evidframe.errors import DataError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a path that cannot take a result, so that long work need not be done first.

    Raises:
        DataError: The path is a folder, is read-only, is one of `inputs` by any name, or lies in
            a folder that does not exist or cannot be written.
    """
    path = Path(path)
    try:
        if path.is_dir():
            raise DataError(f"{path} is a folder. Give the name of a file to write.")
        if not path.parent.is_dir():
            raise DataError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and any(Path(given).exists() and path.samefile(given) for given in inputs):
            raise DataError(f"{path} is an input and would be lost. Write to another file.")
        if path.exists() and _is_read_only(path):
            raise DataError(f"{path} is read-only. Make it writable, or write to another file.")
        if path.is_file() or not path.exists():
            # Only trying tells whether the folder takes the draft that will replace the file.
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def write_atomically(
    path: PathLike,
    content: str | bytes | Iterable[str | bytes],
    *,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write a file whole, or leave whatever was there untouched.

    Args:
        path: The file to write. A symbolic link is followed.
        content: Text, written as UTF-8, or bytes, or pieces of either to be streamed.
        inputs: Files that must not be overwritten.

    Raises:
        DataError: `check_output` refuses the path, writing fails, or the text is not valid Unicode.
    """
    check_output(path, inputs=inputs)
    pieces = [content] if isinstance(content, str | bytes) else content
    encoded = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
    path = Path(path)
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as stream:
                stream.writelines(encoded)
        else:
            _replace(path.resolve(), encoded)
    except OSError as error:
        raise _unwritable(path, error) from error
    except UnicodeEncodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise DataError(
            f"Cannot write {path}: the text {near!r} is not valid Unicode, because it holds half "
            "of a surrogate pair. Correct that label or name; it was probably read with the wrong "
            "encoding."
        ) from error


def _is_read_only(path: Path) -> bool:
    # The administrator may write any file, but one that nobody is meant to write stays protected.
    anyone = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return not (os.access(path, os.W_OK) and path.stat().st_mode & anyone)


def _replace(path: Path, pieces: Iterable[bytes]) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _unwritable(path: Path, error: OSError) -> DataError:
    return DataError(f"Cannot write {path}: {error.strerror or error}.")
