"""One interface to evidframe and to each peer, through their public APIs.

A mass function comes as `n` and a dictionary from bitmask to mass, and `read` gives one back.
"""

import functools
import string

import evidencelib
import numpy as np
import pybelief
import pyds
import torch
import torchbelief
from TensorBeliefFunction.tensords import TensorMassFunction
from TensorBeliefFunction.tensords_mask import TensorMassFunctionMask

from evidframe import Frame, RealMass, conflict, registry

torch.set_num_threads(1)
torch.set_grad_enabled(False)


@functools.cache
def labels(n):
    return tuple(string.ascii_lowercase[:n]) if n <= 26 else tuple(f"h{at}" for at in range(n))


def named(n, masses):
    return {
        frozenset(label for at, label in enumerate(labels(n)) if mask >> at & 1): value
        for mask, value in masses.items()
    }


def unnamed(n, items):
    bits = {label: 1 << at for at, label in enumerate(labels(n))}
    return {sum(bits[label] for label in focal): value for focal, value in items}


def dense(n, masses):
    array = np.zeros(1 << n)
    array[list(masses)] = list(masses.values())
    return array


class Evidframe:
    name = "evidframe"
    frame = staticmethod(functools.cache(lambda n: Frame.of(labels(n))))

    def __init__(self, n):
        self.n, self.build = n, functools.partial(RealMass, self.frame(n))
        self.dempster = registry.rule("dempster").combine
        self.bel, self.pl, self.betp = RealMass.bel, RealMass.pl, RealMass.pignistic
        self.commonality = RealMass.commonality
        self.discount = lambda mass, kept: mass.discount(reliability=kept)
        self.conflict = lambda first, second: conflict([first, second])

    @functools.cached_property
    def pcr6(self):
        return registry.rule("pcr6").combine

    def load(self, masses):
        if len(masses) == (1 << self.n) - 1:
            return RealMass.from_dense(self.frame(self.n), dense(self.n, masses))
        return self.build(named(self.n, masses))

    def read(self, mass):
        return mass.assignment.entries()


class Pybelief:
    name = "pybelief"

    def __init__(self, n):
        self.n, self.labels, kind = n, labels(n), pybelief.MassFunction
        self.dempster = functools.partial(functools.reduce, kind.combine_dempster)
        self.bel, self.pl, self.betp = kind.belief, kind.plausibility, kind.pignistic
        self.commonality = kind.commonality
        self.discount = lambda mass, kept: mass.discount(1 - kept)
        self.conflict = lambda first, second: first.conflict(second)

    def decide(self, sources):
        probabilities = self.dempster(sources).pignistic()
        return max(probabilities, key=probabilities.get)

    def build(self, masses):
        return pybelief.MassFunction(self.labels, named_focal_elements=masses)

    def load(self, masses):
        return pybelief.MassFunction(self.labels, masses)

    def read(self, mass):
        return mass.focal_elements()


class Pyds:
    name = "py_dempster_shafer"

    def __init__(self, n):
        self.n, self.build = n, pyds.MassFunction
        self.dempster = functools.partial(functools.reduce, self.build.combine_conjunctive)

    def load(self, masses):
        return self.build(named(self.n, masses))

    def read(self, mass):
        return unnamed(self.n, mass.items())


class Evidencelib:
    name = "evidencelib"

    def __init__(self, n):
        self.n, self.frame = n, evidencelib.Frame.dst(labels(n))

    def load(self, masses):
        return self.frame.mass({"|".join(s): value for s, value in named(self.n, masses).items()})

    def dempster(self, sources):
        return functools.reduce(evidencelib.MassFunction.dempster, sources)

    def pcr6(self, sources):
        return sources[0].pcr6(*sources[1:])

    def read(self, mass):
        return unnamed(self.n, ((key.split("|"), value) for key, value in mass.to_dict().items()))


class Torchbelief:
    name = "torchbelief"

    def __init__(self, n):
        self.n, self.frame = n, torchbelief.Frame(n)

    def load(self, masses):
        return torch.from_numpy(dense(self.n, masses))

    def dempster(self, sources):
        return functools.reduce(lambda a, b: torchbelief.dempster(a, b, self.frame)[0], sources)

    def pcr6(self, sources):
        return torchbelief.pcr6(sources, self.frame)[0]

    def read(self, mass):
        return dict(enumerate(mass.tolist()))


class TorchbeliefSparse:
    name = "torchbelief, sparse"

    def __init__(self, n):
        self.n = n

    def load(self, masses):
        weights = torch.tensor(list(masses.values()), dtype=torch.float64)
        return torchbelief.SparseMass(torch.tensor(list(masses)), weights, self.n)

    def dempster(self, sources):
        return functools.reduce(lambda a, b: a.dempster(b)[0], sources)

    def read(self, mass):
        return dict(zip(mass.focal.tolist(), mass.weight.tolist(), strict=True))


class TensorBelief:
    name, kind = "TensorBeliefFunction", TensorMassFunction

    def __init__(self, n):
        self.n = n
        self.kind.SetFrame(labels(n))
        self.dempster = functools.partial(functools.reduce, self.kind.Combine)

    def load(self, masses):
        return self.kind(dense(self.n, masses))

    def read(self, mass):
        return dict(enumerate(mass.vec.tolist()))


class TensorBeliefMask(TensorBelief):
    kind = TensorMassFunctionMask
