"""Turning several costs of each class into probabilities, and into a degree of novelty.

Both are calibrated on references that were held out while the costs were learnt. Costs come as
``(specimens, classes, experts)`` arrays: an expert is one way of comparing a specimen with a class.
"""

from __future__ import annotations

from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from frustule._types import Booleans, Floats, Integers

# How far, as a standard deviation of its log, a weight is expected to lie from its usual value.
_WEIGHT_FREEDOM = 0.7
# The usual standard deviation of a class's cost among its own members, and as how many held-out
# references that knowledge counts.
_USUAL_SPREAD = 0.3
_USUAL_COUNT = 10
# Some classes vary more than others. This share of the difference is allowed for, and less for a
# class with few references, which is taken to have this many more of the ordinary kind.
_ALLOWANCE_SHARE = 0.55
_ORDINARY_MEMBERS = 2
# With one reference a class, the limit is set where it lets in this share of other classes.
_STRANGERS_NAMED = 0.7
_GREATEST_BOOST = 6


class Expert(NamedTuple):
    """One way of comparing a specimen with a class."""

    evidence: str
    #: Its weight in the probabilities, until held-out references show a better one.
    usual_weight: float
    #: Its weight in the novelty.
    novelty_weight: float
    #: The share of `Metric.scarcity` that is taken off its costs, to be fair to small classes.
    fairness: float
    #: The usual weight is raised, if need be, until the weighted costs of classes spread this far.
    least_say: float = 0.0


class Fusion(NamedTuple):
    """The fitted state for one combination of evidence, as plain arrays."""

    #: Of shape ``(experts,)``: probabilities fall off as ``exp(-costs @ weights)``.
    weights: Floats
    #: A specimen's novelty is ``costs[best] @ novelty_weights - baselines[best]``.
    novelty_weights: Floats
    baselines: Floats

    @classmethod
    def learn(
        cls, costs: Floats, classes: Integers, experts: list[Expert], known_share: float
    ) -> Self:
        """Fit to the costs of held-out references, whose true `classes` are given.

        `known_share` of the specimens of known classes should get a novelty of at most 1.
        """
        usual = usual_weights(experts)
        costs, possible = _filled(costs, usual)
        known = possible[np.arange(len(classes)), classes]
        prior = usual * _boosts(costs, possible, experts)
        weights = _best_weights(costs[known], possible[known], classes[known], prior)

        own = costs[known, classes[known]]
        squares = ((own - own.mean(axis=0)) ** 2).sum(axis=0) if len(own) else 0
        spreads = np.sqrt((squares + _USUAL_COUNT * _USUAL_SPREAD**2) / (len(own) + _USUAL_COUNT))
        shares = np.array([expert.novelty_weight for expert in experts])
        novelty_weights = shares / shares.sum() / spreads
        best = np.where(possible, costs @ weights, np.inf).argmin(axis=1)
        scores = costs[np.arange(len(best)), best] @ novelty_weights
        allowances = np.zeros(costs.shape[1])
        if known.any():
            allowances, unseen = _allowances(own @ novelty_weights, classes[known], costs.shape[1])
            scores = scores[known] - np.where(best == classes, 0, allowances[best])[known]
            scores -= np.where((best == classes)[known], unseen, 0)
            typical, margin = novelty_scale(scores, known_share, usual_spread=1.0)
        else:
            # With one reference a class, all that is known is how far other classes lie.
            scores = scores[possible.any(axis=1)]
            margin = NormalDist().inv_cdf(known_share)
            typical = float(np.quantile(scores, _STRANGERS_NAMED)) - margin if len(scores) else 0.0
            margin = margin if len(scores) else np.inf
        return cls(weights, novelty_weights / margin, (typical + allowances) / margin)

    def assess(self, costs: Floats, experts: list[Expert]) -> tuple[Floats, Floats]:
        """The ``(n, classes)`` probabilities, and the ``(n,)`` novelty."""
        costs, possible = _filled(costs, usual_weights(experts))
        probabilities = softmax(np.where(possible, -costs @ self.weights, -np.inf), axis=1)
        best = probabilities.argmax(axis=1)
        novelty = costs[np.arange(len(best)), best] @ self.novelty_weights - self.baselines[best]
        return probabilities, novelty


