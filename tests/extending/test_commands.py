"""`evidframe methods` and `evidframe check`."""

import attrs
import pytest

from evidframe import Property, SimpleMeasure, registry
from evidframe.methods import Yager


def test_the_list_has_role_name_kinds_and_distribution(run):
    lines = [" ".join(line.split()) for line in run("methods").splitlines()]
    assert len(lines) == 1 + len(registry.entries())
    assert {
        "role name kinds distribution",
        "rule dempster real evidframe",
        "rule conjunctive real, open → open evidframe",
        "rule gcecr open complex evidframe",
        "generator complex_gaussian → complex evidframe",
        "step discount any evidframe",
    } <= set(lines)


def test_a_page_has_the_formula_the_settings_the_claims_and_the_source(run):
    page = run("methods", "discount")
    assert r"m'(A) = \alpha\, m(A)" in page
    assert "reliability (required): One number for all sources" in page
    assert "Source: Shafer (1976)" in page
    assert "threshold = 0.0" in run("methods", "pignistic:threshold=0.7")
    assert "Claims: commutative, associative, vacuous neutral" in run("methods", "dempster")


def test_a_name_of_several_roles_shows_each_unless_one_is_chosen(run):
    titles = ["jousselme: a measure from evidframe", "jousselme: a weighting from evidframe"]
    assert all(title in run("methods", "jousselme") for title in titles)
    assert titles[0] not in run("methods", "jousselme", "--role", "weighting")
    assert run("check", "jousselme", "--trials", 2).count("its role and its claims") == 2


def test_a_method_with_no_docstring_and_a_broken_constructor_is_still_shown(run):
    @attrs.frozen
    class Bare(SimpleMeasure):
        name = "bare"

        def __attrs_post_init__(self):
            raise RuntimeError

        def one_case(self, mass):
            return 0

    with registry.scoped(Bare):
        assert " bare " in run("methods")
        assert run("methods", "bare").startswith("bare: a measure from script\n\nKinds: real\n")


def test_a_failed_axiom_is_no_fault_but_a_false_claim_is(run):
    @attrs.frozen
    class Boastful(Yager):
        name = "boastful"
        properties = Property.ASSOCIATIVE

    report = run("check", "yager", "--trials", 10)
    assert "A2 commutativity: held on 10 trials" in report
    assert "A3 associativity: failed\n      frame: {a, b}\n      m1: " in report
    with registry.scoped(Boastful):
        assert "associative: failed" in run("check", "boastful", "--trials", 10, status=1)


def test_settings_labels_and_sources_are_given_on_the_command_line(run):
    name = "contextual_discount:reliability={'gear': 0.9, 'shaft': 0.5}"
    assert "refused every input" in run("check", name, "--trials", 2, status=1)
    run("check", name, "--trials", 2, "--frame", "gear, shaft")
    run("check", "fixed:values=[1, 2, 3, 4, 5]", "--trials", 2, "--sources", 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("methods demster", "Did you mean 'dempster'?"),
        ("methods --role rules", "Did you mean 'rule'?"),
        ("check yagr", "Did you mean 'yager'?"),
        ("check discount", "needs the setting reliability"),
        ("check inagaki:kk=1", "no setting 'kk'"),
        ("check --table kang", "It is a generator"),
        ("check yager --frame a,a", "cannot repeat a label"),
    ],
)
def test_a_mistake_gets_a_short_message(run, arguments, message):
    assert message in run(*arguments.split(), status=1)
