"""Generators of masses from data."""

from evidframe_methods.generators.calibration import Calibration
from evidframe_methods.generators.complex_gaussian import ComplexGaussian
from evidframe_methods.generators.ecm import Ecm
from evidframe_methods.generators.featurewise import (
    Fu,
    GaussianDeng,
    Ode,
    Otsu,
    SupportGenerator,
    Triangular,
    TriangularOpen,
    Wang,
    Xu,
    XuKernel,
)
from evidframe_methods.generators.kang import Kang
from evidframe_methods.generators.knn import EvidentialKnn
from evidframe_methods.generators.learned import Learned
from evidframe_methods.generators.rbf import RbfNetwork

__all__ = [
    "Calibration",
    "ComplexGaussian",
    "Ecm",
    "EvidentialKnn",
    "Fu",
    "GaussianDeng",
    "Kang",
    "Learned",
    "Ode",
    "Otsu",
    "RbfNetwork",
    "SupportGenerator",
    "Triangular",
    "TriangularOpen",
    "Wang",
    "Xu",
    "XuKernel",
]
