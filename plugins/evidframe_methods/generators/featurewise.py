"""Generators made of a support model and a mapping, with a source for each feature."""

import attrs

from evidframe import BPAGenerator, OpenMass, RealMass, SupportMapping, SupportModel, TrainingData
from evidframe.primitives import Out_co, SupportSources
from evidframe_methods.mappings import (
    BayesianMapping,
    FuzzyMapping,
    MinimumMapping,
    NestedDengMapping,
    NestedMapping,
    OdeMapping,
    OpenFuzzyMapping,
    OtsuMapping,
)
from evidframe_methods.supports import (
    CategoricalMembership,
    CategoricalSupport,
    GaussianMembership,
    GaussianSupport,
    KernelSupport,
    TriangularMembership,
)
from evidframe_methods.supports.sparse import AsCategories, find_sparse


@attrs.frozen(kw_only=True)
class SupportGenerator(BPAGenerator[Out_co]):
    """A source for each feature: a model scores the classes, and a mapping makes masses of that.

    Attributes:
        mapping: Turns the supports into masses.
        support: The model for quantities.
        categories: The model for categorical features.
        sparse_as_categories: Also use `categories` for a sparse feature, such as a rare flag: one
            with up to 10 values, of which one fills more than 80% of the rows. Under a bell curve
            its rare values would overrule all the other features.
    """

    mapping: SupportMapping[Out_co]
    support: SupportModel = GaussianSupport()
    categories: SupportModel = CategoricalSupport()
    sparse_as_categories: bool = True

    @property
    def gives(self) -> type[Out_co]:
        return self.mapping.gives

    @property
    def uses_row_weights(self) -> bool:
        return self.support.uses_row_weights and self.categories.uses_row_weights

    def focal_sets(self, classes: int) -> int:
        return self.mapping.focal_sets(classes)

    def learn(self, data: TrainingData) -> SupportSources[Out_co]:
        is_sparse = find_sparse(data) & self.sparse_as_categories
        groups = [
            (~data.categorical & ~is_sparse, self.support),
            (data.categorical, self.categories),
            (is_sparse, AsCategories(self.categories)),
        ]
        parts = [
            (group, model.learn(data.columns(group))) for group, model in groups if group.any()
        ]
        return SupportSources(data.frame, data.names, parts, self.mapping)


@attrs.frozen(kw_only=True)
class Ode(SupportGenerator[RealMass]):
    r"""ODE-BPA: Gaussian supports, split by Otsu's method and discounted by Deng entropy.

    $$m(F_1) = \alpha S_i, \quad m(F_2) = \alpha (1 - S_i), \quad m(\Theta) = H / H_{\max}$$

    `OdeMapping` has the details. Choose it for masses that can be checked by hand, with three
    focal sets a feature. For accuracy, choose `learned`.

    Examples:
        >>> fitted = Ode().fit([[1.0], [2.0], [4.0], [5.0]], ["low", "low", "high", "high"])
        >>> fitted.sources([[2.5]]).masses[0][0]
        RealMass on {high, low}
          {high}  0.03437
          {low}   0.6903
          Θ       0.2754
    """

    name = "ode"
    citation = OdeMapping.citation

    mapping: SupportMapping[RealMass] = OdeMapping()


@attrs.frozen(kw_only=True)
class Xu(SupportGenerator[RealMass]):
    r"""Xu's method: Gaussian supports on nested sets.

    $$m(\{c_1, \dots, c_k\}) = s_k, \quad s_1 \geq \dots \geq s_n$$

    Choose it as the usual baseline for generating masses. The original's normality test and
    Box-Cox transform are left out.

    Examples:
        >>> fitted = Xu().fit([[1.0], [2.0], [4.0], [5.0]], ["low", "low", "high", "high"])
        >>> fitted.sources([[2.5]]).masses[0][0]
        RealMass on {high, low}
          {low}  0.9526
          Θ      0.04743
    """

    name = "xu"
    citation = NestedMapping.citation

    mapping: SupportMapping[RealMass] = NestedMapping()


@attrs.frozen(kw_only=True)
class XuKernel(Xu):
    r"""Xu's non-parametric method: kernel densities on nested sets.

    $$m(\{c_1, \dots, c_k\}) = s_k, \quad s_1 \geq \dots \geq s_n$$

    Choose it over `xu` for classes that are far from normal. The Gaussian kernel is this
    library's choice of estimator.

    Examples:
        >>> fitted = XuKernel().fit([[1.0], [2.0], [4.0], [5.0]], list("aabb"))
        >>> fitted.sources([[2.5]]).masses[0][0]
        RealMass on {a, b}
          {a}  0.9191
          Θ    0.08085
    """

    name = "xu_kernel"
    citation = "After Xu et al. (2014)"

    support: SupportModel = KernelSupport()


