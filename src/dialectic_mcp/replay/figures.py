"""The figures of a replay: how often each rule paused which runs, with confidence intervals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dialectic_mcp.replay.runs import Replayed
from dialectic_mcp.rules.immutable import immutable

Z_95 = 1.959964


@immutable
class Share:
    """`count` of `total` runs, with the 95% Wilson interval of that share."""

    count: int
    total: int
    low: float
    high: float


@immutable
class Figure:
    name: str
    policy: Share
    # None where the baseline rule has no such figure.
    baseline: Share | None


def share(hits: NDArray[np.bool_]) -> Share:
    count, total = int(hits.sum()), hits.size
    middle = count + Z_95**2 / 2
    margin = Z_95 * np.sqrt(count * (total - count) / total + Z_95**2 / 4)
    low, high = np.clip(np.array([middle - margin, middle + margin]) / (total + Z_95**2), 0, 1)
    return Share(count, total, float(low), float(high))


def figures(runs: Sequence[Replayed]) -> list[Figure]:
    """Only a pause before a run's last step counts: at the last one there is nothing left to stop."""
    policy = np.array([(run.paused_at or run.length) < run.length for run in runs])
    baseline = np.array([(run.baseline_at or run.length) < run.length for run in runs])
    guided = np.array([run.guided for run in runs])
    failing = np.array([run.success is False for run in runs])
    successful = np.array([run.success is True for run in runs])
    groups = {
        "All runs paused": np.ones(len(runs), dtype=bool),
        "Failing runs caught": failing,
        "False pauses": successful,
    }
    found = [
        Figure(name, share(policy[group]), share(baseline[group]))
        for name, group in groups.items()
        if group.any()
    ]
    if successful.any():
        found.append(Figure("Good runs guided", share(guided[successful]), None))
    return found
