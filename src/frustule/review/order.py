"""The order in which the valves of a counted set are put before a person."""

from __future__ import annotations

from frustule.io.count_sheets import UNNAMED
from frustule.runs.counting import SampleCount, Tallied, shuffled

#: Every so many valves, one is drawn at random: these give the machine's error rate.
RANDOM_EVERY = 5


def sureness(valve: Tallied) -> float:
    """How safely a valve can wait: 0 for an unknown, and less if its outline is in doubt too."""
    if valve.taxon == UNNAMED:
        # With no model there is no doubt to go by, and a first flora needs the clean valves.
        return float(valve.is_flagged)
    return valve.probability * (0.5 if valve.is_flagged else 1)


def grid_order(valves: list[Tallied]) -> list[Tallied]:
    """The surest first; and where nothing is sure, valves of one size side by side."""
    return sorted(valves, key=lambda each: (each.is_flagged, -each.probability, -each.length))


def review_order(count: SampleCount) -> tuple[list[int], set[int]]:
    """Order the objects that await review: the most doubtful first, with random checks between.

    The reviewed keep their places while the order is made, so a decision moves nothing else.

    Returns
    -------
    keys : list of int
    random_checks : set of int
        Those of `keys` that owe their place to chance.
    """
    doubtful = sorted(shuffled(count.objects), key=sureness)
    at_random = iter(count.named_in_random_order())
    order: dict[int, None] = {}
    checks = set()
    for each in doubtful:
        if len(order) % RANDOM_EVERY == RANDOM_EVERY - 1:
            drawn = next((other.key for other in at_random if other.key not in order), None)
            if drawn is not None:
                order[drawn] = None
                checks.add(drawn)
        order.setdefault(each.key)
    waiting = {each.key for each in count.objects if each.needs_review}
    return [key for key in order if key in waiting], checks & waiting
