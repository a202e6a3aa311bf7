"""Turning several costs of each class into probabilities, and into a degree of novelty.

Both are calibrated on references that were held out while the costs were learnt. Costs come as
``(specimens, classes, experts)`` arrays: an expert is one way of comparing a specimen with a class.
It gives NaN where the specimen, or the class, lacks its evidence.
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
# With one reference a class nothing can be tested. The usual weights are then lowered, and the
# limit of novelty is set where it would let in this share of the specimens of untaught classes.
_UNTESTED_TRUST = 0.75
_STRANGERS_NAMED = 0.7
_GREATEST_BOOST = 6
# Specimens from the field vary more than references do. Where classes lie so far apart that it lets
# in hardly any stranger, the limit of novelty is moved out, by up to this factor.
_GREATEST_LENIENCY = 1.5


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
    #: Novelty is ``(costs[best] - typical_costs) @ novelty_weights - baselines[best]``,
    #: without the experts that cannot judge that class.
    typical_costs: Floats
    novelty_weights: Floats
    baselines: Floats

    @classmethod
    def learn(
        cls, costs: Floats, classes: Integers, experts: list[Expert], known_share: float
    ) -> Self:
        """Fit to the costs of held-out references, whose true `classes` are given.

        At least `known_share` of the specimens of known classes should get a novelty of at most 1.
        """
        filled, possible = _filled(costs)
        rows, class_count = np.arange(len(classes)), costs.shape[1]
        known = possible[rows, classes]
        prior = usual_weights(experts) * _boosts(filled, possible, experts)
        weights = _best_weights(filled[known], possible[known], classes[known], prior)
        totals = total_costs(costs, weights)
        best = totals.argmin(axis=1)

        if not known.any():
            strangers = costs[rows, best][possible.any(axis=1)]
            typical, scales = _standardisation(strangers, experts, use_spreads=False)
            usual, margin = _scale_from_strangers(_excess(strangers, typical) @ scales, known_share)
            baselines = np.full(class_count, usual / margin)
            return cls(weights * _UNTESTED_TRUST, typical, scales / margin, baselines)

        rows, best, classes = rows[known], best[known], classes[known]
        typical, scales = _standardisation(costs[rows, classes], experts, use_spreads=True)
        own, named = (_excess(costs[rows, chosen], typical) @ scales for chosen in (classes, best))
        allowances, without_self = _allowances(own, classes, class_count)
        scores = named - np.where(best == classes, without_self, allowances[best])
        usual, margin = novelty_scale(scores, known_share, usual_spread=1.0)

        # What each reference would score if its own class had not been taught.
        rivals = totals[rows]
        rivals[np.arange(len(rows)), classes] = np.inf
        second = rivals.argmin(axis=1)
        strangers = _excess(costs[rows, second], typical) @ scales - allowances[second]
        if np.isfinite(rivals.min(axis=1)).all():
            room = np.quantile(strangers, 1 - known_share) - usual
            margin = float(np.clip(room, margin, _GREATEST_LENIENCY * margin))
        return cls(weights, typical, scales / margin, (usual + allowances) / margin)

    def assess(self, costs: Floats) -> tuple[Floats, Floats]:
        """The ``(n, classes)`` probabilities, and the ``(n,)`` novelty."""
        probabilities = softmax(-total_costs(costs, self.weights), axis=1)
        best = probabilities.argmax(axis=1)
        excess = _excess(costs[np.arange(len(best)), best], self.typical_costs)
        return probabilities, excess @ self.novelty_weights - self.baselines[best]


def usual_weights(experts: list[Expert]) -> Floats:
    """The experts' usual weights, less so the more kinds of evidence say much the same."""
    kinds = len({expert.evidence for expert in experts})
    return np.asarray(np.array([expert.usual_weight for expert in experts]) / kinds**0.5)


def total_costs(costs: Floats, weights: Floats) -> Floats:
    """The weighted ``(n, classes)`` sum; infinite for a class that no expert can judge."""
    filled, possible = _filled(costs)
    return np.where(possible, filled @ weights, np.inf)


def novelty_scale(scores: Floats, known_share: float, usual_spread: float) -> tuple[float, float]:
    """The typical score of a known specimen, and how far above it `known_share` of them stay.

    A few scores say little about their own tail, so the `usual_spread` has a say.
    """
    typical = float(np.median(scores))
    seen = float(np.quantile(scores, known_share)) - typical
    usual = NormalDist().inv_cdf(known_share) * usual_spread
    return typical, (len(scores) * seen + _USUAL_COUNT * usual) / (len(scores) + _USUAL_COUNT)


def _scale_from_strangers(scores: Floats, known_share: float) -> tuple[float, float]:
    """As `novelty_scale`, from the scores of references whose own class was missing."""
    if not len(scores):
        return 0.0, np.inf
    margin = NormalDist().inv_cdf(known_share)
    return float(np.quantile(scores, _STRANGERS_NAMED)) - margin, margin


def _filled(costs: Floats) -> tuple[Floats, Booleans]:
    """Fill the gaps in `costs`, and say which classes any expert could judge.

    A class whose references lack some evidence gets the lowest cost of those that have it: the
    evidence may speak against them, but not against this class.
    """
    missing = np.isnan(costs)
    lowest = np.nan_to_num(np.fmin.reduce(costs, axis=1, keepdims=True))
    return np.where(missing, lowest, costs), np.asarray(~missing.all(axis=2))


def _excess(costs: Floats, typical: Floats) -> Floats:
    return np.asarray(np.nan_to_num(costs - typical))


def _standardisation(
    costs: Floats, experts: list[Expert], *, use_spreads: bool
) -> tuple[Floats, Floats]:
    """Each expert's mean of the ``(n, experts)`` costs, and its weight over their spread."""
    counts = np.count_nonzero(~np.isnan(costs), axis=0)
    typical = np.nansum(costs, axis=0) / np.maximum(counts, 1)
    squares = (_excess(costs, typical) ** 2).sum(axis=0) + _USUAL_COUNT * _USUAL_SPREAD**2
    spreads = np.sqrt(squares / (counts + _USUAL_COUNT)) if use_spreads else _USUAL_SPREAD
    shares = np.array([expert.novelty_weight for expert in experts]) * (counts > 0)
    return typical, shares / (shares.sum() or 1) / spreads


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
