"""A distance that is fitted to the ratings, and predicts only sounds that it has not seen."""

from itertools import combinations_with_replacement

import numpy as np
from scipy.spatial.distance import squareform
from scipy.special import softmax

from .distances import standardised

FEWEST_SOUNDS = 8
MOST_GROUPS = 20

_PENALTIES = np.array([30, 10, 3, 1, 0.3, 0.1, 0.03])  # for each pair
_INNER_FOLDS = 5
_MOST_PAIRS = 3_000  # that one fit learns from


def held_out_distances(
    plain: np.ndarray, parts: np.ndarray, ratings: np.ndarray, seed: int
) -> np.ndarray:
    """Each pair's distance by a fit to the pairs that hold neither of its sounds.

    Of more than `MOST_GROUPS` sounds, two random groups are left out at a time.
    """
    rng, n_sounds = np.random.default_rng(seed), len(squareform(plain))
    pairs = np.transpose(np.triu_indices(n_sounds, 1))
    first, second = np.sort((rng.permutation(n_sounds) % MOST_GROUPS)[pairs]).T.astype(np.int8)
    predicted = np.empty(len(plain))
    for one, other in combinations_with_replacement(range(MOST_GROUPS), 2):
        if not (is_tested := (first == one) & (second == other)).any():
            continue
        train = np.flatnonzero(
            (first != one) & (first != other) & (second != one) & (second != other)
        )
        if len(train) > _MOST_PAIRS:
            train = rng.choice(train, _MOST_PAIRS, replace=False)
        weights = _penalty_weights(plain[train], parts[train], ratings[train], pairs[train], rng)
        fit = _Fit(plain[train], parts[train], ratings[train])
        predicted[is_tested] = fit.predict(plain[is_tested], parts[is_tested]) @ weights
    return predicted


class _Fit:
    """The plain distance, plus a ridge regression of what it leaves unexplained on the parts.

    A strong penalty gives the plain distance back. Its weight is fixed, so a fit cannot turn
    similarities into a good score.
    """

    def __init__(self, plain: np.ndarray, parts: np.ndarray, ratings: np.ndarray) -> None:
        self.mean, self.spread = ratings.mean(), ratings.std() or 1.0
        self.plain_mean, self.plain_spread = plain.mean(), plain.std() or 1.0
        self.part_means = parts.mean(axis=0, dtype=np.float64)
        base, centred = self._base(plain), parts - self.part_means
        self.slopes = base @ centred / len(base)
        centred -= np.outer(base, self.slopes)
        self.agreement = float(base @ self.target(ratings) / len(base))
        variances, directions = np.linalg.eigh(centred.T @ centred / len(base))
        along = directions.T @ (centred.T @ self.target(ratings)) / len(base)
        self.weights = directions @ (along[:, None] / (variances[:, None] + _PENALTIES))

    def target(self, ratings: np.ndarray) -> np.ndarray:
        return (ratings - self.mean) / self.spread

    def predict(self, plain: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """Pairs x penalties, on the scale of the plain distance."""
        base = self._base(plain)
        added = (parts - self.part_means - np.outer(base, self.slopes)) @ self.weights
        return plain[:, None] + added * self.plain_spread / max(self.agreement, 0.5)

    def _base(self, plain: np.ndarray) -> np.ndarray:
        return (plain - self.plain_mean) / self.plain_spread


def _penalty_weights(
    plain: np.ndarray,
    parts: np.ndarray,
    ratings: np.ndarray,
    pairs: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each penalty's weight: its likelihood in inner folds, with a sound as one observation.

    With so few sounds, the one best penalty would be chosen partly by luck. A prior that grows
    with the penalty's root makes a fit cost nothing where it has nothing to find.
    """
    sounds = np.unique(pairs, return_inverse=True)[1].reshape(pairs.shape)
    folds = (rng.permutation(sounds.max() + 1) % _INNER_FOLDS)[sounds]
    predicted = np.zeros((len(plain), len(_PENALTIES)))
    for fold in range(_INNER_FOLDS):
        is_out = (folds == fold).any(axis=1)
        fit = _Fit(plain[~is_out], parts[~is_out], ratings[~is_out])
        share = 0.5 + 0.5 * (folds[is_out, 0] == folds[is_out, 1])  # most pairs are in two folds
        predicted[is_out] += share[:, None] * fit.predict(plain[is_out], parts[is_out])
    r = np.maximum(standardised(ratings[:, None])[:, 0] @ standardised(predicted) / len(plain), 0)
    log_likelihood = -(sounds.max() + 1) / 2 * np.log(np.maximum(1 - r**2, 1e-9))
    return softmax(log_likelihood + np.log(_PENALTIES) / 2)
