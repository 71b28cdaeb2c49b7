"""Finished folds on disk, as lines of JSON, so that an interrupted run can go on."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from evidframe.errors import DataError
from evidframe.io.output import PathLike, check_output

_HEADER = b'{"evidframe": "checkpoint", "version": 1}\n'


class Checkpoint:
    """An append-only record of the numbers of each fold, under a key for the data and settings."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path)
        self._folds: dict[str, dict[int, list[float]]] = defaultdict(dict)
        check_output(path)
        try:
            with self._path.open("a+b") as file:
                file.seek(0)
                header = file.readline(len(_HEADER))
                if not header:
                    file.write(_HEADER)
                elif header != _HEADER:
                    raise DataError(
                        f"{path} is not an evidframe checkpoint, and was left as it is. "
                        "Name a new file, or the one from the run that you want to resume."
                    )
                else:
                    for line in file:
                        self._load(line)
        except OSError as error:
            raise DataError(f"Cannot keep a checkpoint in {path}: {error.strerror}.") from error

    def _load(self, line: bytes) -> None:
        try:
            entry = json.loads(line)
            folds = {int(fold): list(map(float, row)) for fold, row in entry["folds"].items()}
            self._folds[entry["key"]].update(folds)
        except (ValueError, TypeError, KeyError, AttributeError):
            return  # cut short by an interruption, so those folds are run again

    def recall(self, key: str) -> Mapping[int, list[float]]:
        """The folds that earlier runs finished under this key."""
        return self._folds.get(key, {})

    def record(self, key: str, folds: Mapping[int, list[float]]) -> None:
        """Add finished folds. The line break comes first, to end any line that was cut short."""
        with self._path.open("ab", buffering=0) as file:
            file.write(b"\n" + json.dumps({"key": key, "folds": folds}).encode())
