"""Tables 3 to 13 of the ODE-BPA paper."""

from collections.abc import Sequence

import numpy as np

from evidframe.experiments import statistics
from evidframe.experiments.comparison import compare
from evidframe.experiments.papers.figures import (
    Estimate,
    Figures,
    Place,
    Reproduction,
    accuracies,
    read_printed,
    scores_of,
)
from evidframe.experiments.papers.rb_discount import RbDiscount
from evidframe.experiments.robustness import RATIOS, Robustness, stress
from evidframe.experiments.runner import RunOptions
from evidframe.io import Dataset
from evidframe.sklearn import EvidentialClassifier

PRINTED = read_printed("ode_bpa.csv")
DATASETS = tuple(dict.fromkeys(place.row for place in PRINTED if place.table == 7))
FOLDS = {"lenses": 4}
REPEATS = 10
METHODS = {
    "ODE-BPA": "ode",
    "Gaussian nested mapping": "xu",
    "OTSU grouping mapping": "otsu",
    "Gaussian + Deng Ent": "gaussian_deng",
    "Gaussian + RB Diverg": "xu+rb_discount",
    "OTSU + RB Diverg": "otsu+rb_discount",
    "Wang's Gaussian": "wang",
    "Xu's Gaussian": "xu",
    "Li's RBFN": "rbf",
    "Kang's Interval": "kang",
    "KNN": "nearest_neighbors",
    "SVM": "svm:gamma=1",
    "Decision Tree": "decision_tree:min_samples_split=10",
    "Naive Bayes": "naive_bayes",
}
_UNREGISTERED = {
    f"{generator}+rb_discount": EvidentialClassifier(generator, steps=[RbDiscount()])
    for generator in ("xu", "otsu")
}
_CONTROL = "ODE-BPA"
_STRESSED = {"xu": "Gaussian Baseline", "ode": "ODE-BPA"}
_TITLES = {
    3: "Accuracy (%) of the two mappings",
    4: "Accuracy (%) of the ablations",
    5: "Mean accuracy (%) and rank of the ablations",
    6: "Ablations against ODE-BPA",
    7: "Accuracy (%) of the generators",
    8: "Mean accuracy (%) and rank of the generators",
    9: "Generators against ODE-BPA",
    10: "Accuracy (%) of classical classifiers",
    11: "Mean accuracy (%) and rank of the classical classifiers",
    12: "Classical classifiers against ODE-BPA",
    13: "Accuracy (%) by share of rows with feature 1 in conflict, at noise 0.1",
}
_NOTES = (
    "scikit-learn stands in for MATLAB, on standardised features with blanks filled by the mean: "
    "KNeighborsClassifier for KNN, SVC(gamma=1) for SVM, DecisionTreeClassifier("
    "min_samples_split=10) for the tree, and GaussianNB for naive Bayes.",
    "Jiang's FuzzyEnv could not be identified. It is shown as printed, and ranked by its printed "
    "accuracies. The RBF network is built from an outline of the method. The paper does not define "
    "its two RB variants; ours discount each source by its RB divergence from the most uncertain "
    "mass function, which is the reading that fits the printed accuracies best.",
    "The column p holds the rank z-test, which is what the paper's Tables 6 and 9 print under "
    "Wilcoxon's name. The true signed-rank test stands beside it.",
    "The paper's 100% on blood_transfusion needs the label as a fifth feature; ours has four. "
    "On mesothelioma, the feature diagnosis_method gives the class away.",
)


def regenerate(datasets: Sequence[Dataset], run: RunOptions) -> Reproduction:
    """Run the paper's experiments on these of its data sets."""
    methods = {text: _UNREGISTERED.get(text, text) for text in METHODS.values()}
    comparison = compare(methods, datasets, folds=FOLDS, **run)
    ours, failures = accuracies(comparison, PRINTED, METHODS), comparison.failures
    if len(datasets) > 1 and not failures:
        unidentified = {p: e for p, e in PRINTED.items() if p.column not in METHODS}
        found = summaries(ours | unidentified, [dataset.name for dataset in datasets])
        copied = {(place.column, name) for place in unidentified for name in ("mean", "deviation")}
        ours |= {p: entry for p, entry in found.items() if (p.row, p.column) not in copied}
    rows = {place.row.partition(",")[0] for place in PRINTED if place.table == 13}
    if stressed := [dataset for dataset in datasets if dataset.name in rows]:
        study = stress(list(_STRESSED), stressed, noise=[0.1], features=[1], folds=FOLDS, **run)
        ours, failures = ours | _under_conflict(study), failures + study.failures
    return Reproduction(ours, PRINTED, _TITLES, _NOTES, failures)


def summaries(figures: Figures, datasets: Sequence[str]) -> Figures:
    """The two tables of statistics that follow each table of accuracies."""
    found: dict[tuple[int, str], dict[str, float]] = {}
    for table in (4, 7, 10):
        scores = scores_of(figures, table, datasets)
        means, ranks, wins = scores.means(), scores.average_ranks(), scores.wins()
        for method in scores.methods:
            # Table 5 averages the deviations over folds; the others take one over data sets.
            within = [figures[Place(table, name, method)].deviation or 0 for name in datasets]
            deviation = np.mean(within) if table == 4 else scores.column(method).std(ddof=1)
            found[table + 1, method] = {
                "mean": means[method],
                "deviation": float(deviation),
                "rank": ranks[method],
                "best": wins[method],
            }
        chi_square, f = statistics.friedman(scores), statistics.iman_davenport(scores)
        found[table + 1, "Friedman"] = {
            "chi2": chi_square.statistic,
            "chi2 p": chi_square.p_value,
            "F": f.statistic,
            "F p": f.p_value,
        }
        tests = statistics.rank_test(scores, _CONTROL), statistics.wilcoxon(scores, _CONTROL)
        for by_rank, signed in zip(*tests, strict=True):
            found[table + 2, by_rank.method] = {
                "rank difference": by_rank.rank_difference,
                "z": by_rank.statistic,
                "p": by_rank.p_value,
                "Holm p": by_rank.adjusted_p_value,
                "Wilcoxon p": signed.p_value,
                "Wilcoxon Holm p": signed.adjusted_p_value,
            }
    return {
        Place(table, row, column): Estimate(value)
        for (table, row), cells in found.items()
        for column, value in cells.items()
    }


def _under_conflict(study: Robustness) -> Figures:
    ratios = RATIOS[::2]
    return {
        Place(13, f"{curves.dataset}, {_STRESSED[curves.method]}", f"{ratio:.0%}"): Estimate(value)
        for curves in study.curves
        for feature in curves.conflicted
        for ratio, value in zip(ratios, (100 * curves.at(feature, ratios)[0]).tolist(), strict=True)
    }
