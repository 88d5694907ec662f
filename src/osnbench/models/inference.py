"""HRNet rewritten to score faster on one CPU thread, still in float32.

Torch already convolves at nearly the processor's peak, so only less arithmetic and less traffic
to memory help. bfloat16 is no way out: it moves a trained model's scores by 0.02.
"""

import math
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from timm.models.resnet import BasicBlock, Bottleneck
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from osnbench.models.networks.layers.hrnet import FinestBranch
from osnbench.models.winograd import Canvas, Layer

# The stem's maps take 64 floats a pixel. Those of more pixels than this are too large for the
# allocator to keep, and the system would clear new pages for each.
_PIXELS_IN_THE_STEM = 512**2


def speed_up_hrnets(network: nn.Module) -> None:
    """Rewrite them in place, after which `network` can neither be trained nor leave the CPU."""
    for hrnet in _within(network.eval(), FinestBranch):
        _fold_batch_norms(hrnet)
        stem, *stages = hrnet.stages
        for stage in stages:
            stage.exchanges = nn.Sequential(*map(_Exchange, stage.exchanges))
        hrnet.stages = nn.ModuleList([nn.Identity(), _Opening(stem, stages[0]), *stages[1:]])


def _fold_batch_norms(hrnet: FinestBranch) -> None:
    # In these, a batch norm is all that reads the convolution listed before it.
    for chain in _within(hrnet, nn.Sequential, BasicBlock, Bottleneck):
        for (name, layer), (norm_name, norm) in pairwise(list(chain.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(chain, name, fuse_conv_bn_eval(layer, norm))
                setattr(chain, norm_name, nn.Identity())


def _within(network: nn.Module, *kinds: type) -> list[Any]:
    return [module for module in network.modules() if isinstance(module, kinds)]


class WinogradBlocks(nn.Module):
    """A row of timm's residual blocks, at stride 1 and with their batch norms folded."""

    def __init__(self, blocks: Iterable[Any]) -> None:
        super().__init__()
        self._blocks = [
            (
                [Layer.of(layer) for layer in block.children() if isinstance(layer, nn.Conv2d)],
                block.downsample and Layer.of(block.downsample[0]),
            )
            for block in blocks
        ]

    def forward(self, maps: Tensor) -> Tensor:
        canvas = Canvas(maps)
        return canvas.tensor(self.on(canvas))

    def on(self, canvas: Canvas) -> np.ndarray:
        trunk = canvas.input
        for (*hidden, last), shortcut in self._blocks:
            source = trunk
            for number, layer in enumerate(hidden):
                source = canvas.convolve(layer, source, f"hidden {number}")
            if shortcut:
                trunk = canvas.convolve(shortcut, trunk, "trunk", rectify=False)
            canvas.convolve(last, source, "trunk", add=True)
        return trunk


class _Opening(nn.Module):
    """The stem and the stage after it. A few frames at a time go as far as its two branches."""

    def __init__(self, stem: Any, stage: Any) -> None:
        super().__init__()
        self.shrink, self.blocks = stem[:-1], WinogradBlocks(stem[-1])
        self.to_fine, self.to_coarse = Layer.of(stage.transitions[0][0]), stage.transitions[1]
        self.to_coarse[0][0].padding = (0, 0)  # the canvas has it, which saves a copy
        self.exchanges = stage.exchanges
        # How far a pixel's effect spreads in both branches, in whole cells of the coarse one.
        self._reach = 8 * math.ceil((7 + 4 * len(stem[-1])) / 8)
        self._of_zeros = cache(lambda shape: self._branches(torch.zeros(1, *shape)))

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        (images,) = inputs
        parts = images.split(max(_PIXELS_IN_THE_STEM // images[0, 0].numel(), 1))
        branches = zip(*map(self._sparse_branches, parts), strict=True)
        return self.exchanges([torch.cat(maps) for maps in branches])

    def _sparse_branches(self, images: Tensor) -> list[Tensor]:
        """Motion is zero around the face, where the answer is therefore known."""
        used = images.ne(0).any(dim=(0, 1))
        changed, read = (
            [_around(used.any(axis), margin) for axis in (1, 0)]
            for margin in (self._reach, 2 * self._reach)
        )
        window = images[..., read[0], read[1]]
        parts = self._branches(window)
        if window.shape == images.shape:
            return parts
        wholes = [torch.cat([maps] * len(images)) for maps in self._of_zeros(images.shape[1:])]
        for whole, part, stride in zip(wholes, parts, (4, 8), strict=True):
            places = [slice(span.start // stride, span.stop // stride) for span in changed]
            taken = [
                slice(place.start - span.start // stride, place.stop - span.start // stride)
                for place, span in zip(places, read, strict=True)
            ]
            whole[..., places[0], places[1]] = part[..., taken[0], taken[1]]
        return wholes

    def _branches(self, images: Tensor) -> list[Tensor]:
        canvas = Canvas(self.shrink(images))
        trunk = self.blocks.on(canvas)
        fine = canvas.tensor(canvas.convolve(self.to_fine, trunk, "fine"))
        return [fine, self.to_coarse(canvas.tensor(trunk, padding=1))]


def _around(used: Tensor, margin: int) -> slice:
    """Whole cells of 8 from the first used place to the last, with `margin` on both sides."""
    places = used.nonzero().flatten().tolist() or [0]
    start, stop = places[0] // 8 * 8 - margin, places[-1] // 8 * 8 + 8 + margin
    return slice(max(start, 0), min(stop, len(used)))


class _Exchange(nn.Module):
    """timm's module of parallel branches, which here sums in place and enlarges nothing."""

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.branches = nn.ModuleList(map(WinogradBlocks, module.branches))
        # A link from a coarser branch ends in the enlargement, which is left out.
        self.links: Any = nn.ModuleList(
            nn.ModuleList([*links[: i + 1], *(link[:-1] for link in links[i + 1 :])])
            for i, links in enumerate(module.fuse_layers)
        )

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        branches = [branch(maps) for branch, maps in zip(self.branches, inputs, strict=True)]
        terms = [[link(m) for link, m in zip(links, branches, strict=True)] for links in self.links]
        # Row i has the size of branch i up to its place i, and then halves with each term.
        for i, row in enumerate(terms):
            for term in row[:i]:
                row[i] += term
            for coarse, fine in pairwise(row[i:][::-1]):
                blocks = fine.unflatten(3, (-1, 2)).unflatten(2, (-1, 2))
                blocks += coarse[:, :, :, None, :, None]
        return [row[i].relu_() for i, row in enumerate(terms)]
