"""Butler, Bove and Sridharan's segmenter, step by step in floating point, without clean-up.

It shares nothing with segcore. Where the paper is silent: the first frame fills the heaviest
cluster, an empty cluster matches nothing, and a miss is foreground.
"""

import numpy as np

NEW_CLUSTER_WEIGHT = 0.01


class PaperReference:
    def __init__(self, settings):
        self.settings = settings
        self.weights = None  # (pairs, K), heaviest first
        self.centroids = None  # (pairs, K, 4): Y1, Cb, Y2, Cr

    def apply(self, frame):
        pairs = frame.reshape(-1, 4).astype(float)
        if self.weights is None:
            self.weights = np.zeros((len(pairs), self.settings.clusters))
            self.centroids = np.full((*self.weights.shape, 4), np.inf)
            self.weights[:, 0], self.centroids[:, 0] = 1, pairs

        found, chosen = self._match(pairs)
        self._adapt(np.flatnonzero(found), chosen[found], pairs[found])
        self._replace(~found, pairs[~found])
        chosen_weight = self.weights[np.arange(len(pairs)), chosen]
        p = np.where(self.weights > chosen_weight[:, None], self.weights, 0).sum(axis=1)
        self._sort()
        foreground = ~found | (p > self.settings.foreground_p)
        return foreground.reshape(frame.shape[0], -1).repeat(2, axis=1)

    def _match(self, pairs):
        distance = abs(self.centroids - pairs[:, None])
        luma_near = distance[..., 0] + distance[..., 2] <= self.settings.luma_threshold
        chroma_near = distance[..., 1] + distance[..., 3] <= self.settings.chroma_threshold
        matches = luma_near & chroma_near
        return matches.any(axis=1), matches.argmax(axis=1)

    def _adapt(self, where, chosen, pairs):
        rate = 2.0**-self.settings.learning_shift
        self.centroids[where, chosen] += rate * (pairs - self.centroids[where, chosen])
        self.weights[where] *= 1 - rate
        self.weights[where, chosen] += rate

    def _replace(self, where, pairs):
        self.centroids[where, -1] = pairs
        self.weights[where, -1] = NEW_CLUSTER_WEIGHT
        self.weights[where] /= self.weights[where].sum(axis=1, keepdims=True)

    def _sort(self):
        unsorted = (np.diff(self.weights) > 0).any(axis=1)
        order = np.argsort(-self.weights[unsorted], axis=1, kind="stable")
        self.weights[unsorted] = np.take_along_axis(self.weights[unsorted], order, axis=1)
        self.centroids[unsorted] = np.take_along_axis(self.centroids[unsorted], order[..., None], 1)
