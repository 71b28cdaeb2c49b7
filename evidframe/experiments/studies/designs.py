"""The three studies that a paper on a new rule has."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import attrs
import numpy as np

from evidframe.arrays import BoolArray
from evidframe.errors import SettingError, TooLargeError, UndefinedError, nearest
from evidframe.experiments.method_names import AnyPipeline, Rules, pipelines
from evidframe.experiments.studies.quantities import Fusion, Result, Show, quantities
from evidframe.experiments.studies.study import Study
from evidframe.lookup.registry import registry
from evidframe.lookup.settings import settings_of
from evidframe.roles.method import Method
from evidframe.roles.uniform import Given, as_list, names_of
from evidframe.toolbox.checks import whole_number
from evidframe.toolbox.constructors import random_mass
from evidframe.values.frames import Frame, Hypothesis
from evidframe.values.mass_function import MassFunction
from evidframe.values.masses import RealMass, narrowest_kind

_Sources = Given[MassFunction]
_Results = Mapping[str, Result]
"""Each rule's result at one point of a study."""


def as_sources_arrive(
    rules: Rules,
    sources: _Sources,
    *,
    show: Show = "mass",
    hypotheses: Iterable[Hypothesis] | None = None,
    truth: Hypothesis | None = None,
) -> Study:
    """Fuse the first two sources, then the first three, and so on, by each rule.

    Each fusion starts afresh from the sources that have arrived, and treats the others as absent.
    If the sources are batches, the study gives the mean and standard deviation over their rows.

    Args:
        rules: Rules, weightings or pipelines, as objects or as texts such as `"dempster+murphy"`.
            A mapping gives them names.
        sources: The mass functions in the order of their arrival, in a list or by name.
        show: What to read from each fusion. `"mass"`, `"belief"`, `"plausibility"` and
            `"pignistic"` give a column for each hypothesis. `"ignorance"` is the mass of Θ,
            `"conflict"` is K between the sources, and `"agreement"` is 1 where the decision is
            that of the first rule. A measure, or its name, is applied to the fused mass. A pairwise
            measure compares the fused mass with each source, and is averaged. A function gets the
            `FusionResult`. A mapping gives them names.
        hypotheses: The sets to show. By default they are the focal sets for `"mass"`, and otherwise
            the labels.
        truth: The right answer. Tables set in bold the rule that gives it most.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> m = RealMass(frame, {"a": 0.5, frame.theta: 0.5})
        >>> as_sources_arrive(["dempster", "mean"], [m, m, m], hypotheses=["a"])
        m({a})
        <BLANKLINE>
        sources  dempster    mean
              2    0.7500  0.5000
              3    0.8750  0.5000
    """
    count = len(as_list(sources, "A study"))
    return _arrivals(rules, sources, range(min(2, count), count + 1), show, hypotheses, truth)


