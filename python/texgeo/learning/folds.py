"""Cross-validation folds that keep groups whole and leave every class in training."""

import numpy as np

from texgeo.images.batches import Array


def assign_folds(classes: Array, groups: Array, count: int) -> Array:
    """Return, for each sample, the fold in which it is held out, or −1 if it never is.

    The samples of a group share a fold. A class that lies within one group cannot be held out by
    groups, so its samples are cut into runs in their given order, which keeps most neighbouring
    tiles together.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(classes)
    keys, pair_sizes = np.unique(groups * len(sizes) + classes, return_counts=True)
    pairs = np.stack(np.divmod(keys, len(sizes)))
    in_one_group = np.bincount(pairs[1]) == 1

    group_folds = np.full(groups.max() + 1, -1)
    held = np.zeros((len(sizes), count), np.int64)
    ends = np.flatnonzero(np.diff(pairs[0], append=-1)) + 1
    for group, (start, end) in enumerate(zip([0, *ends[:-1]], ends, strict=True)):
        shared = ~in_one_group[pairs[1, start:end]]
        own, own_sizes = pairs[1, start:end][shared], pair_sizes[start:end][shared]
        shares = (held[own] + own_sizes[:, None]) / sizes[own, None]
        loads = np.where((shares < 1).all(axis=0), shares.sum(axis=0), np.inf)
        if np.isfinite(loads.min()):
            group_folds[group] = loads.argmin()
            held[own, loads.argmin()] += own_sizes
    folds = group_folds[groups]

    runs = rank_in_class(classes) * np.minimum(sizes, count)[classes] // sizes[classes]
    return np.where(in_one_group[classes], np.where(sizes[classes] > 1, runs, -1), folds)


def rank_in_class(classes: Array) -> Array:
    """Return, for each item, how many earlier items have its class."""
    order = np.argsort(classes, kind="stable")
    ranks = np.empty(len(classes), np.int64)
    ranks[order] = np.arange(len(classes)) - np.searchsorted(classes[order], classes[order])
    return ranks
