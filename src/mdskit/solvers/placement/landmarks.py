"""Choosing landmarks: a random sample, and the far-off groups that such a sample would miss."""

from dataclasses import dataclass

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.executor import Executor
from mdskit.compute.threads import each, spans
from mdskit.pairs.sources.batch import Anchors, Batch, anchors_in
from mdskit.pairs.sources.source import Source

_SCOUTS, _ROUNDS, _SUSPECTS = 64, 3, 1000


@dataclass
class Landmarks:
    samples: Array
    weights: Array
    """How many samples each stands for."""

    @property
    def uneven_weights(self) -> Array | None:
        return self.weights / self.weights.max() if np.ptp(self.weights) else None


def landmarks_reach_everyone(source: Source) -> bool:
    """Whether every sample would know its distance to a good share of random landmarks."""
    n = source.size
    if not 0 < source.missing <= n**2 / 4:
        return not source.missing
    scouts = np.sort(np.random.default_rng(0).choice(n, min(_SCOUTS, n), replace=False))
    gaps = each(lambda own: np.isnan(source.block(scouts, own)).mean(axis=0).max(), spans(n, 4096))
    return bool(max(gaps) <= 0.75)


def choose_landmarks(
    source: Source, count: int, rng: np.random.Generator, executor: Executor
) -> Landmarks:
    """The far-off ones come last, and are a small part of `count`."""
    n = source.size
    usual = rng.choice(n, count, replace=False)
    far, sizes = _far_groups(source, usual, max(count // 20, min(count // 2, 4)), executor)
    usual = usual[: count - len(far)]
    share = max(n - sizes.sum(), len(usual)) / len(usual)
    return Landmarks(np.r_[usual, far], np.r_[np.full(len(usual), share), sizes])


def _far_groups(source: Source, usual: Array, most: int, executor: Executor) -> tuple[Array, Array]:
    """One member and the size of each group that is far from every landmark.

    Measuring all samples against all landmarks would cost as much as placing them. So a few
    scouts pick out suspects, and only those are measured in full.
    """
    batches = [Batch(source, rows) for rows in spans(source.size, 4096)]
    spacing = np.nan_to_num(source.block(usual[:300], usual), nan=np.inf)
    np.fill_diagonal(spacing, np.inf)
    too_far = 2 * np.quantile(spacing.min(axis=1), 0.99, method="lower")
    from_scouts, scouts = np.full(source.size, np.inf), usual[:_SCOUTS]
    far: list[int] = []
    sizes: list[int] = []
    for _ in range(_ROUNDS):
        anchors = anchors_in(source, scouts)
        found = executor.stream(_nearest, batches, anchors, label="Choosing landmarks")
        from_scouts = np.fmin(from_scouts, np.concatenate(found))
        suspects = np.argpartition(from_scouts, max(source.size - _SUSPECTS, 0))[-_SUSPECTS:]
        suspects = np.sort(suspects[from_scouts[suspects] > too_far])
        if not len(suspects):
            break
        gaps = np.fmin.reduce(source.block(suspects, np.r_[usual, far].astype(int)), axis=1)
        among = source.block(suspects, suspects)
        for pick, members in _farthest_first(among, np.nan_to_num(gaps), too_far, most - len(far)):
            far.append(suspects[pick])
            sizes.append(members)
        # The next round looks past these suspects, to groups that they were hiding.
        spread = _farthest_first(among, from_scouts[suspects], 0, _SCOUTS)
        scouts = suspects[[pick for pick, _ in spread]]
    return np.array(far, int), np.array(sizes, float)


def _farthest_first(among: Array, gaps: Array, too_far: float, most: int) -> list[tuple[int, int]]:
    """Picks that close the largest gap in turn, each with the number of samples nearest to it."""
    picks: list[int] = []
    owner = np.full(len(gaps), -1)
    while len(picks) < most and gaps.max() > too_far:
        picks.append(int(gaps.argmax()))
        owner[among[picks[-1]] < gaps / 2] = picks[-1]
        gaps = np.fmin(gaps, among[picks[-1]])
    return [(pick, max(int(np.sum(owner == pick)), 1)) for pick in picks]


def _nearest(batch: Batch, anchors: Anchors) -> Array:
    return np.fmin.reduce(batch.roughly_from(anchors), axis=0)
