"""Sources about rows that their models were not trained on, for a pipeline to learn from."""

# Any stands for what scikit-learn leaves untyped: splitters, tables and groups.

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import check_cv

from evidframe.arrays import FloatArray, IntArray
from evidframe.errors import DataError, SettingError
from evidframe.lookup.registry import registry
from evidframe.roles.features import Cells
from evidframe.roles.folds import stratified_splits
from evidframe.roles.generator import FittedGenerator
from evidframe.roles.learning import LabelledSources
from evidframe.roles.sources import Sources
from evidframe.values.mass_function import MassFunction

Splits: TypeAlias = Sequence[tuple[IntArray, IntArray]]
"""For each fold, the positions of the rows to train on and of those to hold out."""


def split_rows(cv: Any, seed: int | None, table: Any, classes: IntArray, groups: Any) -> Splits:
    """The folds that an estimator's `cv` stands for."""
    if isinstance(cv, int | np.integer) and cv >= 2:
        if groups is not None:
            raise SettingError(
                f"cv={cv} would part the groups. Give a splitter, such as GroupKFold()."
            )
        return stratified_splits(classes, int(cv), np.random.default_rng(seed))
    rows = np.arange(len(classes))
    try:
        splitter = check_cv(cv, classes, classifier=True)
        return [(rows[kept], rows[held]) for kept, held in splitter.split(table, classes, groups)]
    except (ValueError, TypeError, IndexError) as error:
        raise SettingError(
            f"cv cannot split the rows: {error} It is a number of folds from 2, or a splitter. "
            "A splitter by groups needs fit(X, y, groups=...)."
        ) from error


def generated_out_of_fold(
    whole: FittedGenerator[MassFunction],
    features: FloatArray,
    labels: Cells,
    weights: FloatArray | None,
    splits: Splits,
) -> LabelledSources[MassFunction]:
    """Fit a generator anew for each fold, and gather its sources about the rows held out.

    The features are coded already, so that a column is categorical in every fold or in none.
    """
    if weights is not None:
        splits = [(kept[weights[kept] > 0], held[weights[held] > 0]) for kept, held in splits]
    if not (splits := [(kept, held) for kept, held in splits if len(kept) and len(held)]):
        raise DataError(
            "The pipeline learns from rows that are held out, but no row can be. Give at least "
            "two rows of a class."
        )

    def folds() -> Iterator[Sources[MassFunction]]:
        for kept, held in splits:
            fitted = whole.generator.fit(
                features[kept],
                labels[kept],
                names=whole.coding.names,
                categorical=whole.coding.codes,
                sample_weight=None if weights is None else weights[kept],
            )
            found = fitted.sources(features[held])
            if fitted.frame != whole.frame:  # the fold lacks a class
                masses = registry.step("reframe", frame=whole.frame).apply(list(found.masses))
                found = Sources(masses, found.present, found.names)
            yield found

    rows = np.concatenate([held for _, held in splits])
    return Sources.concatenate(list(folds())).labelled(
        labels[rows], None if weights is None else weights[rows]
    )
