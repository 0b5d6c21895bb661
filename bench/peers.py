"""The pretrained networks that the classifier is compared with."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

DINO, RESNET = "facebook/dinov2-small", "microsoft/resnet-50"


@cache
def load_network(name: str) -> Any:
    """Return a network for one thread, in bfloat16 if the processor multiplies that natively."""
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    native = torch.cpu._is_avx512_bf16_supported()
    network = AutoModel.from_pretrained(name).eval().to(torch.bfloat16 if native else torch.float32)
    return network.to(memory_format=torch.channels_last)


def network_input(images: Sequence[np.ndarray], side: int, dtype: Any) -> Any:
    """Resize 8-bit images, and normalise them as for ImageNet."""
    import torch

    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    def prepare(image: np.ndarray) -> Any:
        pixels = torch.tensor(np.atleast_3d(image)).permute(2, 0, 1)[None] / 255
        resized = torch.nn.functional.interpolate(pixels, side, mode="bilinear", antialias=True)
        return (resized - mean) / deviation

    batch = torch.cat([prepare(image) for image in images])
    return batch.to(dtype).contiguous(memory_format=torch.channels_last)


def network_features(name: str, images: Sequence[np.ndarray], side: int = 224) -> np.ndarray:
    """Return DINOv2's class token and the mean tokens of its layers 6 and 12, or the square roots
    of the means of ResNet's last two stages."""
    import torch

    network, features = load_network(name), []
    with torch.inference_mode():
        for first in range(0, len(images), 16):
            batch = network_input(images[first : first + 16], side, network.dtype)
            output = network(batch, output_hidden_states=True)
            layers = output.hidden_states
            if name == DINO:
                tokens = [layers[6], output.last_hidden_state]
                parts = [output.pooler_output, *(t[:, 1:].float().mean(1) for t in tokens)]
            else:
                parts = [layer.float().mean((2, 3)).sqrt() for layer in layers[-2:]]
            features.append(torch.cat([part.float() for part in parts], 1).numpy())
    return np.concatenate(features)
