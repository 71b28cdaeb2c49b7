"""Methods that a script or a notebook registers."""

import pickle
import subprocess
import sys
import threading

import attrs
import pytest

from evidframe import Property, SimpleMeasure, SimpleRule, registry
from evidframe.errors import MethodLookupError, PluginError
from tests.extending.programs.one_case import MyDempster, MyEntropy

SCRIPT = """
import os
import attrs
from joblib import Parallel, delayed
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV

from evidframe import SimpleRule, registry
from evidframe.experiments import compare
from evidframe.sklearn import EvidentialClassifier

@registry.register
@attrs.frozen
class Pick(SimpleRule):
    name = "pick"
    at: int = 0
    def one_case(self, sources):
        return registry.rule("dempster").combine([sources[self.at]])

rows, classes = load_iris(return_X_y=True)

def scores(jobs):
    grid = {"rule": ["pick", "pick:at=3", Pick(at=2), "sequential:rule=pick,rule.at=1"]}
    search = GridSearchCV(EvidentialClassifier("ode"), grid, cv=2, n_jobs=jobs, error_score="raise")
    return search.fit(rows, classes).cv_results_["mean_test_score"].tolist()

alone = scores(1)
assert scores(2) == alone and alone[0] < alone[1]

def where_and_what(name):
    return os.getpid(), registry.name_of(registry.rule(name)), registry.rule(name).at

@registry.register
@attrs.frozen
class Pick(Pick):  # the cell is run again, and the workers are still alive
    name = "pick"
    at: int = 3

found = Parallel(2, backend="loky")(delayed(where_and_what)("pick") for _ in range(2))
assert all(pid != os.getpid() and rest == ["pick", 3] for pid, *rest in found), found

tables = [compare(["ode+pick"], ["iris"], repeats=1, jobs=jobs).table() for jobs in (1, 2)]
assert str(tables[0]) == str(tables[1])
"""


def test_a_method_from_main_works_in_parallel_workers(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def test_a_scope_undoes_its_registrations_even_after_an_error():
    before = registry.entries()
    with registry.scoped(MyDempster):
        with pytest.raises(ZeroDivisionError), registry.scoped():  # noqa: PT012
            registry.register(MyEntropy)
            pickle.loads(pickle.dumps(registry))
            _ = 1 / 0
        assert registry.rule("my_dempster") == MyDempster()
        with pytest.raises(MethodLookupError):
            registry.measure("my_entropy")
    assert registry.entries() == before


def test_a_method_that_cannot_be_sent_says_so_only_when_it_is_asked_for():
    lock = threading.Lock()

    class Locked(SimpleMeasure):
        name = "locked"

        def one_case(self, mass):
            return lock.locked()

    with registry.scoped(Locked, MyEntropy):
        sent = pickle.dumps(registry)
    with registry.scoped():
        assert pickle.loads(sent).measure("my_entropy") == MyEntropy()
        with pytest.raises(PluginError, match=r"Locked could not be sent.*lock"):
            registry.measure("locked")


def rule_class(annotations=None, decorate=attrs.frozen, **members):
    members = {"name": "mine", "one_case": lambda _, sources: sources[0]} | members
    return decorate(type("Mine", (SimpleRule,), members | {"__annotations__": annotations or {}}))


class Quoted(SimpleRule["RealMass", "RealMass"]):
    name = "quoted"


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (rule_class(name="dempster"), "'dempster' is taken by Dempster of evidframe"),
        (rule_class(name=None), "needs its own name"),
        (rule_class({"name": str}), "An annotation makes name a setting"),
        (rule_class({"k": float}, decorate=lambda cls: cls, k=1.0), "needs @attrs.frozen"),
        (rule_class(properties={Property.COMMUTATIVE}), "join them with"),
        (type("Mine", (SimpleRule,), {"name": "mine"}), "lacks one_case"),
        (Quoted, "without quotes"),
        (MyDempster(), "Register the class MyDempster"),
        (print, "not a subclass of a role"),
    ],
)
def test_registration_says_what_a_class_lacks(method, message):
    with registry.scoped(), pytest.raises(PluginError, match=message):
        registry.register(method)


@pytest.mark.parametrize(
    ("name", "hint"),
    [("demster", "Did you mean 'dempster'"), ("PCR6", "'pcr6'"), ("kang", "It is a generator")],
)
def test_a_mistyped_name_suggests_the_nearest(name, hint):
    with pytest.raises(MethodLookupError, match=hint):
        registry.rule(name)