def sweep(
    rules: Rules | Callable[[Any], Rules],  # Any, here and below: whatever `values` holds
    sources: _Sources | Callable[[Any], _Sources],
    values: Iterable[object],
    *,
    setting: str | None = None,
    axis: str | None = None,
    show: Show = "mass",
    hypotheses: Iterable[Hypothesis] | None = None,
    truth: Hypothesis | None = None,
) -> Study:
    """Fuse by each rule for each value of a setting, or of a number in the sources.

    Args:
        rules: As for `as_sources_arrive`, or a function that gives them for a value.
        sources: The mass functions, or a function that gives them for a value.
        values: The values to try.
        setting: The setting that takes the values, in every part of a rule that has one of this
            name. The other rules stay as they are, for comparison.
        axis: What tables and plots call the values. By default it is the name of the setting.
        show: As for `as_sources_arrive`.
        hypotheses: As for `as_sources_arrive`.
        truth: As for `as_sources_arrive`.

    Examples:
        >>> frame = Frame.of(["a", "b"])
        >>> def sources(x):
        ...     return [RealMass(frame, {"a": x, "b": 1 - x}), RealMass(frame, {"a": 1})]
        >>> sweep(["yager"], sources, [0.25, 0.5], axis="x", show="ignorance")
        ignorance
        <BLANKLINE>
           x   yager
        0.25  0.7500
        0.50  0.5000
    """
    points = tuple(value.item() if isinstance(value, np.generic) else value for value in values)
    if not points:
        raise SettingError("A sweep needs at least one value.")
    if setting is None and not callable(rules) and not callable(sources):
        raise SettingError(
            "Nothing depends on the values. Name the `setting` that takes them, or give the "
            "sources or the rules as a function of the value."
        )

    def results(value: object) -> _Results:
        masses = sources(value) if callable(sources) else sources
        named = pipelines(rules(value) if callable(rules) else rules, _kind(masses))
        if setting is not None:
            # A name such as inagaki:k=0 must not go on stating the value that is being replaced.
            stated = re.compile(rf"(\b{re.escape(setting)}=)[^,)+]*")
            named = {
                stated.sub(r"\1…", name) if stated.search(name) else name: pipeline
                for name, pipeline in _with_setting(named, setting, value).items()
            }
        return {name: _run(pipeline, masses) for name, pipeline in named.items()}

    found = [results(value) for value in points]
    if any(at_point.keys() != found[0].keys() for at_point in found):
        raise SettingError(
            "The names of the rules change with the value. Return them in a dictionary, as in "
            "lambda k: {'mine': Mine(k=k)}."
        )
    return _study(axis or setting or "value", points, found, show, hypotheses, truth)


def monte_carlo(
    rules: Rules,
    frame: Frame | int = 3,
    *,
    sources: int | Iterable[int] = 2,
    trials: int = 1_000,
    focal_sets: int | None = None,
    non_dogmatic: bool = False,
    kind: type[MassFunction] = RealMass,
    seed: int = 0,
    show: Show = ("ignorance", "nonspecificity", "jousselme", "agreement"),
    hypotheses: Iterable[Hypothesis] | None = None,
) -> Study:
    """Fuse random mass functions, the same for every rule, and average over the trials.

    A trial in which a rule meets a total conflict is left out of that rule's figures, and a note
    counts such trials.

    Args:
        rules: As for `as_sources_arrive`.
        frame: The hypotheses, or how many there are.
        sources: How many sources a trial fuses. Several numbers give a row for each.
        trials: How many times to draw the sources.
        focal_sets: How many each source has, as for `random_mass`.
        non_dogmatic: Whether every source has mass on Θ, which rules out a total conflict. The
            cautious rule needs that.
        kind: The kind of mass to draw.
        seed: The same seed gives the same sources.
        show: As for `as_sources_arrive`.
        hypotheses: As for `as_sources_arrive`.

    Examples:
        >>> study = monte_carlo(["dempster", "yager"], non_dogmatic=True, show="ignorance")
        >>> bool(study.mean("yager", "ignorance") > study.mean("dempster", "ignorance"))
        True
    """
    if not isinstance(frame, Frame):
        frame = Frame.of(range(whole_number(frame, "frame")))
    given = [sources] if isinstance(sources, int | Integral) else sources
    counts = sorted({whole_number(count, "sources") for count in given})
    if not counts:
        raise SettingError("`sources` needs at least one number.")
    random, shape = np.random.default_rng(seed), whole_number(trials, "trials")
    drawn = [
        random_mass(
            frame,
            seed=random,
            focal_sets=focal_sets,
            non_dogmatic=non_dogmatic,
            shape=shape,
            kind=kind,
        )
        for _ in range(counts[-1])
    ]
    return _arrivals(rules, drawn, counts, show, hypotheses, None)


def _arrivals(
    rules: Rules,
    sources: _Sources,
    counts: Sequence[int],
    show: Show,
    hypotheses: Iterable[Hypothesis] | None,
    truth: Hypothesis | None,
) -> Study:
    named = pipelines(rules, _kind(sources))
    # Later sources are absent rather than cut off, so a setting for each source keeps its place.
    found = [
        {
            name: _run(pipeline, sources, np.arange(len(sources)) < count)
            for name, pipeline in named.items()
        }
        for count in counts
    ]
    return _study("sources", tuple(counts), found, show, hypotheses, truth)


