"""FakeLocator: a DeepLab that draws a fakeness map, with attention on the parts of the face."""

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torchvision.models.segmentation.deeplabv3 import ASPP

from osnbench.core.settings import Settings
from osnbench.models.networks.layers.blocks import mlp_classifier
from osnbench.models.networks.layers.contract import Batch, Context, Prediction
from osnbench.models.networks.layers.unet import Decoder, Pyramid

_PART_RADIUS = 0.08  # of the crop's side


class Options(Settings):
    backbone: str
    depth: int = Field(4, ge=2, le=4)
    width: PositiveInt = 256
    rates: tuple[PositiveInt, ...] = (6, 12, 18)  # of the dilated convolutions


def face_attention(landmarks: Tensor, side: int) -> Tensor:
    """(N, 68, 2) in shares of the crop -> (N, 1, side, side): 1 on a landmark, 0.5 far away."""
    centres = (torch.arange(side, device=landmarks.device) + 0.5) / side
    across, down = ((centres - landmarks[..., axis, None]).square() for axis in (0, 1))
    nearest = (down[..., :, None] + across[..., None, :]).amin(1, keepdim=True)
    return (1 + torch.exp(-nearest / (2 * _PART_RADIUS**2))) / 2


class FakeLocator(nn.Module):
    localizes = True

    def __init__(self, options: Options, context: Context) -> None:
        super().__init__()
        self.encoder = Pyramid(
            options.backbone, context.pretrained, options.depth, output_stride=16
        )
        self.channels = self.encoder.channels
        self.context = ASPP(self.channels, options.rates, options.width)
        self.decoder = Decoder([self.encoder.widths[0], options.width], options.width)
        self.classifier = mlp_classifier(self.channels, options.width)

    def forward(self, batch: Batch) -> Prediction:
        clips = batch["images"].shape[:2]
        finest, *_, coarsest = self.encoder(batch["images"].flatten(0, 1))
        attention = face_attention(batch["landmarks"].flatten(0, 1), coarsest.shape[-1])
        attended = coarsest * attention.to(coarsest.dtype)
        _, fakeness = self.decoder([finest, self.context(attended)])
        features = attended.mean((2, 3)).unflatten(0, clips)
        return Prediction(self.classifier(features)[..., 0], fakeness.unflatten(0, clips), features)


build = FakeLocator
