"""Tests for comparing methods over several data sets (Demšar, 2006), or over the folds of one."""

import math
from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from evidframe.arrays import Numbers
from evidframe.errors import DataError, SettingError
from evidframe.experiments.scores import TIE_DECIMALS, Scores


@attrs.frozen
class Significance:
    """A test statistic and its p-value."""

    statistic: float
    p_value: float


@attrs.frozen
class Contrast:
    """A two-sided test of one method against the control.

    Attributes:
        method: The method compared.
        control: The method that it is compared with.
        rank_difference: Its average rank less the control's; positive when the control is better.
        statistic: The test's statistic.
        p_value: The p-value of this test alone.
        adjusted_p_value: The p-value after Holm's correction for all the contrasts.
    """

    method: str
    control: str
    rank_difference: float
    statistic: float
    p_value: float
    adjusted_p_value: float


@attrs.frozen
class FoldContrast:
    """A two-sided test of one method against the control, over the folds of one data set.

    Attributes:
        method: The method compared.
        control: The method that it is compared with.
        difference: Its mean score less the control's; negative when the control is better.
        statistic: The corrected t statistic.
        p_value: The p-value of this test alone.
        adjusted_p_value: The p-value after Holm's correction for all the contrasts.
    """

    method: str
    control: str
    difference: float
    statistic: float
    p_value: float
    adjusted_p_value: float


def corrected_t_test(
    scores: Mapping[str, ArrayLike], folds: int, control: str | None = None
) -> list[FoldContrast]:
    r"""The corrected resampled t-test of each method against the control, with Holm's correction.

    The training sets of a cross-validation overlap, so the plain paired t-test finds differences
    that are not there. After Nadeau and Bengio (2003), for $n$ differences $d$ from repeats of
    $k$ folds, $t = \bar d / \sqrt{(1/n + 1/(k - 1))\, s_d^2}$, with $n - 1$ degrees of freedom.

    Args:
        scores: Each method's score on every fold of every repeat, all in the same order.
        folds: The number of folds in one repeat.
        control: By default, the method with the best mean.
    """
    rows = {method: np.ravel(values) for method, values in scores.items()}
    sizes = {len(row) for row in rows.values()}
    if len(rows) < 2 or len(sizes) > 1 or not 2 <= folds <= min(sizes):
        raise DataError(
            "The t-test needs at least two methods, scored on the same two or more folds."
        )
    table = Scores(map(str, range(min(sizes))), rows, np.transpose(list(rows.values())))
    means = table.means()
    control = max(means, key=means.__getitem__) if control is None else control
    reference = table.column(control)

    def test(method: str) -> tuple[float, float, float]:
        differences = (table.column(method) - reference).round(TIE_DECIMALS)
        mean, count = float(differences.mean()), len(differences)
        if not np.ptp(differences):
            return (mean, math.copysign(math.inf, mean), 0.0) if mean else (0.0, 0.0, 1.0)
        t = mean / math.sqrt((1 / count + 1 / (folds - 1)) * differences.var(ddof=1))
        return mean, t, float(2 * stats.t.sf(abs(t), count - 1))

    tests = {method: test(method) for method in rows if method != control}
    adjusted = holm([p_value for *_, p_value in tests.values()])
    return [
        FoldContrast(method, control, *outcome, p_value)
        for (method, outcome), p_value in zip(tests.items(), adjusted, strict=True)
    ]


def friedman(scores: Scores) -> Significance:
    r"""Test whether all methods rank alike.

    For $k$ methods with average ranks $R_j$ on $N$ data sets,
    $\chi^2_F = \frac{12N}{k(k+1)} \sum_j (R_j - \frac{k+1}{2})^2$. As is usual when classifiers
    are compared, ties are not corrected for, so with ties it is a little below SciPy's.
    """
    datasets, methods = _shape(scores)
    spread = np.square(scores.ranks().mean(axis=0) - (methods + 1) / 2).sum()
    statistic = float(12 * datasets * spread / (methods * (methods + 1)))
    return Significance(statistic, float(stats.chi2.sf(statistic, methods - 1)))


def iman_davenport(scores: Scores) -> Significance:
    r"""Friedman's test in its less conservative form, $F_F = (N-1)\chi^2_F / (N(k-1) - \chi^2_F)$.

    When every data set ranks the methods in the same strict order, $F_F$ is infinite and the
    p-value is the exact chance of that, $(k!)^{1-N}$.
    """
    datasets, methods = _shape(scores)
    chi_square, most = friedman(scores).statistic, datasets * (methods - 1)
    if math.isclose(chi_square, most, rel_tol=1e-12):
        return Significance(math.inf, math.exp((1 - datasets) * math.lgamma(methods + 1)))
    statistic = (datasets - 1) * chi_square / (most - chi_square)
    freedoms = methods - 1, (methods - 1) * (datasets - 1)
    return Significance(statistic, float(stats.f.sf(statistic, *freedoms)))


