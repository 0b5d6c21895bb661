"""The parts of the default recipe in plain NumPy, for images without missing pixels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct

FLOOR = 2e-3
POWERS = (1, 2, 3, 4, 6, 8)


def smoothed(x):
    """Filter with 1 2 1, which takes one pixel from each edge."""
    x = (x[:-2] + 2 * x[1:-1] + x[2:]) / 4
    return (x[:, :-2] + 2 * x[:, 1:-1] + x[:, 2:]) / 4


def halved(x):
    return smoothed(smoothed(np.pad(x, 2, "symmetric")))[::2, ::2]


def pooled(x, side):
    x = np.pad(x, [(0, -size % side) for size in x.shape])
    return x.reshape(len(x) // side, side, -1, side).mean(axis=(1, 3))


def logarithm(matrix, ridge):
    values, axes = np.linalg.eigh(matrix + ridge * np.eye(len(matrix)))
    return axes * np.log(values) @ axes.T


class Level:
    def __init__(self, x, side):
        self.x, self.side = x, side
        inside = pooled(np.ones(x.shape), side)
        self.marks = inside >= inside.max() / 2
        padded = np.pad(x, [(2, 2 + -size % side) for size in x.shape], "symmetric")
        s = smoothed(padded)
        left, right, up, down = s[1:-1, :-2], s[1:-1, 2:], s[:-2, 1:-1], s[2:, 1:-1]
        g = (right - left) + 1j * (down - up)
        laplacian = left + right + up + down - 4 * s[1:-1, 1:-1]
        h = left + right - up - down + 0.5j * (s[2:, 2:] + s[:-2, :-2] - s[2:, :-2] - s[:-2, 2:])
        z = g / np.sqrt(abs(g) ** 2 + 1e-6)
        turned = h * z.conj() ** 2
        contour = laplacian - turned.real
        energies = [abs(g * z), laplacian.clip(0), (-laplacian).clip(0), abs(h)]
        energies += [contour.clip(0), (-contour).clip(0), abs(turned.imag)]

        def cells(values):
            return pooled(values, side) * self.marks

        self.energies = [cells(values) for values in energies]
        self.harmonics = [*(cells(g * z ** (k - 1)) for k in POWERS), cells(h)]
        self.lengths = [self.energies[0]] * len(POWERS) + [self.energies[3]]
        self.invariants = [np.log(energy + FLOOR) for energy in self.energies]
        self.invariants += [
            cells(padded[2:-2, 2:-2]),
            *(abs(self.direction(k)) for k in (0, 1, 3, 6)),
        ]

    def direction(self, k):
        return self.harmonics[k] / (self.lengths[k] + FLOOR)

    def overall(self, k):
        return self.harmonics[k].sum() / (self.lengths[k].sum() + FLOOR * self.marks.sum())

    def mean(self, values):
        return values[self.marks].mean()


def pyramid(x):
    levels = []
    for side in (4, 4, 2, 2, 2):
        levels.append(Level(x, side))
        x = halved(x)
    return levels


def spread(values, fine, coarse, levels):
    """Put a map of one level's cells on those of a finer level."""
    ratio = levels[coarse].side * 2**coarse // (levels[fine].side * 2**fine)
    rows, cols = (np.arange(size) // ratio for size in levels[fine].marks.shape)
    return values[rows][:, cols]


def covariance(maps, marks, ridge):
    matrix = np.cov([values[marks] for values in maps], bias=True)
    return logarithm(matrix, ridge)[np.triu_indices(len(maps))]


def neighbourhoods(levels):
    basis = np.kron(*[dct(np.eye(4), norm="ortho", axis=0)] * 2)
    down, across = np.divmod(np.arange(16), 4)
    for level in levels[:3]:
        patches = sliding_window_view(np.pad(level.x, (1, 2), "symmetric"), (4, 4))
        patches = patches[:: 3 if level.x.size >= 36_000 else 1].reshape(-1, 16)
        patches = patches - patches.mean(axis=1, keepdims=True)
        patches = patches / np.sqrt((patches**2).sum(axis=1, keepdims=True) + 1e-4) @ basis.T
        matrix, directed = logarithm(patches.T @ patches / len(patches), 1e-4), []
        for i, j in np.transpose(np.triu_indices(15)) + 1:
            parity = (down[i] + down[j]) % 2, (across[i] + across[j]) % 2
            twin = tuple(sorted(4 * across[[i, j]] + down[[i, j]]))
            if parity == (1, 1):
                directed.append(matrix[i, j])
            elif parity == (0, 0) and twin >= (i, j):
                yield matrix[i, j] + matrix[twin]
                directed += [matrix[i, j] - matrix[twin]] * (twin != (i, j))
        yield from directed


def energies(levels):
    for number, level in enumerate(levels[:4]):
        own = level.invariants
        yield from map(level.mean, own[:7] + own[8:])
        context = [spread(x, number, number + 1, levels) for x in levels[number + 1].invariants[:4]]
        yield from covariance([*own[:8], *(2 * x for x in own[8:]), *context], level.marks, 3e-3)


def ratios(levels):
    contrasts = [[1 / 7] * 7, [1] + [-1 / 6] * 6, [0, 1, -1, 0, 1, -1, 0], [0, 1, -1, 0, -1, 1, 0]]
    contrasts += [
        [0, 1, 1, 0, -1, -1, 0],
        [0, -0.5, -0.5, 1, -0.5, -0.5, 1],
        [0, 0, 0, 1, 0, 0, -1],
    ]
    means = np.array([list(map(level.mean, level.invariants)) for level in levels[:4]])
    values = np.hstack([means[:, :7] @ np.transpose(contrasts), 2 * means[:, 8:]])
    return [*values[0], *np.dstack([values[1:], np.diff(values, axis=0)]).ravel()]


def tails(levels):
    for level in levels[:4]:
        for channel in (0, 1, 2, 3, 9, 7):
            d = level.invariants[channel][level.marks] - level.mean(level.invariants[channel])
            deviation = np.sqrt(np.mean(d**2) + 3e-3)
            yield from np.arcsinh([d.min(), d.max(), np.mean(d**3) / deviation**3])
            yield abs(d).mean() / deviation


def orientation(levels):
    for level in levels[:4]:
        for side in (1, 2, 8):
            weights = pooled(level.marks, side)
            for k in range(7):
                sizes, lengths = (
                    abs(pooled(level.harmonics[k], side)),
                    pooled(level.lengths[k], side),
                )
                yield sizes.sum() / (lengths.sum() + FLOOR * weights.sum())
                local = weights * sizes / (lengths + FLOOR)
                yield from (local.sum() / weights.sum(), local.max()) if k in (1, 3, 5, 6) else ()
        yield from (abs(level.overall(k)) for k in range(7))
    for k in (1, 3, 6):
        for fine, level in enumerate(levels[:4]):
            for coarse in range(fine + 1, min(fine + 3, 5)):
                above = spread(levels[coarse].direction(k), fine, coarse, levels)
                yield level.mean((level.direction(k) * above.conj()).real)
            yield from ((level.overall(k) * x.overall(k).conj()).real for x in levels[fine + 1 : 4])


def modulation(levels):
    for level in levels[:4]:
        lines = level.direction(1)
        rows, cols = (max(size // level.side, 1) for size in level.x.shape)
        results = []
        for values in (level.invariants[0], lines.real, lines.imag):
            second = Level(values[:rows, :cols], 2)
            wide = pooled(lines, 2)[: second.marks.shape[0], : second.marks.shape[1]]
            logs = [np.log(second.mean(energy) + FLOOR) for energy in second.energies[:4]]
            agreement = second.mean((second.direction(1) * wide.conj()).real)
            results.append([*logs, agreement, abs(second.overall(1))])
        yield from [*results[0], *np.mean(results[1:], axis=0)]


def colour(levels, opponents):
    means = []
    for level in (opponent[1] for opponent in opponents):
        steps = [(size - 1) // 32 + 1 for size in level.x.shape]
        sample = np.sort(level.x[steps[0] // 2 :: steps[0], steps[1] // 2 :: steps[1]], None)
        shares = np.array([0.002, 0.02, 0.16, 0.5, 0.84, 0.98, 0.998])
        values = sample[np.floor(shares * (len(sample) - 1) + 0.5).astype(int)]
        means.append(level.mean(level.invariants[7]))
        relative = np.where(shares == 0.5, means[-1], values - values[3])
        yield from np.arcsinh(np.transpose([values, relative])).ravel()
    yield from means / np.linalg.norm([*means, 0.1])
    for number, details in [(1, False), *((number, True) for number in range(5))]:
        planes = [own[number].x for own in (levels, *opponents)]
        planes = [x - details * smoothed(np.pad(x, 1, "symmetric")) for x in planes]
        step = 3 if len(levels[number].marks) * levels[number].side >= 128 else 1
        c = np.cov([x[::step].ravel() for x in planes], bias=True)
        d = np.sqrt(c.diagonal()) + FLOOR
        for k in (1, 2):
            yield from (
                np.log(d[k] / d[0]),
                c[k, 0] / d[k] / d[0],
                np.arcsinh(3 * c[k, 0] / d[0] ** 2),
            )
        yield c[2, 1] / d[2] / d[1]


def colour_texture(levels, opponents):
    maps = []
    for own in opponents:
        centred = own[1].invariants[7] - own[1].mean(own[1].invariants[7])
        maps.append(centred / np.sqrt(1 + abs(centred) / 4))
        maps += [spread(x, 1, number, own) for number in (1, 2) for x in own[number].invariants[:3]]
        yield from (level.mean(x) for level in own[1:4] for x in level.invariants[:3])
    grey = levels[1].invariants
    yield from covariance([*maps, grey[7], grey[0]], levels[1].marks, 1e-3)


def bands(image):
    grey = image.mean(axis=2)
    planes = list((image.transpose(2, 0, 1) - grey.mean()) / grey.std())
    length = np.linalg.norm([0.1, *(plane.mean() for plane in planes)])
    for plane, following in zip(planes, planes[1:] + planes[:1], strict=True):
        yield from (np.arcsinh(plane.mean()), plane.mean() / length, np.log(plane.std() + 1e-6))
        yield from (np.corrcoef(plane.ravel(), x.ravel())[0, 1] for x in (grey, following))
        levels = pyramid((plane - plane.mean()) / plane.std())
        m = [list(map(level.mean, level.invariants)) for level in levels]
        yield from (m[0][0], m[1][0], m[2][0], m[0][3] - m[0][0], m[1][1] - m[1][2], m[1][9])
        yield from (levels[0].overall(1).real, levels[0].overall(1).imag)
    yield from [0] * (13 * (16 - len(planes)))


def describe(part, image):
    if part == "bands":
        return list(bands(image))
    grey = image @ [0.299, 0.587, 0.114]
    levels = pyramid((grey - grey.mean()) / grey.std())
    if not part.startswith("colour"):
        return list(globals()[part](levels))
    red, green, blue = image.transpose(2, 0, 1) / grey.std()
    return list(globals()[part](levels, [pyramid(red - green), pyramid(blue - (red + green) / 2)]))
