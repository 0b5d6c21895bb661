"""IBSI's features, straight from the definitions of its reference manual."""

from collections import Counter
from itertools import product

import numpy as np
from scipy import ndimage

from oracles.cooccurrence import DIRECTIONS, counts, entropy

VOLUME_DIRECTIONS = [step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]
SIZE_NAMES = {
    "rlm": "sre lre lgre hgre srlge srhge lrlge lrhge glnu glnu_norm rlnu rlnu_norm r_perc gl_var "
    "rl_var rl_entr",
    "szm": "sze lze lgze hgze szlge szhge lzlge lzhge glnu glnu_norm zsnu zsnu_norm z_perc gl_var "
    "zs_var zs_entr",
    "dzm": "sde lde lgze hgze sdlge sdhge ldlge ldhge glnu glnu_norm zdnu zdnu_norm z_perc gl_var "
    "zd_var zd_entr",
    "ngl": "lde hde lgce hgce ldlge ldhge hdlge hdhge glnu glnu_norm dcnu dcnu_norm dc_perc gl_var "
    "dc_var dc_entr dc_energy",
}


def ratio(a, b):
    return a / b if b else np.nan


def statistics(x):
    x = x.astype(float)
    p10, p25, median, p75, p90 = np.percentile(x, [10, 25, 50, 75, 90])
    inner, flat = x[(p10 <= x) & (x <= p90)], np.ptp(x) == 0
    z = 0 * x if flat else (x - x.mean()) / x.std()
    return {
        **{"mean": x.mean(), "var": x.var(), "skew": np.mean(z**3)},
        **{"kurt": 0 if flat else np.mean(z**4) - 3, "median": median, "min": x.min()},
        **{"p10": p10, "p90": p90, "max": x.max(), "iqr": p75 - p25, "range": np.ptp(x)},
        "mad": abs(x - x.mean()).mean(),
        "rmad": abs(inner - inner.mean()).mean() if inner.size else np.nan,
        "medad": abs(x - median).mean(),
        "cov": ratio(x.std(), x.mean()),
        "qcod": ratio(p75 - p25, p75 + p25),
        "energy": np.sum(x**2),
        "rms": np.sqrt(np.mean(x**2)),
    }


def histogram(x, levels):
    n = np.bincount(x - 1, minlength=levels)
    modes = 1 + np.flatnonzero(n == n.max())
    found = statistics(x) | {
        "mode": modes[np.argmin(abs(modes * x.size - x.sum()))],
        "entropy": entropy(n / x.size),
        "uniformity": np.sum((n / x.size) ** 2),
    }
    if levels > 1:
        slope = np.gradient(n)
        found |= {"max_grad": slope.max(), "max_grad_g": slope.argmax() + 1}
        found |= {"min_grad": slope.min(), "min_grad_g": slope.argmin() + 1}
    return found


def pair_features(cells, levels):
    """From the counts of (i, j)."""
    (i, j), p = np.array(list(cells), float).T, np.array(list(cells.values())) / cells.total()
    d, s, mean = abs(i - j), i + j, p @ i

    def marginal(bins):
        return np.bincount(bins.astype(int), p)

    px, variance = marginal(i), p @ (i - mean) ** 2
    shared = 2 * entropy(px) - entropy(p)
    used = np.flatnonzero(px)
    square = np.zeros((len(used), len(used)))
    square[np.searchsorted(used, i), np.searchsorted(used, j)] = p
    q = (square / px[used][:, None]) @ (square / px[used]).T
    return {
        **{"joint_max": p.max(), "joint_avg": mean, "joint_var": variance},
        **{"joint_entr": entropy(p), "diff_avg": p @ d, "diff_var": p @ (d - p @ d) ** 2},
        **{"diff_entr": entropy(marginal(d)), "sum_avg": p @ s, "sum_var": p @ (s - p @ s) ** 2},
        **{"sum_entr": entropy(marginal(s)), "energy": p @ p, "contrast": p @ d**2},
        **{"dissimilarity": p @ d, "inv_diff": p @ (1 / (1 + d))},
        **{"inv_diff_norm": p @ (1 / (1 + d / levels)), "inv_diff_mom": p @ (1 / (1 + d**2))},
        "inv_diff_mom_norm": p @ (1 / (1 + (d / levels) ** 2)),
        "inv_var": p[d > 0] @ d[d > 0] ** -2,
        "corr": p @ ((i - mean) * (j - mean)) / variance if len(used) > 1 else 1,
        "auto_corr": p @ (i * j),
        **{f"clust_{name}": p @ (s - 2 * mean) ** k for k, name in enumerate(MOMENTS, 2)},
        "info_corr1": -shared / entropy(px) if len(used) > 1 else 0,
        "info_corr2": np.sqrt(1 - np.exp(-2 * shared)) if shared > 1e-12 else 0,
        "mcc": np.sqrt(abs(np.sort(np.linalg.eigvals(q).real)[-2])) if len(used) > 1 else 1,
    }


MOMENTS = ("tend", "shade", "prom")


def size_features(family, cells, pixels):
    (i, j), c = np.array(list(cells), float).T, np.array(list(cells.values()), float)
    n, p = c.sum(), c / c.sum()
    by_level, by_size = (np.sum(np.bincount(x.astype(int), c) ** 2) for x in (i, j))
    powers = [(0, -2), (0, 2), (-2, 0), (2, 0), (-2, -2), (2, -2), (-2, 2), (2, 2)]
    values = [p @ (i**a * j**b) for a, b in powers]
    values += [by_level / n, by_level / n**2, by_size / n, by_size / n**2, n / pixels]
    values += [p @ (i - p @ i) ** 2, p @ (j - p @ j) ** 2, entropy(p), p @ p]
    return dict(zip(SIZE_NAMES[family].split(), values, strict=False))


