"""Convolutions at stride 1 with fewer products, for one CPU thread.

Winograd's F(4x4, 3x3), as in Lavin and Gray, arXiv 1509.09308: a tile of 4 x 4 outputs takes 36
products for each pair of channels, where a plain convolution takes 144. It is in NumPy, whose
BLAS is quicker than torch's at many small products of strided matrices.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn


def _evaluation(coefficients: int) -> np.ndarray:
    """Takes a polynomial to its values at five points that round well, and at infinity."""
    powers = np.vander([1, -1, 0, 0.5, -2], coefficients, increasing=True)
    return np.vstack([powers, np.eye(coefficients)[-1]])


_FROM_KERNEL, _FROM_INPUT, _TO_OUTPUT = (
    np.ascontiguousarray(matrix, np.float32)
    for matrix in (_evaluation(3), np.linalg.inv(_evaluation(6)).T, _evaluation(4).T)
)

# A strip of at most this many tiles, or one row of them, stays in cache through all its steps.
_TILES_A_STRIP = 256


class Layer(NamedTuple):
    """A convolution with a bias."""

    kernels: np.ndarray  # (in, out) for 1 x 1; (6, 6, 1, in, out) for 3 x 3
    bias: np.ndarray

    @classmethod
    def of(cls, layer: nn.Conv2d) -> "Layer":
        assert layer.bias is not None
        kernels = layer.weight.detach().permute(2, 3, 1, 0).contiguous().numpy()
        if layer.kernel_size == (1, 1):
            return cls(kernels[0, 0], layer.bias.detach().numpy())
        spread = np.kron(_FROM_KERNEL, _FROM_KERNEL) @ kernels.reshape(9, -1)
        return cls(spread.reshape(6, 6, 1, *kernels.shape[2:]), layer.bias.detach().numpy())


class Canvas:
    """Maps of one size as (y, x, frame, channel), filled up to whole tiles and framed by zeros."""

    def __init__(self, maps: Tensor) -> None:
        count, channels, self._height, self._width = maps.shape
        rows, columns = math.ceil(self._height / 4), math.ceil(self._width / 4)
        self._shape = (4 * rows + 2, 4 * columns + 2, count)
        self._strip_rows = math.gcd(rows, max(_TILES_A_STRIP // (columns * count), 1))
        self._arrays: dict[tuple[str, int], np.ndarray] = {}
        self.input = self._array("trunk", channels)
        self._view(self.input, padding=0).copy_(maps)
        self._frame(self.input)

    def tensor(self, array: np.ndarray, padding: int = 0) -> Tensor:
        """The maps as torch takes them, with 0 or 1 pixels of the frame."""
        return self._view(array, padding).contiguous(memory_format=torch.channels_last)

    def convolve(
        self, layer: Layer, source: np.ndarray, role: str, add: bool = False, rectify: bool = True
    ) -> np.ndarray:
        """Write the layer's output to the array with this `role`, or `add` it to what is there."""
        target = self._array(role, len(layer.bias))
        if layer.kernels.ndim == 2:
            height, results = 1, _pointwise(layer, source)
        else:
            height, results = 4 * self._strip_rows, _winograd(layer, source, self._strip_rows)
        places = target[1:-1, 1:-1].reshape(-1, height, target[0, 1:-1].size)
        # NumPy's maximum is several times slower against a scalar.
        floor = np.full(places.shape[2], 0 if rectify else -np.inf, np.float32)
        for place, result in zip(places, results, strict=True):
            result = result.reshape(place.shape)
            if add:
                result += place
            np.maximum(result, floor, out=place)
        self._frame(target)
        return target

    def _array(self, role: str, channels: int) -> np.ndarray:
        if (role, channels) not in self._arrays:
            self._arrays[role, channels] = np.empty((*self._shape, channels), np.float32)
        return self._arrays[role, channels]

    def _view(self, array: np.ndarray, padding: int) -> Tensor:
        rows, columns = (np.s_[1 - padding : n + 1 + padding] for n in (self._height, self._width))
        return torch.from_numpy(array[rows, columns]).permute(2, 3, 0, 1)

    def _frame(self, array: np.ndarray) -> None:
        """Around the map, and where tiles overhang it, the next convolution must find zeros."""
        array[0] = array[:, 0] = array[self._height + 1 :] = array[:, self._width + 1 :] = 0


def _pointwise(layer: Layer, source: np.ndarray) -> Iterator[np.ndarray]:
    """Row by row, in products that are small enough for the BLAS not to copy their matrices."""
    inside = source[1:-1, 1:-1]
    height, width, count, inputs = inside.shape
    rows = inside.reshape(height, -1, math.gcd(width * count, 32), inputs)
    bias = np.tile(layer.bias, (*rows.shape[1:3], 1))
    result = np.empty_like(bias)
    for row in rows:
        np.matmul(row, layer.kernels, out=result)
        result += bias
        yield result


def _winograd(layer: Layer, source: np.ndarray, rows: int) -> Iterator[np.ndarray]:
    """Strips of `rows` rows of tiles. Each transform runs down the map and then across."""
    columns, count = source.shape[1] // 4, source.shape[2]
    inputs, outputs = layer.kernels.shape[-2:]
    down = np.empty((rows, 6, source[0].size), np.float32)
    across = _windows(down.reshape(rows, 6, -1, count * inputs))
    terms = np.empty((6, 6, rows, columns * count, inputs), np.float32)
    products = np.empty((6, 6, rows, columns * count, outputs), np.float32)
    halfway = np.empty((4, 6, products[0, 0].size), np.float32)
    result = np.empty((rows, 4, columns, 4, count * outputs), np.float32)
    terms_by_tile, halfway_by_tile = (
        array.reshape(len(array), 6, rows, columns, -1).transpose(2, 0, 3, 1, 4)
        for array in (terms, halfway)
    )
    for strip in _windows(source.reshape(len(source), -1)).reshape(-1, *down.shape):
        np.matmul(_FROM_INPUT, strip, out=down)
        np.matmul(_FROM_INPUT, across, out=terms_by_tile)
        np.matmul(terms, layer.kernels, out=products)
        products[0, 0] += layer.bias  # the term of the point 1 reaches every output unscaled
        # Six small products, since the BLAS copies the matrices of a large one first.
        np.matmul(_TO_OUTPUT, products.reshape(6, 6, -1).swapaxes(0, 1), out=halfway.swapaxes(0, 1))
        yield np.matmul(_TO_OUTPUT, halfway_by_tile, out=result)


def _windows(array: np.ndarray) -> np.ndarray:
    """(..., 4n + 2, C) -> (..., n, 6, C): the six rows that each tile reads."""
    return sliding_window_view(array, 6, axis=-2)[..., ::4, :, :].mT
