"""Timing things side by side."""

import time
from collections.abc import Callable, Mapping


def side_by_side(calls: Mapping[str, Callable[[], object]], repeats: int = 3) -> dict[str, float]:
    """Each call's best time in seconds, after one warm-up.

    The calls take turns, so that a busy spell on the machine falls on all of them.
    """
    best = dict.fromkeys(calls, float("inf"))
    for turn in range(repeats + 1):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            if turn:
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def report(what: str, figure: str, target: str = "") -> None:
    """Print one measured figure, and its target where it has one."""
    print(f"{what:<68} {figure:>16}" + (f"   target: {target}" if target else ""), flush=True)
