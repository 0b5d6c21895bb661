"""Texture maps as layers."""

from functools import partial
from typing import Any

import napari
import numpy as np
from magicgui.widgets import Container, PushButton, Select, SpinBox
from napari.layers import Image

import texgeo
from texgeo.greylevel.pairing import DIRECTIONS, FEATURES
from texgeo.images.batches import Array
from texgeo.napari.layers import Status, full_data, layer_choice, placed_like


class MapWidget(Container):
    """Adds a layer for each chosen feature of `haralick_map`."""

    def __init__(self, napari_viewer: "napari.Viewer") -> None:
        self._viewer = napari_viewer
        self.image = layer_choice(napari_viewer, Image, "image")
        self.features = Select(choices=FEATURES, value=["contrast"], label="features")
        self.window = SpinBox(value=7, min=3, max=255, step=2, label="window")
        self.levels = SpinBox(value=32, min=2, max=256, label="grey levels")
        self.add = PushButton(text="Add the maps")
        self.status = Status("")
        controls = [self.image, self.features, self.window, self.levels]
        super().__init__(widgets=[*controls, self.add, self.status])
        self.add.clicked.connect(self._map)

    def _map(self) -> None:
        image = self.image.value
        if self.status.is_busy:
            return
        if image is None or image.ndim > 3:
            self.status.tell("Choose an image or a volume.")
            return
        job = partial(
            texgeo.haralick_map,
            full_data(image),
            window=self.window.value,
            levels=self.levels.value,
            features=self.features.value,
            offsets=DIRECTIONS if image.ndim == 2 else None,
        )
        self.status.run(lambda: np.asarray(job()), partial(self._show, image))

    def _show(self, image: Any, maps: Array) -> str:
        names = maps.dtype.names or ()
        for name in names:
            values, title = maps[name].astype(np.float32), f"{image.name}: {name}"
            self._viewer.add_image(values, name=title, colormap="viridis", **placed_like(image))
        return f"Added {', '.join(names)}"
