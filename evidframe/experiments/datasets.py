"""Data sets by name, by path or from arrays."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import ArrayLike
from sklearn import datasets as sklearn_datasets
from sklearn.externals._arff import ArffException  # `fetch_openml` lets it escape

from evidframe.arrays import BoolArray
from evidframe.errors import DataError, SettingError, nearest
from evidframe.io import Dataset, read_dataset
from evidframe.io.output import PathLike
from evidframe.roles.features import Cells

DataSource = Dataset | PathLike
"""A data set, a file, the name of a bundled data set, or `openml:NAME`."""

DataSources = (
    DataSource | Iterable[DataSource] | Mapping[str, DataSource | tuple[ArrayLike, ArrayLike]]
)
"""One source or several. A mapping names them, and also takes `(features, labels)` pairs."""

BUNDLED = {
    "iris": sklearn_datasets.load_iris,
    "wine": sklearn_datasets.load_wine,
    "wdbc": sklearn_datasets.load_breast_cancer,
    "digits": sklearn_datasets.load_digits,
}
_OPENML = "openml:"


def load_datasets(
    sources: DataSources,
    *,
    target: str | int | None = None,
    sheet: str | Sequence[str] | None = None,
    ignore: Iterable[str | int] = (),
    keep: Iterable[str | int] = (),
    encoding: str | None = None,
) -> list[Dataset]:
    """Load data sets and give each a name of its own.

    Args:
        sources: Files, `iris`, `wine`, `wdbc`, `digits`, or `openml:` and a name or an id.
        target: The class column of each file.
        sheet: The sheet of each workbook, or several to join.
        ignore: Columns of each file to leave out.
        keep: Columns of each file that are features although they look like ids or dates.
        encoding: The encoding of each text file. By default it is detected.

    Examples:
        >>> [(dataset.name, dataset.features.shape) for dataset in load_datasets(["iris", "wine"])]
        [('iris', (150, 4)), ('wine', (178, 13))]
    """
    if isinstance(sources, Dataset | str | os.PathLike):
        sources = [sources]
    given = list(sources.values() if isinstance(sources, Mapping) else sources)
    if not given:
        raise SettingError(f"There is no data set. Give a file, or one of: {', '.join(BUNDLED)}.")
    if (target is not None or sheet or ignore or keep) and not any(map(_is_file, given)):
        raise SettingError(
            "A target, a sheet and chosen columns apply to files only, but no file is given."
        )

    def load(source: DataSource | tuple[ArrayLike, ArrayLike]) -> Dataset:
        if isinstance(source, Dataset):
            return source
        if isinstance(source, tuple) and len(source) == 2:
            return _from_arrays(*source)
        if not isinstance(source, str | os.PathLike):
            raise SettingError(
                f"A {type(source).__name__} is not a data set. "
                "Give arrays as {'name': (features, labels)}."
            )
        if _is_file(source):
            _require_file(source)
            return read_dataset(
                source, target=target, sheet=sheet, ignore=ignore, keep=keep, encoding=encoding
            )
        return _bundled(str(source)) if source in BUNDLED else _from_openml(str(source))

    loaded = [load(source) for source in given]
    names = list(sources) if isinstance(sources, Mapping) else _names(given, loaded)
    return [attrs.evolve(data, name=str(name)) for data, name in zip(loaded, names, strict=True)]


def _names(sources: Iterable[object], loaded: list[Dataset]) -> list[str]:
    """Short names, but the whole path where two files share one."""
    short = [dataset.name for dataset in loaded]
    names = [
        str(source) if short.count(name) > 1 and _is_file(source) else name
        for source, name in zip(sources, short, strict=True)
    ]
    for name in names:
        if names.count(name) > 1:
            raise SettingError(f"The data set {name!r} is given twice. Drop or rename one.")
    return names


def _is_file(source: object) -> bool:
    if isinstance(source, str) and (source in BUNDLED or source.startswith(_OPENML)):
        return Path(source).is_file()
    return isinstance(source, str | os.PathLike)


def _require_file(path: PathLike) -> None:
    if str(path).isalnum() and not Path(path).exists():
        raise DataError(
            f"There is no file or bundled data set {str(path)!r}.{nearest(str(path), BUNDLED)} "
            f"The bundled ones are {', '.join(BUNDLED)}."
        )


def _bundled(name: str) -> Dataset:
    bunch = BUNDLED[name]()
    labels = np.asarray(bunch.target_names)[bunch.target]
    return Dataset(name, bunch.data, labels, tuple(map(str, bunch.feature_names)), "class")


def _from_openml(source: str) -> Dataset:
    name = source.removeprefix(_OPENML)
    key = {"data_id": int(name)} if name.isdecimal() else {"name": name}
    try:
        bunch = sklearn_datasets.fetch_openml(**key, as_frame=False, parser="liac-arff")
    except (OSError, ValueError, ArffException) as error:
        raise DataError(f"Cannot load {source}: {_openml_cause(error)}") from error
    if len(bunch.target_names) != 1:
        raise DataError(
            f"{source} does not name one class column. Download its ARFF file, give its path, "
            "and name the class column as the target (--target)."
        )
    features = bunch.data if isinstance(bunch.data, np.ndarray) else bunch.data.toarray()
    coded = {at: bunch.categories.get(column) for at, column in enumerate(bunch.feature_names)}
    if any(coded.values()):
        codes, features = features, features.astype(object)
        for at, words in coded.items():
            if words:  # as numbers, the codes would pass for measurements
                places = np.nan_to_num(codes[:, at], nan=-1).astype(int)
                features[:, at] = np.array([*words, None], dtype=object)[places]
    dataset = _from_arrays(features, bunch.target)
    return attrs.evolve(
        dataset,
        name=source if name.isdecimal() else name,
        feature_names=tuple(bunch.feature_names),
        target=bunch.target_names[0],
    )


def _openml_cause(error: Exception) -> str:
    download = "Download its ARFF file and give the path of that file."
    if isinstance(error, ArffException):
        return (
            "scikit-learn cannot read one of its columns, most often because it holds dates. "
            f"{download} The reader said: {error}"
        )
    if "STRING" in str(error):
        return f"it has columns of free text, which scikit-learn cannot fetch as arrays. {download}"
    advice = "Check the connection." if isinstance(error, OSError) else "Check the name."
    return f"{str(error).rstrip('.')}. {advice}"


def _from_arrays(features: ArrayLike, labels: ArrayLike) -> Dataset:
    table, classes = np.asarray(features), np.asarray(labels)
    if table.ndim != 2 or classes.shape != table.shape[:1] or 0 in table.shape:
        raise DataError(
            f"The features have shape {table.shape} and the labels {classes.shape}. "
            "Give a table with a row for each label."
        )
    if table.dtype.kind in "biuf":
        table = table.astype(np.float64, copy=False)
    else:
        table = _objects(features)
    if (blank := missing(_objects(labels))).any():
        raise DataError(f"Row {blank.argmax() + 1} has no label. Drop the row, or give its class.")
    names = getattr(features, "columns", range(1, table.shape[1] + 1))
    return Dataset("data", table, np.array(classes.tolist()), tuple(map(str, names)), "class")


def _objects(cells: ArrayLike) -> Cells:
    """Cells as Python objects, with None for pandas' NA, which no comparison can test."""
    array = np.array(cells, dtype=object)
    if hasattr(cells, "isna"):
        array[np.asarray(cells.isna())] = None
    return array


def missing(cells: Cells) -> BoolArray:
    """Which cells are NaN or None."""
    absent = np.asarray(cells != cells)
    return absent | np.equal(cells, np.array(None)) if cells.dtype == object else absent


def text_columns(features: Cells) -> BoolArray:
    """Which columns hold words."""
    if features.dtype != object:
        return np.zeros(features.shape[1], dtype=bool)
    return np.array([any(isinstance(cell, str) for cell in column) for column in features.T])
