"""Every bundled method keeps the contract of its role and its own claims."""

import pytest

from evidframe import DSmFrame, registry
from evidframe.lookup.description import describe
from evidframe.testing import check_method, conformance_report
from tests.extending.examples import BUNDLED, OTHER_SETTINGS, example, label

TAKE_MASSES = {"rule", "weighting", "step", "measure", "transform", "decision"}
MAY_BE_REFUSED = {"large frame", "shortcut equals fusion"}


@pytest.mark.parametrize("entry", BUNDLED, ids=label)
def test_it_conforms(entry):
    report = conformance_report(example(entry), trials=10)
    unmet = [f for f in report.findings if f.failed or not (f.held or f.name in MAY_BE_REFUSED)]
    assert not unmet, "\n".join(map(str, unmet))


@pytest.mark.parametrize(("role", "text"), OTHER_SETTINGS)
def test_it_conforms_with_other_settings(role, text):
    check_method(registry.create(role, text), trials=5)


@pytest.mark.parametrize("entry", [e for e in BUNDLED if e.role in TAKE_MASSES], ids=label)
def test_it_conforms_or_refuses_where_labels_overlap(entry):
    a, _, c = (free := DSmFrame(["a", "b", "c"])).propositions
    report = conformance_report(example(entry), trials=2, frame=free.with_empty(a & c))
    assert not [str(f) for f in report.failures if "refused every input" not in f.counterexample]


@pytest.mark.parametrize("entry", BUNDLED, ids=label)
def test_it_is_described(entry):
    description = describe(entry)
    assert description.summary
    assert description.citation
    assert all(setting.meaning for setting in description.settings)
    assert ">>>" not in description.details
