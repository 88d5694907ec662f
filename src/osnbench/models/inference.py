"""HRNet rewritten to score faster on one CPU thread, still in float32.

Torch already convolves at nearly the processor's peak, so only less arithmetic helps.
bfloat16 is no way out: it moves a trained model's scores by 0.02.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from timm.models.hrnet import HighResolutionModule
from timm.models.resnet import BasicBlock, Bottleneck
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from osnbench.models.networks.layers.hrnet import FinestBranch

# Winograd's F(4x4, 3x3), as in Lavin and Gray, arXiv 1509.09308: a tile of 4 x 4 outputs takes
# 36 products for each pair of channels, where a plain convolution takes 144.
_FROM_KERNEL = np.array([
    [6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24],
], np.float32) / 24  # fmt: skip
_FROM_INPUT = np.array([
    [4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1],
], np.float32)  # fmt: skip
_TO_OUTPUT = np.array([
    [1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1],
], np.float32)  # fmt: skip

# A strip of at most this many tiles, or one row of them, stays in cache through all its steps.
_TILES_A_STRIP = 64


def speed_up_hrnets(network: nn.Module) -> None:
    """Rewrite them in place, after which `network` can neither be trained nor leave the CPU."""
    for hrnet in _within(network.eval(), FinestBranch):
        # In these, a batch norm is all that reads the convolution listed before it.
        for chain in _within(hrnet, nn.Sequential, BasicBlock, Bottleneck):
            for (name, layer), (norm_name, norm) in pairwise(list(chain.named_children())):
                if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    setattr(chain, name, fuse_conv_bn_eval(layer, norm))
                    setattr(chain, norm_name, nn.Identity())
        hrnet.stages[0][-1] = WinogradBlocks(hrnet.stages[0][-1])
        for exchange in _within(hrnet, HighResolutionModule):
            exchange.branches = nn.ModuleList(map(WinogradBlocks, exchange.branches))


def _within(network: nn.Module, *kinds: type) -> list[Any]:
    return [module for module in network.modules() if isinstance(module, kinds)]


class WinogradBlocks(nn.Module):
    """A row of timm's residual blocks, at stride 1 and with their batch norms folded.

    In NumPy, whose BLAS is quicker than torch's at many small products of strided matrices.
    """

    def __init__(self, blocks: Iterable[Any]) -> None:
        super().__init__()
        self._blocks = [
            (
                [_Layer.of(layer) for layer in block.children() if isinstance(layer, nn.Conv2d)],
                block.downsample and _Layer.of(block.downsample[0]),
            )
            for block in blocks
        ]

    def forward(self, maps: Tensor) -> Tensor:
        count, channels, height, width = maps.shape
        canvas = _Canvas(height, width, count)
        inside = np.s_[1 : height + 1, 1 : width + 1]
        trunk = canvas.array("input", channels)
        trunk[inside] = maps.permute(2, 3, 0, 1).numpy()
        for (*hidden, last), shortcut in self._blocks:
            source = trunk
            for number, layer in enumerate(hidden):
                source = canvas.apply(layer, source, canvas.array(number, len(layer.bias)))
            if shortcut:
                widened = canvas.array("shortcut", len(shortcut.bias))
                trunk = canvas.apply(shortcut, trunk, widened, rectify=False)
            canvas.apply(last, source, trunk, add=True)
        result = torch.from_numpy(trunk[inside]).permute(2, 3, 0, 1)
        return result.contiguous(memory_format=torch.channels_last)


class _Layer(NamedTuple):
    kernels: np.ndarray  # (in, out) for 1 x 1; (6, 6, 1, in, out) for 3 x 3
    bias: np.ndarray

    @classmethod
    def of(cls, layer: nn.Conv2d) -> "_Layer":
        assert layer.bias is not None
        kernels = layer.weight.detach().permute(2, 3, 1, 0).contiguous().numpy()
        if layer.kernel_size == (1, 1):
            return cls(kernels[0, 0], layer.bias.detach().numpy())
        spread = np.kron(_FROM_KERNEL, _FROM_KERNEL) @ kernels.reshape(9, -1)
        return cls(spread.reshape(6, 6, 1, *kernels.shape[2:]), layer.bias.detach().numpy())


class _Canvas:
    """Maps of one size as (y, x, frame, channel), filled up to whole tiles and framed by zeros."""

    def __init__(self, height: int, width: int, count: int) -> None:
        self._height, self._width = height, width
        rows, columns = math.ceil(height / 4), math.ceil(width / 4)
        self._shape = (4 * rows + 2, 4 * columns + 2, count)
        self._strip_rows = math.gcd(rows, max(_TILES_A_STRIP // columns, 1))
        self._strip_shape = (self._strip_rows, columns, count)
        self._arrays: dict[tuple[str | int, int], np.ndarray] = {}

    def array(self, role: str | int, channels: int) -> np.ndarray:
        if (role, channels) not in self._arrays:
            self._arrays[role, channels] = np.zeros((*self._shape, channels), np.float32)
        return self._arrays[role, channels]

    def apply(
        self,
        layer: _Layer,
        source: np.ndarray,
        target: np.ndarray,
        add: bool = False,
        rectify: bool = True,
    ) -> np.ndarray:
        strips = _pointwise if layer.kernels.ndim == 2 else _winograd
        places = target[1:-1, 1:-1].reshape(-1, 4 * self._strip_rows, target[0, 1:-1].size)
        # NumPy's maximum is several times slower against a scalar.
        floor = np.full(places.shape[2], 0 if rectify else -np.inf, np.float32)
        for place, result in zip(places, strips(layer, source, *self._strip_shape), strict=True):
            result = result.reshape(place.shape)
            if add:
                result += place
            np.maximum(result, floor, out=place)
        # Where tiles overhang the map, the next convolution must find zeros.
        target[self._height + 1 :] = target[:, self._width + 1 :] = 0
        return target


def _pointwise(
    layer: _Layer, source: np.ndarray, rows: int, columns: int, count: int
) -> Iterator[np.ndarray]:
    result = np.empty((4 * rows, 4 * columns * count, len(layer.bias)), np.float32)
    for strip in source[1:-1, 1:-1].reshape(-1, *result.shape[:2], source.shape[3]):
        np.matmul(strip, layer.kernels, out=result)
        result += layer.bias
        yield result


def _winograd(
    layer: _Layer, source: np.ndarray, rows: int, columns: int, count: int
) -> Iterator[np.ndarray]:
    """Strips of `rows` by `columns` tiles. Each transform runs down the map and then across."""
    channels = source.shape[3]
    depth = count * channels
    down = np.empty((rows, 6, source[0].size), np.float32)
    across = _windows(down.reshape(rows, 6, -1, depth))
    terms, products = np.empty((2, 6, 6, rows, columns * count, channels), np.float32)
    by_tile = terms.reshape(6, 6, rows, columns, depth).transpose(2, 0, 3, 1, 4)
    result = np.empty((rows, 4, columns, 4, depth), np.float32)
    for strip in _windows(source.reshape(len(source), -1)).reshape(-1, *down.shape):
        np.matmul(_FROM_INPUT, strip, out=down)
        np.matmul(_FROM_INPUT, across, out=by_tile)
        np.matmul(terms, layer.kernels, out=products)
        products[1, 1] += layer.bias  # the one term that reaches every output unscaled
        np.matmul(_TO_OUTPUT, products.reshape(6, -1), out=terms[:4].reshape(4, -1))
        yield np.matmul(_TO_OUTPUT, by_tile[:, :4], out=result)


def _windows(array: np.ndarray) -> np.ndarray:
    """(..., 4n + 2, C) -> (..., n, 6, C): the six rows that each tile reads."""
    return sliding_window_view(array, 6, axis=-2)[..., ::4, :, :].mT
