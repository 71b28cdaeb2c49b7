"""Time every registered method through each interface: `python -m tests.benchmarks.sweep [WORD]`.

For a batch it gives time and peak memory, and how both grow at ten times the rows, sources,
hypotheses and focal sets. Inputs are fresh and random. WORD picks methods by role or name.
"""

import contextlib
import functools
import sys
import tempfile
import time
import tracemalloc

import attrs
import numpy as np
from click.testing import CliRunner
from threadpoolctl import threadpool_limits

from evidframe import DSmFrame, EvidframeError, Frame, PairwiseMeasure, RealMass, registry
from evidframe.cli import main as command_line
from evidframe.io import save
from evidframe.primitives import widened
from evidframe.sklearn import EvidentialClassifier
from evidframe.text_table import TextTable

RNG = np.random.default_rng()
SETTINGS = {
    "sequential": ":rule=yager",
    "normalized": ":rule=cautious",
    "switch": ":low=dempster,high=yager,threshold=0.5",
    "discount": ":reliability=0.9",
    "contextual_discount": ":reliability={'h0': 0.9, 'h1': 0.5}",
    "summarize": ":focal_sets=3",
    "probability": ":transform=dsmp",
}
FOR_KIND = {(True, False): "mgcr", (False, True): "cecr", (True, True): "gcecr"}
TRAINED = ("generator", "support", "mapping")


@attrs.frozen
class Size:
    rows: int = 1000
    sources: int = 3
    hypotheses: int = 4
    focal_sets: int = 4

    def tenfold(self, what):
        grown = attrs.evolve(self, **{what: 10 * getattr(self, what)})
        return attrs.evolve(grown, hypotheses=8) if what == "focal_sets" else grown


def random_sources(size, kind=RealMass, name=""):
    frame = Frame.of([f"h{at}" for at in range(size.hypotheses)])
    if name.startswith("dsm_"):
        frame = DSmFrame(frame.labels)
    sources = []
    for _ in range(size.sources):
        sets = {frozenset(frame)} | ({frozenset()} if name == "bold" else set())
        while len(sets) < size.focal_sets:
            sets.add(frozenset(x for x in frame if RNG.random() < 0.5) or frozenset(frame))
        values = RNG.dirichlet(np.ones(len(sets)), size.rows or ()).T
        masses = dict(zip(sets, values, strict=True))
        sources.append(
            kind(frame, masses) if name == "bold" else widened(RealMass(frame, masses), kind)
        )
    return sources


def method_for(entry, size):
    numbers = list(range(size.sources))
    each_source = {
        "fixed": {"values": range(1, size.sources + 1)},
        "grouped": {"groups": [numbers[:2], numbers[2:]], "within": "mean", "between": "dempster"},
        "reframe": {"frame": Frame.of([f"h{at}" for at in range(size.hypotheses + 1)])},
    }.get(entry.name, {})
    return registry.create(entry.role, entry.name + SETTINGS.get(entry.name, ""), **each_source)


def parts_with(method):
    """The method, and the least that it needs around it in a pipeline."""
    kind = method.gives if method.role == "generator" else method.accepts[0]
    rule = FOR_KIND.get((kind.is_open, kind.is_complex), "dempster")
    if method.role == "step":
        return {"rule": rule, "steps": [method]}
    return {"rule": rule, {"transform": "decision"}.get(method.role, method.role): method}


def directly(entry, size):
    method = method_for(entry, size)
    sources = random_sources(size, method.accepts[-(entry.name == "bold")], entry.name)
    if isinstance(method, PairwiseMeasure):
        return functools.partial(method.matrix, sources)
    verb = {"rule": "combine", "weighting": "weights", "step": "apply"}.get(entry.role)
    if verb:
        return functools.partial(getattr(method, verb), sources)
    return functools.partial(getattr(method, "decide", method), sources[0])


def in_pipeline(entry, size):
    pipeline = registry.pipeline(**parts_with(method_for(entry, size)))
    sources = pipeline.widen(random_sources(size, name=entry.name))
    return lambda: pipeline.run(sources).decision


