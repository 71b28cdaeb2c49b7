"""scikit-learn's base classes, with their members spelt out for mypy.

scikit-learn ships no types. mypy would take its classes to have every attribute, and so would miss
a misspelt method of an estimator. pyright reads scikit-learn's source, and needs no help.
"""

__all__ = ["BaseEstimator", "ClassifierMixin", "ClusterMixin"]

MYPY = False  # only mypy reads it as true
if MYPY:
    from evidframe.sklearn._stubs import BaseEstimator, ClassifierMixin, ClusterMixin
else:
    from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin
