"""Small building blocks."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.functional import interpolate


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def deconvolution(inputs: int, outputs: int) -> nn.Sequential:
    """Doubles the side."""
    return nn.Sequential(
        nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def resized(maps: Tensor, size: Sequence[int]) -> Tensor:
    if tuple(maps.shape[2:]) == tuple(size):
        return maps
    return interpolate(maps, tuple(size), mode="area" if maps.shape[2] > size[0] else "bilinear")


def mlp_classifier(channels: int, hidden: int, dropout: float = 0.0) -> nn.Sequential:
    return nn.Sequential(
        nn.Dropout(dropout), nn.Linear(channels, hidden), nn.GELU(), nn.Linear(hidden, 1)
    )