def in_estimator(entry, size, fit=False):
    method = method_for(entry, size)
    if entry.role in ("support", "mapping"):
        method = registry.generator("ode", **{entry.role: method})
    y = np.arange(max(size.rows, 200)) % size.hypotheses
    X = RNG.normal(size=(size.hypotheses, size.sources))[y] + RNG.normal(
        size=(len(y), size.sources)
    )
    model = EvidentialClassifier(**{"generator": "ode"} | parts_with(method))
    if fit:
        return functools.partial(model.fit, X, y)
    return functools.partial(model.fit(X[:200], y[:200]).predict_proba, X[: size.rows or 1])


def on_command_line(entry, size, folder):
    role, name = {"transform": "decision"}.get(entry.role, entry.role), entry.name
    if role in TRAINED:
        method = name if role == "generator" else f"ode:{role}={name}"
        arguments = ["evaluate", "iris", "--repeats", "1", "--jobs", "1", "--method", method]
    else:
        path, sources = f"{folder}/sources.json", random_sources(size, name=name)
        save({f"s{at}": source for at, source in enumerate(sources)}, path)
        rule = ["--rule", parts_with(method_for(entry, size))["rule"]] if role != "rule" else []
        settings = ":values=[1,2,3]" if name == "fixed" else SETTINGS.get(name, "")
        arguments = ["fuse", path, *rule, f"--{role}", name + settings]

    def run():
        if (
            result := CliRunner().invoke(command_line, arguments, catch_exceptions=False)
        ).exit_code:
            raise EvidframeError(result.output)

    return run


def measured(prepare, memory=False):
    """Seconds and peak bytes, or None if the method refuses the input."""
    with contextlib.suppress(EvidframeError):
        times = []
        while len(times) < 3 and sum(times) < 0.3:
            run, start = prepare(), time.process_time()
            run()
            times.append(time.process_time() - start)
        if not memory:
            return min(times), None
        with contextlib.ExitStack() as stack:
            tracemalloc.start()
            stack.callback(tracemalloc.stop)
            run()
            return min(times), tracemalloc.get_traced_memory()[1]
    return None


def line_for(entry, folder):
    batch, one, is_trained = Size(), Size(rows=0), entry.role in TRAINED
    main_way = in_estimator if is_trained else directly

    def timed(interface, size, *more, applies=True):
        found = applies and measured(lambda: interface(entry, size, *more))
        return f"{found[0] * 1e3:.3g}" if found else "refused" if applies else ""

    def growth(what):
        grown = measured(lambda: main_way(entry, batch.tenfold(what)), memory=True)
        return (
            f"{grown[0] / base[0]:.2g} / {grown[1] / base[1]:.2g}" if grown and base else "refused"
        )

    base, is_part = measured(lambda: main_way(entry, batch), memory=True), entry.role != "measure"
    return [
        f"{entry.role} {entry.name}",
        timed(main_way, one),
        f"{base[0] * 1e3:.3g} / {base[1] / 1e6:.2g}" if base else "refused",
        timed(in_pipeline, batch, applies=is_part and not is_trained),
        timed(in_estimator, batch, is_trained, applies=is_part and entry.role != "step"),
        timed(on_command_line, one, folder, applies=is_part and entry.role != "step"),
        *(growth(what) for what in ("rows", "sources", "hypotheses")),
        "" if is_trained else growth("focal_sets"),
    ]


def main(*words):
    print(f"Times in ms and memory in MB for {Size()}; growth as time / memory.")
    print("Generators: one and batch are predict_proba, and estimator is fit.")
    header = ["method", "one", "batch", "pipeline", "estimator", "command"]
    header += ["10× rows", "10× sources", "10× labels", "10× sets"]
    entries = [e for e in registry.entries() if not words or {e.role, e.name} & set(words)]
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        print(TextTable(header, [line_for(entry, folder) for entry in entries]).to_text())


if __name__ == "__main__":
    main(*sys.argv[1:])
