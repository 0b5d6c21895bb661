"""What the classifier is compared with."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import linalg


class ShrunkDiscriminant:
    """A linear discriminant whose covariance is shrunk toward its diagonal.

    scikit-learn's takes seconds a fit for a network's 2048 features.
    """

    def __init__(self, shrinkage: float, floor: float) -> None:
        self.shrinkage, self.floor = shrinkage, floor

    def fit(self, rows: np.ndarray, labels: np.ndarray) -> "ShrunkDiscriminant":
        self.classes, numbers = np.unique(labels, return_inverse=True)
        means = np.array(
            [rows[labels == label].mean(axis=0, dtype=float) for label in self.classes]
        )
        residuals = rows - means[numbers]
        within = residuals.T @ residuals
        # A network has units that are silent on all training images.
        diagonal = within.diagonal() + self.floor * within.diagonal().mean()
        within = (1 - self.shrinkage) * within + np.diag(self.shrinkage * diagonal)
        self.weights = linalg.cho_solve(linalg.cho_factor(within), means.T)
        self.offsets = np.sum(means.T * self.weights, axis=0) / 2
        return self

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.classes[np.argmax(rows @ self.weights - self.offsets, axis=1)]


@cache
def _network(name: str) -> Any:
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    return AutoModel.from_pretrained(name).eval().to(memory_format=torch.channels_last)


def network_features(name: str, images: Sequence[np.ndarray], side: int) -> np.ndarray:
    """Return a pretrained network's pooled features of 8-bit images, resized to ``side``."""
    import torch

    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    def prepare(image: np.ndarray) -> Any:
        pixels = torch.tensor(np.atleast_3d(image)).permute(2, 0, 1)[None] / 255
        return (torch.nn.functional.interpolate(pixels, side, mode="bilinear") - mean) / deviation

    features = []
    with torch.inference_mode():
        for first in range(0, len(images), 16):
            batch = torch.cat([prepare(image) for image in images[first : first + 16]])
            pooled = _network(name)(
                batch.contiguous(memory_format=torch.channels_last)
            ).pooler_output
            features.append(pooled.flatten(1).numpy())
    return np.concatenate(features)


resnet_features = partial(network_features, "microsoft/resnet-50")
dino_features = partial(network_features, "facebook/dinov2-small", side=224)
