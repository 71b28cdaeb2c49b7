"""Evidential c-means as a generator."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import check_estimator

from evidframe import registry
from evidframe.errors import TooLargeError
from evidframe.sklearn import EvidentialClassifier, EvidentialCMeans

ROWS, SPECIES = load_iris(return_X_y=True)


def evidence(labels, queries=ROWS):
    return registry.generator("ecm").fit(ROWS, labels).sources(queries)


def test_it_gives_the_clusterers_masses_with_outliers_as_ignorance():
    (masses,) = evidence(SPECIES).masses
    model = EvidentialCMeans(random_state=0).fit(ROWS)
    by_species = np.argsort(model.cluster_centers_[:, 2]).tolist()  # petals grow in this order
    for species in [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2)]:
        expected = model.masses_.mass([by_species[at] for at in species])
        np.testing.assert_allclose(masses.mass(species), expected, atol=1e-3)
    ignorance = model.masses_.mass(()) + model.masses_.mass((0, 1, 2))
    np.testing.assert_allclose(masses.mass((0, 1, 2)), ignorance, atol=1e-3)


def test_wrong_labels_do_not_move_the_clusters():
    random = np.random.default_rng(0)
    noisy = np.where(random.random(150) < 0.5, random.integers(3, size=150), SPECIES)
    assert evidence(noisy).masses == evidence(SPECIES).masses


def test_missing_values_weaken_the_source():
    gap = np.nan
    sources = evidence(SPECIES, [[5, 3.4, 1.5, 0.2], [gap, 3.4, 1.5, gap], [gap] * 4])
    whole, partial, nothing = sources.masses[0].mass(0)
    assert whole > partial > nothing == 0
    assert sources.present.tolist() == [[True, True, False]]
    assert evidence(SPECIES, ROWS[:0]).masses[0].shape == (0,)


def test_too_many_classes_are_refused():
    with pytest.raises(TooLargeError, match=r"33.*knn"):
        registry.generator("ecm").fit(np.arange(33)[:, None], np.arange(33))


def test_scikit_learns_checks():
    check_estimator(EvidentialClassifier("ecm"), on_skip=None)