@attrs.frozen(kw_only=True)
class Wang(SupportGenerator[RealMass]):
    r"""After Wang and Tang: Gaussian supports on single classes.

    $$m(\{c\}) = s_c / \sum_j s_j$$

    Choose it as the probabilistic baseline. Fused by Dempster's rule, it is naive Bayes with equal
    priors.

    Examples:
        >>> fitted = Wang().fit([[1.0], [2.0], [4.0], [5.0]], list("aabb"))
        >>> fitted.sources([[2.5]]).masses[0][0]
        RealMass on {a, b}
          {a}  0.9526
          {b}  0.04743
    """

    name = "wang"
    citation = BayesianMapping.citation

    mapping: SupportMapping[RealMass] = BayesianMapping()


@attrs.frozen(kw_only=True)
class Fu(SupportGenerator[RealMass]):
    r"""After Fu, Tang and Zhou: each set of classes gets its least Gaussian membership.

    $$m(A) \propto \min_{c \in A} \exp\left(-\frac{(x - \mu_c)^2}{2 \sigma_c^2}\right)$$

    Choose it as a baseline, with the decision `mass`. It takes up to 14 classes.

    Examples:
        >>> fitted = Fu().fit([[1.0], [2.0], [4.0], [5.0]], list("aabb"))
        >>> fitted.sources([[2.5]]).masses[0][0]
        RealMass on {a, b}
          {a}  0.9094
          {b}  0.04528
          Θ    0.04528
    """

    name = "fu"
    citation = MinimumMapping.citation

    mapping: SupportMapping[RealMass] = MinimumMapping()
    support: SupportModel = GaussianMembership()
    categories: SupportModel = CategoricalMembership()


@attrs.frozen(kw_only=True)
class Triangular(SupportGenerator[RealMass]):
    r"""Triangular fuzzy numbers on nested sets, with what is left on Θ.

    $$m(\{c_1, \dots, c_k\}) = u_k / \max(1, \sum_j u_j), \quad u_1 \geq \dots \geq u_n$$

    Choose it when the training rows cover the range of each class. A value outside all ranges
    gives the vacuous mass.

    Examples:
        >>> fitted = Triangular().fit([[0.0], [4.0], [3.0], [7.0]], list("aabb"))
        >>> fitted.sources([[3.5]]).masses[0][0] == RealMass.vacuous(fitted.frame)
        True
        >>> fitted.sources([[1.5]]).masses[0][0]
        RealMass on {a, b}
          {a}  0.75
          Θ    0.25
    """

    name = "triangular"
    citation = FuzzyMapping.citation

    mapping: SupportMapping[RealMass] = FuzzyMapping()
    support: SupportModel = TriangularMembership()
    categories: SupportModel = CategoricalMembership()


@attrs.frozen(kw_only=True)
class TriangularOpen(SupportGenerator[OpenMass]):
    r"""Triangular fuzzy numbers on nested sets, with what is left on the empty set.

    $$m(\emptyset) = \max(0, 1 - \sum_c u_c)$$

    Choose it to notice classes that training did not show. It needs an open-world rule, such as
    `gcr` or `mgcr`.

    Examples:
        >>> fitted = TriangularOpen().fit([[0.0], [4.0], [3.0], [7.0]], list("aabb"))
        >>> fitted.sources([[2.0], [1.5], [9.0]]).masses[0].mass(())
        array([0.  , 0.25, 1.  ])
    """

    name = "triangular_open"
    citation = OpenFuzzyMapping.citation

    mapping: SupportMapping[OpenMass] = OpenFuzzyMapping()
    support: SupportModel = TriangularMembership()
    categories: SupportModel = CategoricalMembership()


@attrs.frozen(kw_only=True)
class Otsu(SupportGenerator[RealMass]):
    r"""ODE-BPA without its discount: Gaussian supports, grouped by Otsu's method.

    $$m(F_1) = S_i, \quad m(F_2) = 1 - S_i$$

    Choose it for an ablation study.

    Examples:
        >>> fitted = Otsu().fit([[1], [3], [2], [4], [7], [9]], list("aabbcc"))
        >>> fitted.sources([[2.4]]).masses[0][0].mass(("a", "b")) > 0.99
        True
    """

    name = "otsu"
    citation = OtsuMapping.citation

    mapping: SupportMapping[RealMass] = OtsuMapping()


@attrs.frozen(kw_only=True)
class GaussianDeng(SupportGenerator[RealMass]):
    r"""ODE-BPA without its grouping: Xu's masses, discounted by their Deng entropy $H$.

    $$\alpha = 1 - H / \log_2 \sum_{k=1}^n (2^k - 1)$$

    Choose it for an ablation study.

    Examples:
        >>> fitted = GaussianDeng().fit([[1.0], [2.0], [4.0], [5.0]], list("aabb"))
        >>> fitted.sources([[2.5]]).masses[0][0]
        RealMass on {a, b}
          {a}  0.7856
          Θ    0.2144
    """

    name = "gaussian_deng"
    citation = NestedDengMapping.citation

    mapping: SupportMapping[RealMass] = NestedDengMapping()
