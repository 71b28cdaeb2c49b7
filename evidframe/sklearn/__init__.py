"""Classifiers and clusterers for scikit-learn, and ways to read and score their results."""

from evidframe.sklearn.base import TieWarning
from evidframe.sklearn.cautious import RejectionCurve, rejection_curve, u65, u80
from evidframe.sklearn.classifier import EvidentialClassifier
from evidframe.sklearn.clustering.c_means import EvidentialCMeans
from evidframe.sklearn.clustering.evclus import Evclus
from evidframe.sklearn.clustering.partitions import (
    RoughPartition,
    credal_rand_index,
    fuzzy_partition,
    hard_partition,
    partition_nonspecificity,
    rough_partition,
)
from evidframe.sklearn.explanation import Explanation
from evidframe.sklearn.fusion import ClassifierFusion

__all__ = [
    "ClassifierFusion",
    "Evclus",
    "EvidentialCMeans",
    "EvidentialClassifier",
    "Explanation",
    "RejectionCurve",
    "RoughPartition",
    "TieWarning",
    "credal_rand_index",
    "fuzzy_partition",
    "hard_partition",
    "partition_nonspecificity",
    "rejection_curve",
    "rough_partition",
    "u65",
    "u80",
]
