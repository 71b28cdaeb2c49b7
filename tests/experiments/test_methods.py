import attrs
import pytest
from sklearn.naive_bayes import GaussianNB

from evidframe import SimpleRule, registry
from evidframe.errors import EvidframeError
from evidframe.experiments import compare
from evidframe.experiments.method_names import classifier, classifiers, completed
from evidframe.methods import Dempster


def trusting(default):
    """A script's rule, as it is after an edit of its default."""

    @attrs.frozen
    class Trusting(SimpleRule):
        name = "trusting"
        source: int = default

        def one_case(self, sources):
            return sources[self.source]

    return Trusting


def test_each_part_of_a_text_finds_its_role():
    model = classifier("pignistic:threshold=0.05e+1 + jousselme+rule=dempster+xu")
    parts = model.generator, model.rule, model.weighting, model.decision
    assert parts == ("xu", "dempster", "jousselme", "pignistic:threshold=0.05e+1")
    assert classifier("svm:C=1e+3,kernel=linear").estimator.get_params()["C"] == 1000


def test_a_generator_gets_the_rule_for_its_kind_of_mass():
    methods = ["triangular_open", "complex_gaussian:phase=0.2+cbet"]
    assert [model.build_pipeline().rule.name for model in classifiers(methods).values()] == [
        "gcr",
        "cecr",
    ]
    assert compare(methods, "iris", repeats=1).scores().values.min() > 0.8


def test_defaults_fill_only_the_open_roles():
    defaults = {"rule": "cecr", "weighting": None}
    texts = [completed(text, defaults) for text in ["xu", "xu+dempster", "svm"]]
    assert texts == ["xu+cecr", "xu+dempster", "svm"]


def test_objects_are_named_by_their_settings():
    methods = [Dempster(), registry.generator("xu"), GaussianNB(var_smoothing=1)]
    methods.append(registry.decision("pignistic", threshold=0.5))
    names = list(classifiers(methods))
    assert names == ["Dempster", "Xu", "GaussianNB(var_smoothing=1)", "MaxPignistic(threshold=0.5)"]
    assert classifiers(methods[1])[names[1]].generator == methods[1]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ("odee", "Did you mean 'ode'"),
        ("", "no generator, rule"),
        ("xu+kernel", "as in ode:support=kernel"),
        ([registry.support("kernel")], "as in ode:support=kernel"),
        ("ode+xu", "one generator, not ode and xu"),
        ("complex_gaussian+dempster", "ComplexMass"),
        ("svm+dempster", "takes no rule"),
        ("svm:c=1", "Did you mean 'C'"),
        ("ode:colour=red", "no setting 'colour'"),
        (["xu", "xu"], "given twice"),
        ([], "no method"),
        ([GaussianNB], "an instance"),
        ([3], "cannot classify"),
    ],
)
def test_bad_methods_are_refused_before_the_run(methods, message):
    with pytest.raises(EvidframeError, match=message):
        compare(methods, "iris")


def test_editing_a_registered_method_runs_only_that_one_again(tmp_path):
    def recalled(default):
        calls = []
        with registry.scoped(trusting(default)):
            settings = {"checkpoint": tmp_path / "run", "progress": lambda *c: calls.append(c[0])}
            assert not compare(["ode", "trusting"], "iris", repeats=1, **settings).failures
        return calls[0]

    assert [recalled(0), recalled(0), recalled(3)] == [0, 10, 5]


def test_steps_and_whole_pipelines_reach_the_estimator():
    silence = "discount:reliability=0"
    pipeline = registry.pipeline("yager", "jousselme", steps=silence, use_weights="discount")
    silenced = [f"xu+{silence}", registry.step(silence), pipeline]
    assert compare(silenced, "iris", repeats=1).scores().values[0] == pytest.approx([1 / 3] * 3)
    features, labels = [[1.0], [2.0], [4.0], [5.0]], list("aabb")
    fitted = classifier(pipeline).fit(features, labels)
    assert fitted.pipeline_ == attrs.evolve(pipeline, on_total_conflict="vacuous")
    doubt = "discount:reliability=0.9"
    assert classifier(f"{doubt}+xu+{silence}").steps == (doubt, silence)