def wilcoxon(scores: Scores, control: str | None = None) -> list[Contrast]:
    """Wilcoxon's signed-rank test of each method against the control, with Holm's correction.

    Data sets on which the two methods tie are dropped. The default control is the method with
    the best average rank.
    """

    def test(method: str, control: str, _: float) -> Significance:
        differences = (scores.column(method) - scores.column(control)).round(TIE_DECIMALS)
        if not differences.any():
            return Significance(0.0, 1.0)
        result = stats.wilcoxon(differences)
        return Significance(float(result.statistic), float(result.pvalue))

    return _contrasts(scores, control, test)


def rank_test(scores: Scores, control: str | None = None) -> list[Contrast]:
    r"""The z-test of each average rank against the control's, with Holm's correction.

    $z = |R_j - R_0| / \sqrt{k(k+1)/(6N)}$. Unlike Wilcoxon's test, its verdict on two methods
    depends on which others were compared. The default control has the best average rank.
    """
    error = _rank_error(scores)

    def test(_method: str, _control: str, rank_difference: float) -> Significance:
        z = abs(rank_difference) / error
        return Significance(z, math.erfc(z / math.sqrt(2)))

    return _contrasts(scores, control, test)


def mean_and_deviation(values: Numbers) -> tuple[Numbers, Numbers]:
    """The mean and sample standard deviation along the last axis, of the values other than NaN.

    Each is NaN where there are too few values for it.
    """
    counts = np.count_nonzero(~np.isnan(values), axis=-1)
    with np.errstate(invalid="ignore"):
        means = np.nansum(values, axis=-1) / counts
        squares = np.nansum(np.abs(values - means[..., None]) ** 2, axis=-1)
        return means, np.sqrt(squares / np.maximum(counts - 1, 0))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's step-down method, keeping their order.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    values = np.asarray(p_values, dtype=np.float64)
    if not np.all((values >= 0) & (values <= 1)):
        raise SettingError(f"P-values lie between 0 and 1, but got {list(p_values)}.")
    order = np.argsort(values)
    stepped = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return [min(float(p), 1.0) for p in stepped[np.argsort(order)]]


def critical_difference(scores: Scores, alpha: float = 0.05) -> float:
    """The least gap between two average ranks that Nemenyi's test finds significant."""
    if not 0 < alpha < 1:
        raise SettingError(f"alpha must lie between 0 and 1, such as 0.05, but is {alpha}.")
    error = _rank_error(scores)
    quantile = float(stats.studentized_range.isf(alpha, len(scores.methods), np.inf))
    return quantile / math.sqrt(2) * error


def cliques(scores: Scores, alpha: float = 0.05) -> list[tuple[str, ...]]:
    """The largest groups of methods that Nemenyi's test cannot tell apart, best first."""
    gap = critical_difference(scores, alpha)
    ranks = scores.average_ranks()
    ordered = sorted(ranks, key=ranks.__getitem__)
    groups: list[tuple[str, ...]] = []
    for start, best in enumerate(ordered):
        group = tuple(method for method in ordered[start:] if ranks[method] - ranks[best] < gap)
        if len(group) > 1 and not (groups and group[-1] in groups[-1]):
            groups.append(group)
    return groups


def _contrasts(
    scores: Scores, control: str | None, test: Callable[[str, str, float], Significance]
) -> list[Contrast]:
    _shape(scores)
    ranks = scores.average_ranks()
    if control is None:
        control = min(ranks, key=ranks.__getitem__)
    scores.column(control)  # refuses an unknown name
    gaps = {method: rank - ranks[control] for method, rank in ranks.items() if method != control}
    outcomes = [test(method, control, gap) for method, gap in gaps.items()]
    adjusted = holm([outcome.p_value for outcome in outcomes])
    return [
        Contrast(method, control, gap, outcome.statistic, outcome.p_value, p_value)
        for (method, gap), outcome, p_value in zip(gaps.items(), outcomes, adjusted, strict=True)
    ]


def _rank_error(scores: Scores) -> float:
    datasets, methods = _shape(scores)
    return math.sqrt(methods * (methods + 1) / (6 * datasets))


def _shape(scores: Scores) -> tuple[int, int]:
    datasets, methods = len(scores.datasets), len(scores.methods)
    if min(datasets, methods) < 2:
        raise DataError(
            f"Statistics need at least two data sets and two methods, but got {datasets} and "
            f"{methods}. Add more to the comparison."
        )
    return datasets, methods
