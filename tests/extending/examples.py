"""The bundled methods, with settings for those that need some."""

from evidframe import registry

BUNDLED = [entry for entry in registry.entries() if entry.distribution == "evidframe"]

REQUIRED = {
    ("decision", "probability"): "transform=pnpl",
    ("rule", "grouped"): "groups=[[0, 2], [1]],within=yager,between=pcr6",
    ("rule", "normalized"): "rule=cautious",
    ("rule", "sequential"): "rule=yager",
    ("rule", "switch"): "low=dempster,high=dempster+murphy,threshold=0.3",
    ("step", "contextual_discount"): "reliability={'a': 0.9, 'b': 0.5}",
    ("step", "discount"): "reliability=0.8",
    ("step", "reframe"): "frame=['a', 'b', 'c', 'd', 'e']",
    ("step", "summarize"): "focal_sets=2",
    ("weighting", "fixed"): "values=[3, 1, 2]",
}

OTHER_SETTINGS = [
    ("decision", "expected_utility:criterion=hurwicz"),
    ("decision", "pignistic:threshold=0.6"),
    ("mapping", "ode:groups=3"),
    ("rule", "bold:normalized=true"),
    ("rule", "cautious:normalized=true"),
    ("rule", "dsm_hybrid:model=[['a', 'b']]"),
    ("rule", "evidential_reasoning:weights=[0.5, 0.3, 0.2]"),
    ("rule", "inagaki:k=0.3"),
    ("rule", "mahler:prior={'a': 0.5, 'b': 0.3, 'c': 0.1, ('a', 'c'): 0.1}"),
    ("rule", "sequential:rule=conjunctive"),
    ("rule", "unified:weights={'a': 0.25, ('a', 'b'): 0.75}"),
    ("step", "discount:reliability=[0.9, 0.5]"),
    ("step", "learned_discount:by_class=true"),
    ("transform", "dsmp:epsilon=0"),
]


def text_of(entry):
    settings = REQUIRED.get((entry.role, entry.name))
    return f"{entry.name}:{settings}" if settings else entry.name


def example(entry):
    return registry.create(entry.role, text_of(entry))


def label(entry):
    return f"{entry.role}-{entry.name}"
