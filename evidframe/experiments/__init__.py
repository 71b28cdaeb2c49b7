"""A paper's results from one call: studies of rules, cross-validation, statistics and plots."""

from evidframe.experiments.comparison import Comparison, MeanScore, compare
from evidframe.experiments.confusion import Confusion
from evidframe.experiments.datasets import load_datasets
from evidframe.experiments.leakage import leaking_features
from evidframe.experiments.method_names import Classifier
from evidframe.experiments.papers import Reproduction, reproduce
from evidframe.experiments.plots import plot_critical_difference, plot_robustness
from evidframe.experiments.robustness import Curves, Robustness, stress
from evidframe.experiments.runner import Failure, Trial
from evidframe.experiments.scores import Scores
from evidframe.experiments.statistics import (
    Contrast,
    FoldContrast,
    Significance,
    cliques,
    corrected_t_test,
    critical_difference,
    friedman,
    holm,
    iman_davenport,
    rank_test,
    wilcoxon,
)
from evidframe.experiments.studies import Study, as_sources_arrive, monte_carlo, sweep
from evidframe.text_table import Math

__all__ = [
    "Classifier",
    "Comparison",
    "Confusion",
    "Contrast",
    "Curves",
    "Failure",
    "FoldContrast",
    "Math",
    "MeanScore",
    "Reproduction",
    "Robustness",
    "Scores",
    "Significance",
    "Study",
    "Trial",
    "as_sources_arrive",
    "cliques",
    "compare",
    "corrected_t_test",
    "critical_difference",
    "friedman",
    "holm",
    "iman_davenport",
    "leaking_features",
    "load_datasets",
    "monte_carlo",
    "plot_critical_difference",
    "plot_robustness",
    "rank_test",
    "reproduce",
    "stress",
    "sweep",
    "wilcoxon",
]