def _run(pipeline: AnyPipeline, sources: _Sources, present: BoolArray | None = None) -> Result:
    masses, names = pipeline.widen(as_list(sources, "A study")), names_of(sources)
    return pipeline.run(dict(zip(names, masses, strict=True)) if names else masses, present=present)


def _kind(sources: _Sources) -> type[MassFunction]:
    masses = as_list(sources, "A study")
    if strays := [mass for mass in masses if not isinstance(mass, MassFunction)]:
        raise SettingError(f"The sources are mass functions, but one is {strays[0]!r:.60}.")
    return narrowest_kind(
        is_open=any(mass.is_open for mass in masses),
        is_complex=any(mass.is_complex for mass in masses),
    )


def _with_setting(
    named: Mapping[str, AnyPipeline], setting: str, value: object
) -> dict[str, AnyPipeline]:
    known: set[str] = set()

    def changed(part: Method | None) -> Any:  # Any: the role of the part that it is given
        addresses = {} if part is None else settings_of(part, deep=True)
        own = {*addresses, *(address.rpartition(".")[2] for address in addresses)}
        known.update(own)
        if part is None or setting not in own:
            return part
        return registry.create(part.role, part, **{setting: value})

    found = {
        name: attrs.evolve(
            pipeline,
            steps=list(map(changed, pipeline.steps)),
            weighting=changed(pipeline.weighting),
            rule=changed(pipeline.rule),
            decision=changed(pipeline.decision),
        )
        for name, pipeline in named.items()
    }
    if setting not in known:
        raise SettingError(
            f"None of the rules has a setting {setting!r}.{nearest(setting, known)} "
            f"They have: {', '.join(sorted(known)) or 'none'}."
        )
    return found


def _study(
    axis: str,
    points: tuple[object, ...],
    found: Sequence[_Results],
    show: Show,
    hypotheses: Iterable[Hypothesis] | None,
    truth: Hypothesis | None,
) -> Study:
    """Read every quantity from every result. What has no value is NaN, and a note says why."""
    rules, notes = tuple(found[0]), dict[tuple[str, ...], str]()
    shapes = {result.present.shape[1:] for results in found for result in results.values()}
    if len(shapes) > 1:
        raise SettingError("The sources must be batches of the same shape for every value.")
    fusions: dict[tuple[str, int], Fusion] = {}
    for rule, (at, results) in itertools.product(rules, enumerate(found)):
        try:
            fusions[rule, at] = Fusion.of(results[rule])
        except (UndefinedError, TooLargeError) as error:
            notes.setdefault((rule,), f"{rule} has no result at {axis} = {points[at]}: {error}")
    if not fusions:
        raise UndefinedError(" ".join(notes.values()))

    columns = quantities(show, [f.result.fused for f in fusions.values()], hypotheses, truth)
    values = np.full((len(rules), len(columns), len(points), *shapes.pop()), np.nan, dtype=complex)
    for ((rule, at), fusion), (q, column) in itertools.product(fusions.items(), enumerate(columns)):
        try:
            values[rules.index(rule), q, at] = column.read(fusion, fusions.get((rules[0], at)))
        except (UndefinedError, TooLargeError) as error:
            notes.setdefault((rule, column.name), f"{rule} has no {column.name}: {error}")
    values = values.reshape(*values.shape[:3], -1)
    return Study(
        axis,
        points,
        rules,
        tuple(column.name for column in columns),
        values if values.imag.any() else values.real.copy(),
        frozenset(column.name for column in columns if column.is_of_truth),
        (*_conflict_notes(axis, points, fusions), *notes.values()),
    )


def _conflict_notes(
    axis: str, points: Sequence[object], fusions: Mapping[tuple[str, int], Fusion]
) -> list[str]:
    places: dict[str, list[str]] = {}
    for (rule, at), fusion in fusions.items():
        if (rows := fusion.undefined).any():
            share = f" ({rows.sum():,} of {rows.size:,} trials, left out)" if rows.size > 1 else ""
            places.setdefault(rule, []).append(f"{points[at]}{share}")
    return [
        f"{rule} is undefined because of a total conflict at {axis} = {', '.join(where)}."
        for rule, where in places.items()
    ]
