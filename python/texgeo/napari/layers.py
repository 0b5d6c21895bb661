"""What both widgets need of napari: layers, a thread beside the window, and a status line."""

from collections.abc import Callable
from typing import Any

from magicgui.widgets import ComboBox, Label
from qtpy.QtCore import Qt
from superqt.utils import create_worker


def layer_choice(viewer: Any, kind: Any, name: str) -> ComboBox:
    """Return a list of the layers of one ``kind``, except those that the widgets made."""

    def layers(_: Any) -> list[tuple[str, Any]]:
        own = [each for each in viewer.layers if "texgeo" not in each.metadata]
        return [(each.name, each) for each in own if isinstance(each, kind)]

    return ComboBox(name=name, choices=layers)


def full_data(layer: Any) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def placed_like(layer: Any) -> dict[str, Any]:
    """Return the options that lay a result over ``layer``."""
    names = ("scale", "translate", "rotate", "shear", "affine", "units")
    return {"metadata": {"texgeo": True}} | {name: getattr(layer, name) for name in names}


class Status(Label):
    """A line of plain text, which runs jobs off the window's thread and shows their errors."""

    def __init__(self, text: str) -> None:
        super().__init__(value=text, label="")
        self.native.setTextFormat(Qt.TextFormat.PlainText)
        self.native.setWordWrap(True)
        self.is_busy = False

    def run(self, job: Callable[[], Any], show: Callable[[Any], str]) -> None:
        """Start ``job``. Then give its result to ``show``, and display what that returns."""
        self.is_busy, self.value = True, "Working…"
        handlers = {
            "returned": lambda result: self.tell(show(result)),
            "errored": self.tell,
            "finished": lambda: setattr(self, "is_busy", False),
        }
        create_worker(job, _connect=handlers, _ignore_errors=True)

    def tell(self, message: object) -> None:
        self.value = str(message)
