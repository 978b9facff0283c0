"""The known people, each as one vector."""

import numpy as np

from .._support.arrays import Array
from ..metrics import unit_vectors


class Gallery:
    """Each person is the mean of their tracklets, in which the cameras' own looks cancel out.

    Args:
        embeddings: `(N, D)`, a row for each tracklet.
        people: The name of each row's person.
    """

    def __init__(self, embeddings: Array, people: Array):
        self.names, places = np.unique(people, return_inverse=True)
        self.sums = np.zeros((len(self.names), embeddings.shape[1]))
        np.add.at(self.sums, places, unit_vectors(embeddings))
        self._units = unit_vectors(self.sums)

    def similarities(self, embeddings: Array) -> Array:
        """`(N, people)`: the cosine similarity of each embedding to each person."""
        similarities: Array = unit_vectors(embeddings) @ self._units.T
        return similarities

    def most_alike(self, embedding: Array) -> tuple[str, float]:
        """The person whom one embedding is most like, and the similarity."""
        similarities = self.similarities(embedding[None])[0]
        return str(self.names[similarities.argmax()]), float(similarities.max())
