"""HRNet as ST-DDL uses it: only the finest branch, and optionally only the first stages."""

from torch import Tensor, nn

from osnbench.models.networks.layers.backbone import Encoder, create_timm


class FinestBranch(Encoder):
    """(N, `inputs`, S, S) -> (N, `channels`, S/4, S/4)."""

    def __init__(self, name: str, pretrained: bool, inputs: int, stages: int, frozen: int) -> None:
        hrnet = create_timm(name, pretrained, in_chans=inputs)
        super().__init__(hrnet.pretrained_cfg if inputs == 3 else None)
        stem = ("conv1", "bn1", "act1", "conv2", "bn2", "act2", "layer1")
        self.stages = nn.ModuleList([nn.Sequential(*(getattr(hrnet, layer) for layer in stem))])
        for number in range(2, stages + 1):
            transitions = getattr(hrnet, f"transition{number - 1}")
            self.stages.append(_Stage(transitions, getattr(hrnet, f"stage{number}")))
        # What the last module would pass to the coarser branches is never read.
        last = getattr(hrnet, f"stage{stages}")[-1]
        last.fuse_layers = last.fuse_layers[:1]
        self.channels = last.num_in_chs[0]
        self.freeze(*self.stages[:frozen])

    def forward(self, images: Tensor) -> Tensor:
        branches = [self.stages[0](self.normalised(images))]
        for stage in self.stages[1:]:
            branches = stage(branches)
        return branches[0]


class _Stage(nn.Module):
    def __init__(self, transitions: nn.ModuleList, modules: nn.Module) -> None:
        super().__init__()
        self.transitions, self.exchanges = transitions, modules

    def forward(self, branches: list[Tensor]) -> list[Tensor]:
        return self.exchanges(
            [
                branches[i] if isinstance(transition, nn.Identity) else transition(branches[-1])
                for i, transition in enumerate(self.transitions)
            ]
        )
