"""The base of the pairwise measures that compare one vector for each source."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from evidframe import PairwiseMeasure
from evidframe.primitives import FloatArray, In_contra, Mass, blocks


@attrs.frozen
class VectorMeasure(PairwiseMeasure[In_contra]):
    """A symmetric measure that is 0 on equal sources, whose matrix prepares each source once."""

    @abstractmethod
    def vectors(self, sources: Sequence[In_contra]) -> FloatArray:
        """What is compared, with shape `(length, sources, *batch)`."""

    @abstractmethod
    def compare(self, first: FloatArray, second: FloatArray) -> FloatArray:
        """The measure between vectors along the first axis. The other axes broadcast."""

    def formula(self, first: In_contra, second: In_contra) -> FloatArray:
        vectors = self.vectors([first, second])
        return self.compare(vectors[:, 0], vectors[:, 1])

    def matrix_formula(self, sources: Sequence[In_contra]) -> FloatArray:
        vectors, count, shape = self.vectors(sources), len(sources), sources[0].shape
        vectors = vectors.reshape(len(vectors), count, -1 if vectors.size else 0)
        matrix = np.asarray(np.zeros((count, *vectors.shape[1:])), like=vectors)  # for gradients
        for rows in blocks(vectors.shape[2], len(vectors) * count):
            for i in range(1, count):
                row = self.compare(vectors[:, i : i + 1, rows], vectors[:, :i, rows])
                matrix[i, :i, rows] = matrix[:i, i, rows] = row
        return matrix.reshape(count, count, *shape)


def for_each(formula: Callable[[Mass], FloatArray], sources: Sequence[Mass]) -> FloatArray:
    """A formula's result for every source, with the source axis just before the batch axes."""
    first = sources[0]
    if first.shape:
        return np.stack([formula(source) for source in sources], axis=-1 - len(first.shape))
    return formula(first.stack(sources))
