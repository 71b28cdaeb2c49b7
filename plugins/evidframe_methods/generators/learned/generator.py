"""The generator that puts the parts together."""

import attrs
import numpy as np

from evidframe import BPAGenerator, Frame, RealMass, Sources, TrainingData
from evidframe.errors import TooLargeError
from evidframe.primitives import Assignment, FloatArray, IntArray, as_sets, singletons
from evidframe_methods.generators.learned.additive import Additive
from evidframe_methods.generators.learned.encoding import Encoding
from evidframe_methods.generators.learned.examples import Examples
from evidframe_methods.generators.learned.familiarity import Familiarity
from evidframe_methods.generators.learned.kernel import Kernel
from evidframe_methods.generators.learned.relevance import learn_relevance
from evidframe_methods.generators.learned.trees import Trees
from evidframe_methods.generators.learned.voices import Voices

_SEED = 0
_MAX_CLASSES = 1000
_MAX_CHECKED_ROWS, _MAX_CHECKED_CELLS = 10_000, 2**19


@attrs.frozen(eq=False)
class LearnedModel:
    """What `Learned` has learnt.

    Attributes:
        frame: The classes.
        places: For each class, its place in the scores.
        encoding: Turns features into coordinates.
        relevance: For each feature, its weight in distances. The mean is 1.
        scorers: The model behind each source, by name.
        voices: Turns their scores into probabilities.
        familiarity: Gives the doubt by which those are discounted.
    """

    frame: Frame
    places: IntArray
    encoding: Encoding
    relevance: FloatArray
    scorers: dict[str, Kernel | Additive | Trees]
    voices: Voices
    familiarity: Familiarity

    def sources(self, features: FloatArray) -> Sources[RealMass]:
        """The evidence about some rows. A row without any value has no source."""
        points, gaps = self.encoding(features), np.isnan(features)
        scores = np.stack([scorer.scores(points) for scorer in self.scorers.values()], axis=1)
        present = np.broadcast_to(~gaps.all(axis=1), scores.shape[1:])
        doubt = self.familiarity.doubt(points, gaps @ (self.relevance * self.encoding.complete))
        doubt = np.where(present, doubt, 1)

        width = self.frame.width
        sets = as_sets([*singletons(width).tolist(), self.frame.full], width)
        shares = self.voices.shares(scores)[self.places]
        masses = np.concatenate([(1 - doubt) * shares, doubt[None]])
        assignment = Assignment(width, sets, masses, distinct=width > 1)
        batch = RealMass.from_assignment(self.frame, assignment)
        return Sources.from_batch(batch, present, tuple(self.scorers), share_features=True)


@attrs.frozen
class Learned(BPAGenerator[RealMass]):
    r"""Three sources that are trained to be fused by Dempster's rule, and that doubt strange rows.

    The sources are `kernel` (ridge regression on prototypes, in a learnt metric), `additive`
    (logistic regression with a curve for each feature) and `trees` (a random forest). From its
    class scores $f_s$, each gives

    $$m_s(\{c\}) = (1 - \delta) \operatorname{softmax}_c(a_s f_s + b), \quad m_s(\Theta) = \delta$$

    The doubt $\delta$ rises to 1 with the distance from the nearest training rows. The strengths
    $a$ and the offsets $b$ minimise the log loss of the fused pignistic probability, on scores
    for rows that were left out. That accounts for the sources sharing their features.

    Choose it for accuracy, for calibrated probabilities and to notice rows of an unknown class.
    It is this project's own method, has no settings, is deterministic and takes up to 1,000
    classes.

    Examples:
        >>> from evidframe.methods import Dempster
        >>> fitted = Learned().fit([[1.0], [2.0], [3.0], [6.0], [7.0], [8.0]], list("aaabbb"))
        >>> sources = fitted.sources([[2.5], [1000.0]])
        >>> sources.names
        ('kernel', 'additive', 'trees')
        >>> fused = Dempster().combine(sources.masses)
        >>> fused.mass("a").round(), fused.mass(fused.frame.theta).round()
        (array([1., 0.]), array([0., 1.]))
    """

    name = "learned"
    citation = "evidframe's own method, described in its guide to the learned classifier"

    @property
    def uses_row_weights(self) -> bool:
        return True

    def learn(self, data: TrainingData) -> LearnedModel:
        if (classes := len(data.frame)) > _MAX_CLASSES:
            raise TooLargeError(
                f"The learned generator takes up to {_MAX_CLASSES:,} classes, and the labels have "
                f"{classes:,}. Check that they are classes, not ids or measurements."
            )
        rng, encoding = np.random.default_rng(_SEED), Encoding.learn(data)
        examples = Examples.shuffled(encoding(data.features), data.classes, rng, data.weights)
        relevance = learn_relevance(examples, encoding.owners)
        weights = relevance[encoding.owners]

        rows = min(_MAX_CHECKED_ROWS, max(_MAX_CHECKED_CELLS // classes, 4 * classes))
        checked = examples[:rows]
        fits: dict[str, tuple[Kernel | Additive | Trees, FloatArray]] = {
            "kernel": Kernel.learn(examples, len(checked), weights),
            "additive": Additive.learn(checked, weights),
            "trees": Trees.learn(examples, len(checked), rng),
        }
        familiarity, doubt = Familiarity.learn(examples, len(checked), weights)
        held_out = np.stack([scores for _, scores in fits.values()], axis=1)
        voices = Voices.learn(held_out, doubt, checked.targets, checked.weights)
        scorers = {name: scorer for name, (scorer, _) in fits.items()}
        return LearnedModel(
            data.frame, examples.places, encoding, relevance, scorers, voices, familiarity
        )