def tone_features(cells):
    """From the counts of (level, difference from the neighbours' mean)."""
    level = np.array(sorted({i for i, _ in cells}))
    n = np.array([sum(c for (i, _), c in cells.items() if i == k) for k in level])
    s = np.array([sum(c * d for (i, d), c in cells.items() if i == k) for k in level])
    p, steps, flat = n / n.sum(), abs(np.subtract.outer(level, level)), len(level) == 1
    pairs = max(len(level) * (len(level) - 1), 1)
    busy = abs(np.subtract.outer(level * n, level * n)).sum() / n.sum()
    return {
        "coarseness": min(1 / (p @ s), 1e6) if p @ s else 1e6,
        "contrast": np.sum(np.outer(p, p) * steps**2) / pairs * s.sum() / n.sum(),
        "busyness": 0 if flat else ratio(p @ s, busy),
        "complexity": np.sum(steps * np.add.outer(p * s, p * s) / np.add.outer(p, p)) / n.sum(),
        "strength": np.sum(np.add.outer(p, p) * steps**2) / s.sum() if s.sum() else 0,
    }


def pairs(x, step):
    used = np.unique(x)
    matrix = counts(np.searchsorted(used, x), step, len(used), x > 0, symmetric=True)
    return Counter({(used[i], used[j]): matrix[i, j] for i, j in np.argwhere(matrix)})


def runs(x, step):
    line = np.zeros((3,) * x.ndim, bool)
    for k in -1, 0, 1:
        line[tuple(1 + k * np.array(step))] = True
    return Counter((level, zone.sum()) for level, zone in connected(x, line))


def connected(x, structure):
    for level in np.unique(x[x > 0]):
        numbers, count = ndimage.label(x == level, structure)
        yield from ((level, numbers == k) for k in range(1, count + 1))


def neighbourhoods(x, distance):
    """Each pixel's level, and those of its neighbours."""
    for pixel in np.argwhere(x):
        box = x[tuple(slice(max(k - distance, 0), k + distance + 1) for k in pixel)]
        others = box[box > 0].tolist()
        others.remove(x[tuple(pixel)])
        yield x[tuple(pixel)], np.array(others)


def matrices(x, region, distance, tolerance):
    """The cells of each family in one slice or volume, for each direction."""
    steps = np.array(VOLUME_DIRECTIONS if x.ndim == 3 else DIRECTIONS)
    zones = list(connected(x, np.ones((3,) * x.ndim)))
    depth = ndimage.distance_transform_cdt(np.pad(region, 1), "taxicab")[(slice(1, -1),) * x.ndim]
    around = list(neighbourhoods(x, distance))
    return {
        "cm": [pairs(x, distance * step) for step in steps],
        "rlm": [runs(x, step) for step in steps],
        "szm": [Counter((level, zone.sum()) for level, zone in zones)],
        "dzm": [Counter((level, depth[zone].min()) for level, zone in zones)],
        "ngt": [Counter((i, abs(i - others.mean())) for i, others in around if others.size)],
        "ngl": [Counter((i, 1 + np.sum(abs(others - i) <= tolerance)) for i, others in around)],
    }


def features(
    values, x, region, levels, directions="average", slices="volume", distance=1, tolerance=0
):
    """All that is defined for a region. `x` holds levels from 1, and 0 for pixels left out."""
    x = np.where(region, x, 0)
    if not x.any():
        return {}
    found = {f"stat_{name}": value for name, value in statistics(values[x > 0]).items()}
    found |= {f"ih_{name}": value for name, value in histogram(x[x > 0], levels).items()}
    parts = zip(x, region, strict=True) if x.ndim == 3 and slices != "volume" else [(x, region)]
    sections = [(matrices(*part, distance, tolerance), np.sum(part[0] > 0)) for part in parts]

    def merged(group):
        return [(sum((cells for cells, _ in group), Counter()), sum(n for _, n in group))]

    def mean(family, group):
        formulas = {
            "cm": lambda cells, _: pair_features(cells, levels),
            "ngt": lambda cells, _: tone_features(cells),
        }.get(family, lambda cells, pixels: size_features(family, cells, pixels))
        rows = [formulas(cells, pixels) for cells, pixels in group if cells]
        return {name: np.mean([row[name] for row in rows]) for name in rows[0]} if rows else {}

    for family in sections[0][0]:
        grid = [[(cells, n) for cells in section[family]] for section, n in sections]
        if directions == "merge":
            grid = [merged(row) for row in grid]
        columns = list(zip(*grid, strict=True))
        if slices == "merge":
            columns = [merged(column) for column in columns]
        if directions == "each" and len(columns) > 1:
            each = [mean(family, column) for column in columns]
            names = {name for one in each for name in one}
            result = {name: [one.get(name, np.nan) for one in each] for name in names}
        else:
            result = mean(family, [matrix for column in columns for matrix in column])
        found |= {f"{family}_{name}": value for name, value in result.items()}
    return found


def assert_record(record, expected):
    """What `expected` lacks is undefined."""
    for name in record.dtype.names:
        if name == "label":
            continue
        # Roots turn a rounding error of 1e-16 into one of 1e-8.
        margin = 1e-6 if name in ("cm_mcc", "cm_info_corr2") else 1e-9
        if name == "cm_clust_shade":
            margin += 1e-12 * np.nan_to_num(np.max(expected.get("cm_clust_prom", 0))) ** 0.75
        found, wanted = record[name], expected.get(name, np.nan)
        assert np.allclose(found, wanted, 1e-9, margin, equal_nan=True), (name, found, wanted)
