"""A segmentation that follows each stroke."""

from copy import copy
from functools import partial
from typing import Any

import napari
import numpy as np
from magicgui.widgets import CheckBox, Container, FloatSlider, PushButton
from napari.layers import Image, Labels
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QFileDialog

import texgeo
from texgeo.images.batches import Array
from texgeo.napari.layers import Status, full_data, layer_choice, placed_like

_PAUSE_MS = 100


class SegmentWidget(Container):
    """Refits a `TextureSegmenter` whenever the strokes change, and shows its labels."""

    def __init__(self, napari_viewer: "napari.Viewer") -> None:
        self._viewer = napari_viewer
        self.image = layer_choice(napari_viewer, Image, "image")
        self.strokes = layer_choice(napari_viewer, Labels, "strokes")
        self.learn_detail = CheckBox(value=True, text="learn the detail from the strokes")
        self.detail = FloatSlider(value=0.5, min=0, max=1, step=0.05, label="detail", enabled=False)
        self.save = PushButton(text="Save the model…", enabled=False)
        self.status = Status("Add a labels layer, and paint two classes in it.")
        controls = [self.image, self.strokes, self.learn_detail, self.detail]
        super().__init__(widgets=[*controls, self.save, self.status])

        self.segmenter = texgeo.TextureSegmenter()
        self._result: Any = None
        self._watched: Any = None
        self._fitted: tuple[Any, Any, Array] | None = None
        self._timer = QTimer(self.native)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._refit)
        for control in controls:
            control.changed.connect(self._choices_changed)
        self.save.clicked.connect(self._ask_and_save)
        self._choices_changed()

    def _choices_changed(self) -> None:
        self.detail.enabled = not self.learn_detail.value
        for layer, action in ((self._watched, "disconnect"), (self.strokes.value, "connect")):
            # Undoing a stroke only redraws the layer.
            for event in () if layer is None else (layer.events.paint, layer.events.set_data):
                getattr(event, action)(self._schedule)
        self._watched = self.strokes.value
        self._schedule()

    def _schedule(self, _: Any = None) -> None:
        self._timer.start(_PAUSE_MS)

    def _refit(self) -> None:
        image, strokes = self.image.value, self.strokes.value
        if image is None or strokes is None:
            return
        if self.status.is_busy:
            self._schedule()
            return
        pixels, marks = full_data(image), np.array(full_data(strokes))
        detail = "auto" if self.learn_detail.value else self.detail.value
        last = self._fitted
        if last and last[0] is pixels and last[1] == detail and np.array_equal(last[2], marks):
            return
        self._fitted = pixels, detail, marks
        # The copy shares the descriptors, and leaves a whole model to save meanwhile.
        segmenter = copy(self.segmenter).set_params(detail=detail)
        self.status.run(
            lambda: np.asarray(segmenter.fit(pixels, marks).predict(pixels)),
            partial(self._show, segmenter, strokes),
        )

    def _show(self, segmenter: Any, strokes: Any, labels: Array) -> str:
        self.segmenter, self.save.enabled = segmenter, True
        layers = self._viewer.layers
        if self._result in layers and self._result.metadata.get("strokes") is strokes:
            self._result.data = labels
        else:
            selected, options = set(layers.selection), placed_like(strokes)
            self._result = Labels(labels, name="segmentation", opacity=0.4, **options)
            self._result.metadata["strokes"] = strokes
            layers.insert(layers.index(strokes) if strokes in layers else len(layers), self._result)
            layers.selection = selected  # so that painting goes on
        self._result.colormap = strokes.colormap
        return f"{len(segmenter.classes_)} classes, detail {segmenter.detail_:g}"

    def _ask_and_save(self) -> None:
        path, _ = QFileDialog.getSaveFileName(self.native, "Save the model", "segmenter.texgeo")
        if not path:
            return
        try:
            texgeo.save(self.segmenter, path)
        except (ValueError, OSError) as error:
            self.status.tell(error)
        else:
            self.status.tell(f"Saved {path}")
