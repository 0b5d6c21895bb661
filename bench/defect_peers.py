"""Pretrained networks as defect detectors: the distance to the nearest good patch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from bench.peers import DINO, RESNET, network_input
from scipy.ndimage import gaussian_filter
from torch.nn.functional import avg_pool2d, interpolate, normalize
from transformers import AutoModel

GOOD_PATCHES = 8000


class NearestPatch:
    """``"DINOv2-small"`` sees 336 pixels; ``"ResNet-50"`` gives layers 2 and 3 at 256 pixels."""

    def __init__(self, name: str, dtype: Any = torch.float32) -> None:
        torch.set_num_threads(1)
        self.is_dino, self.dtype = name == "DINOv2-small", dtype
        self.blur = 0.5 if self.is_dino else 0.8  # in patches, so about 6 pixels
        self.network = AutoModel.from_pretrained(DINO if self.is_dino else RESNET).eval()
        self.network.to(dtype=dtype, memory_format=torch.channels_last)
        if self.is_dino:  # otherwise the positions are interpolated anew for each image
            embeddings = self.network.embeddings
            with torch.inference_mode():
                tokens = torch.zeros(1, 1 + 24 * 24, 384, dtype=dtype)
                positions = embeddings.interpolate_pos_encoding(tokens, 336, 336)
            embeddings.interpolate_pos_encoding = lambda *_: positions

    @torch.inference_mode()
    def patches(self, image: np.ndarray) -> Any:
        """Return one vector a patch of an 8-bit image, by rows."""
        pixels = network_input([image], 336 if self.is_dino else 256, self.dtype)
        if self.is_dino:
            return normalize(self.network(pixels).last_hidden_state[0, 1:])
        first, second, third, _ = self.network.encoder.stages
        fine = second(first(self.network.embedder(pixels)))
        layers = [avg_pool2d(layer, 3, 1, 1) for layer in (fine, third(fine))]
        layers[1] = interpolate(layers[1], fine.shape[2:], mode="bilinear")
        return torch.cat(layers, dim=1)[0].flatten(1).T

    def fit(self, images: Sequence[np.ndarray]) -> "NearestPatch":
        patches = torch.cat([self.patches(image) for image in images])
        self.good = patches[np.random.default_rng(0).permutation(len(patches))[:GOOD_PATCHES]]
        self.offsets = -self.good.square().sum(dim=1) / 2
        return self

    @torch.inference_mode()
    def inspect(self, image: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the greatest distance, and the distances as a smoothed map."""
        patches = self.patches(image)
        best = torch.addmm(self.offsets, patches, self.good.T).amax(dim=1).float()
        distances = (patches.float().square().sum(dim=1) - 2 * best).clamp(0).sqrt()
        side = round(len(distances) ** 0.5)
        smooth = torch.tensor(gaussian_filter(distances.reshape(side, side).numpy(), self.blur))
        anomalies = interpolate(smooth[None, None], image.shape[:2], mode="bilinear")
        return float(distances.max()), anomalies[0, 0].numpy()