def usual_weights(experts: list[Expert]) -> Floats:
    """The experts' usual weights, less so the more kinds of evidence say much the same."""
    kinds = len({expert.evidence for expert in experts})
    return np.asarray(np.array([expert.usual_weight for expert in experts]) / kinds**0.5)


def rough_costs(costs: Floats, experts: list[Expert]) -> Floats:
    """One ``(n, classes)`` cost by the usual weights, from whatever each specimen has."""
    weights = usual_weights(experts)
    costs, possible = _filled(costs, weights)
    return np.where(possible, costs @ weights, np.inf)


def novelty_scale(scores: Floats, known_share: float, usual_spread: float) -> tuple[float, float]:
    """The typical score of a known specimen, and how far above it `known_share` of them stay.

    A few scores say little about their own tail, so the `usual_spread` has a say.
    """
    typical = float(np.median(scores))
    seen = float(np.quantile(scores, known_share)) - typical
    usual = NormalDist().inv_cdf(known_share) * usual_spread
    return typical, (len(scores) * seen + _USUAL_COUNT * usual) / (len(scores) + _USUAL_COUNT)


def _filled(costs: Floats, weights: Floats) -> tuple[Floats, Booleans]:
    """Fill the gaps in `costs`, and say which classes any expert could judge.

    A class whose references lack some evidence is given the mean cost of its likely rivals, so
    that this evidence speaks neither for it nor against it.
    """
    missing = np.isnan(costs)
    possible = ~missing.all(axis=2)
    costs = np.where(missing, 0, costs)
    gaps = missing & possible[:, :, None]
    if gaps.any():
        logits = -np.einsum("nce,ne->nc", costs, weights * ~gaps.any(axis=1))
        rivals = softmax(np.where(missing, -1e9, logits[:, :, None]), axis=1)
        costs = np.where(gaps, (rivals * costs).sum(axis=1, keepdims=True), costs)
    return costs, possible


def _boosts(costs: Floats, possible: Booleans, experts: list[Expert]) -> Floats:
    """How much to raise each usual weight to give its expert the `least_say`.

    With thousands of features and a few references, all classes lie almost equally far away, and
    yet the small differences are reliable.
    """
    rows = possible.sum(axis=1) > 2
    if not rows.any():
        return np.ones(len(experts))
    spreads = costs[rows].std(axis=1, where=possible[rows, :, None]).mean(axis=0)
    wanted = np.array([expert.least_say / expert.usual_weight for expert in experts])
    return np.asarray(np.clip(wanted / (spreads + 1e-9), 1, _GREATEST_BOOST))


def _best_weights(costs: Floats, possible: Booleans, classes: Integers, usual: Floats) -> Floats:
    """Minimise the log loss of held-out references, with a log-normal prior on each weight."""
    rows = np.arange(len(classes))
    own, barred = costs[rows, classes].sum(axis=0), np.where(possible, 0, np.inf)

    def loss(departures: Floats) -> tuple[float, Floats]:
        weights = usual * np.exp(departures)
        logs = log_softmax(-(costs @ weights) - barred, axis=1)
        slopes = (own - np.tensordot(np.exp(logs), costs)) * weights
        pull = departures / _WEIGHT_FREEDOM**2
        return departures @ pull / 2 - logs[rows, classes].sum(), slopes + pull

    start, bounds = np.zeros(len(usual)), [(-6, 4)] * len(usual)
    return np.asarray(usual * np.exp(minimize(loss, start, jac=True, bounds=bounds).x))


def _allowances(scores: Floats, classes: Integers, class_count: int) -> tuple[Floats, Floats]:
    """How much higher than usual each class's members score; and the same without each member."""
    excess = (scores - scores.mean()) * _ALLOWANCE_SHARE
    totals = np.bincount(classes, excess, class_count)
    counts = np.bincount(classes, minlength=class_count) + _ORDINARY_MEMBERS
    return totals / counts, (totals[classes] - excess) / (counts[classes] - 1)
