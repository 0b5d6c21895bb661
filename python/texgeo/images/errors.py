"""The error that names one image of a batch."""


class ImageError(ValueError):
    """One image of a batch cannot be used.

    Parameters
    ----------
    index : int
        The image's position in the batch, from 0. It is kept as an attribute.
    reason : str
        The rest of a sentence that starts with the image's name. It is kept as an attribute.

    Examples
    --------
    >>> import numpy as np, texgeo
    >>> try:
    ...     texgeo.cooccurrence([np.zeros((4, 4)), np.zeros((0, 4))], [(0, 1)], levels=2)
    ... except texgeo.ImageError as error:
    ...     print(error.index, error.reason)
    1 is empty (0×4); the least size is 1×1
    """

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(index, reason)
        self.index, self.reason = index, reason

    def __str__(self) -> str:
        return f"image {self.index} {self.reason}"
