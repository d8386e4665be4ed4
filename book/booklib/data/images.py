"""The image sets in the unit cube."""

import numpy as np

from paperlib.datasets.images import load_pixels
from paperlib.datasets.split import Split


def load_images(
    name: str, *, grey: bool = False, coarse: bool = False, whole: bool = False
) -> Split:
    """Load an image set as float32 in [0, 1], channels last, split as in Appendix K.

    Args:
        name: mnist, fashion-mnist, cifar10, cifar100, svhn, coil20 or coil100.
        grey: Take the unrounded mean of the three channels.
        coarse: Use the 20 superclasses of CIFAR-100.
        whole: Keep the official split, without the cuts of Appendix K.
    """

    def in_unit_cube(x: np.ndarray) -> np.ndarray:
        if grey and x.ndim == 4:
            return x.sum(axis=3, dtype=np.float32) / np.float32(3 * 255)
        return np.divide(x, 255, dtype=np.float32)

    return load_pixels(name, coarse=coarse, whole=whole).mapped(in_unit_cube)
