"""The evidence of pixels: a small network on each one's bands, ridges and edges."""

from typing import Annotated, NamedTuple

import numpy as np
from scipy import special

from texgeo import _core
from texgeo.estimators.segmenter.samples import Samples
from texgeo.estimators.segmenter.strokes import FOLDS
from texgeo.images.batches import Array
from texgeo.runtime.state import Axes

# The order of the core's pixel features. Each band comes as it is, slightly blurred, and blurred.
_DERIVATIVES, _WIDEST_BLUR, _CONTRASTS, _BANDS = slice(0, 9), 9, slice(10, 12), slice(12, None)

_LEAST_COPIES = 4000
_BRIGHTNESS_CHANGE, _GRAIN_CHANGE = 0.2, 0.2
_RAREST = 0.1


class Network(NamedTuple):
    """Logits are ``output @ [max(hidden @ [features, 1], 0), 1]``."""

    hidden: Annotated[Array, Axes("units", "inputs", kinds="f")]
    output: Annotated[Array, Axes("classes", "units and bias", kinds="f")]
    bounds: Annotated[Array, Axes("features", 2, kinds="f")]
    """Features are clamped to their range under the strokes. An edge may lie far outside it."""

    def logits(self, features: Array) -> Array:
        active = _layer(self.hidden, np.clip(features, *self.bounds.T))
        return _layer(self.output, np.maximum(active, 0))


def fit_network(pixels: Samples) -> tuple[Network, Array]:
    """Train a network for each fold. Return their mean as one network, and the held-out logits."""
    classes, folds = pixels.strokes.classes, pixels.strokes.folds
    rows = np.resize(np.arange(len(folds)), max(len(folds), _LEAST_COPIES))
    copies = _vary_exposure(pixels.vectors[rows])
    some = np.sort(copies[:: len(rows) // 1000], axis=0)
    ranks = (np.array([0.003, 0.07, 0.5, 0.93, 0.997]) * len(some)).astype(int)
    least, low, centre, high, largest = some[ranks]
    spread, bounds = np.maximum((high - low) / 3, 1e-2), np.column_stack([least, largest])
    members = _core.train_pixel_networks(
        (np.clip(copies, least, largest) - centre) / spread,
        classes=classes[rows],
        folds=folds[rows],
        fold_count=FOLDS,
        mixing=_mixing(len(centre)),
    )
    held_out = np.zeros((len(folds), len(members[0][1])), np.float32)
    for fold, (hidden, output) in enumerate(members):
        hidden[:, :-1] /= spread
        hidden[:, -1] -= (hidden[:, :-1] * centre).sum(axis=1)
        held = folds == fold
        held_out[held] = Network(hidden, output, bounds).logits(pixels.vectors[held])

    hiddens, outputs = zip(*members, strict=True)
    bias = sum(output[:, -1:] for output in outputs)
    output = np.hstack([*(output[:, :-1] for output in outputs), bias]) / FOLDS
    return Network(np.vstack(hiddens), output, bounds), held_out


def weigh_network(network: Network, trust: float, everywhere: Array) -> Network:
    """Multiply the logits by ``trust``, and favour the classes that are common ``everywhere``.

    Training gave the classes equal shares. The shift goes only half way to their apparent shares,
    and is bounded, so that a rare class is kept.
    """
    network = network._replace(output=np.float32(trust) * network.output)
    features = everywhere[~np.isnan(everywhere[:, 0])]
    if len(features):
        shares = special.softmax(network.logits(features), axis=1).mean(axis=0)
        network.output[:, -1] += np.log(np.maximum(shares / shares.max(), _RAREST)) / 2
    return network


def _layer(weights: Array, inputs: Array) -> Array:
    return _core.multiply(inputs, weights[:, :-1].T) + weights[:, -1]


def _vary_exposure(features: Array) -> Array:
    """Make each sample brighter or darker, and more or less grainy, as other images are."""
    random = np.random.RandomState(0)  # a stream that never changes
    brightness, grain = random.standard_normal((2, len(features), 1)).astype(np.float32)
    features[:, _BANDS] += _BRIGHTNESS_CHANGE * brightness
    features[:, _WIDEST_BLUR] += _BRIGHTNESS_CHANGE * brightness[:, 0]
    features[:, _CONTRASTS] *= np.exp(_GRAIN_CHANGE * grain)
    return features


def _mixing(count: int) -> Array:
    """Return how much of each feature may come from another sample.

    Strokes keep away from borders. Giving a pixel other surroundings shows the networks some.
    """
    shares = np.full(count, 0.6)
    shares[_DERIVATIVES] = 0.4
    shares[_BANDS] = np.resize([0, 0.3, 0.6], len(shares[_BANDS]))
    return shares
