"""Logistic regression in which an example's score is the highest among its rows."""

import numpy as np

_SHRINKAGE = 0.05
_HOPELESS = 0.005  # the share of examples that no score could get right; it bounds what one costs
_ROUNDS, _ROWS_KEPT, _STEPS = 4, 6, 25
_SOFTNESS = 0.3  # of the maximum, in log-odds


def highest(example, weights):
    """`weights` begins with the prior."""
    if not len(example.terms):
        return -np.inf
    return weights[0] + (example.terms @ weights[1:]).max()


def loss(examples, weights):
    scores = np.array([highest(each, weights) for each in examples])
    is_visit = np.array([each.kind != "nuisance" for each in examples])
    chances = _chances(np.where(is_visit, scores, -scores))[1]
    return -np.log(chances) @ [each.weight for each in examples]


def fit(examples, start, used=None):
    """Weights from `start` on, of which only those marked `used` may differ from 0."""
    used = np.ones(len(start), bool) if used is None else used
    examples = [each for each in examples if len(each.terms)]
    weights = np.array(start) * used
    is_visit = np.array([each.kind != "nuisance" for each in examples])
    costs, rows = np.array([each.weight for each in examples]), []
    for _ in range(_ROUNDS):
        # Only an example's highest rows matter, so the rest are left out of the descent.
        rows.append([_best_rows(each.terms, weights) for each in examples])
        table = np.concatenate(rows, axis=1)
        table = np.concatenate([np.ones((*table.shape[:2], 1)), table], axis=2)[..., used]
        weights[used] = _descend(table, is_visit, costs, weights[used])
    return weights


def _best_rows(terms, weights):
    return terms[np.resize(np.argsort(terms @ -weights[1:])[:_ROWS_KEPT], _ROWS_KEPT)]


def _chances(margins):
    plain = 1 / (1 + np.exp(-np.clip(margins, -30, 30)))
    return plain, plain + _HOPELESS * (1 - plain)


def _descend(table, is_visit, costs, weights):
    """Damped Newton steps."""
    signs = np.where(is_visit, 1, -1)
    shrinkage = np.r_[0, np.full(len(weights) - 1, 2 * _SHRINKAGE)]
    for _ in range(_STEPS):
        scores = table @ weights
        shares = np.exp((scores - scores.max(1, keepdims=True)) / _SOFTNESS)
        best = np.einsum("er,erw->ew", shares / shares.sum(1, keepdims=True), table)
        plain, chances = _chances(signs * (best @ weights))
        slopes = costs * plain * (1 - plain) / chances
        gradient = shrinkage * weights - (signs * slopes) @ best
        curvature = (best.T * slopes) @ best + np.diag(shrinkage + 0.1)
        weights = weights - 0.6 * np.linalg.solve(curvature, gradient)
    return weights
