"""Scores and their statistics as tables show them."""

from collections.abc import Sequence

from evidframe.experiments import statistics
from evidframe.experiments.scores import Scores
from evidframe.report import Section
from evidframe.text_table import Number, TextTable


def figure(value: float, deviation: float | None = None, *, percent: bool = True) -> str:
    """A score as tables show it.

    >>> figure(0.95833, 0.0336), figure(-0.25, percent=False)
    ('95.83 ± 3.36', '-0.2500')
    """
    parts = (part for part in (value, deviation) if part is not None)
    return Number(" ± ".join(f"{100 * part:z.2f}" if percent else f"{part:z.4f}" for part in parts))


def _p_value(p: float) -> str:
    return Number("<0.001" if p < 0.001 else f"{p:.3f}")


def t_tests(tests: Sequence[statistics.FoldContrast], *, percent: bool = True) -> Section:
    """The corrected resampled t-test of each method against the control."""
    rows = [
        [
            test.method,
            figure(test.difference, percent=percent),
            Number(f"{test.statistic:z.2f}".replace("inf", "∞")),
            *map(_p_value, (test.p_value, test.adjusted_p_value)),
        ]
        for test in tests
    ]
    return Section(
        f"Each method against {tests[0].control}, by the corrected resampled t-test",
        TextTable(["method", "difference", "t", "p", "Holm"], rows),
    )


def significance(
    scores: Scores, control: str | None = None, *, percent: bool = True
) -> list[Section]:
    """Ranks with the Friedman tests, then both pairwise tests against the control."""
    means, ranks, wins = scores.means(), scores.average_ranks(), scores.wins()
    chi_square, f = statistics.friedman(scores), statistics.iman_davenport(scores)
    ranking = Section(
        f"Ranks over {len(scores.datasets)} data sets",
        TextTable(
            ["method", "mean", "average rank", "best on"],
            [
                [method, figure(means[method], percent=percent), f"{rank:.2f}", wins[method]]
                for method, rank in sorted(ranks.items(), key=lambda item: item[1])
            ],
        ),
        (
            f"Friedman: chi-square = {chi_square.statistic:.3f}, p = {chi_square.p_value:.3g}. "
            f"Iman-Davenport: F = {f.statistic:.3f}, p = {f.p_value:.3g}.",
        ),
    )
    by_rank, signed = statistics.rank_test(scores, control), statistics.wilcoxon(scores, control)
    rows = [
        [
            z.method,
            Number(f"{z.rank_difference:+z.2f}"),
            *map(_p_value, (w.p_value, w.adjusted_p_value, z.p_value, z.adjusted_p_value)),
        ]
        for z, w in zip(by_rank, signed, strict=True)
    ]
    header = ["method", "rank difference", "Wilcoxon p", "Holm", "rank z-test p", "Holm"]
    return [ranking, Section(f"Each method against {by_rank[0].control}", TextTable(header, rows))]
