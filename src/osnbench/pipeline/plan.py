"""What a workspace's parameters ask to be done with each video of its manifest."""

from dataclasses import dataclass
from typing import Any

from osnbench.core.errors import OsnbenchError
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.datasets.planning import PLAN_COLUMNS, Plan, plan
from osnbench.models.entries import ResolvedModel, resolve_models
from osnbench.pipeline.workspace import Workspace
from osnbench.transforms.channels import Channel, simulated_channels


@dataclass(frozen=True)
class Demand:
    channels: list[Channel]
    protocols: list[str]
    train_channels: list[Channel]
    train_protocols: list[str]

    def channel_keys(self) -> dict[str, Any]:
        return {
            "test": {channel.name: channel.key for channel in self.channels},
            "train": {channel.name: channel.key for channel in self.train_channels},
        }


def workspace_models(workspace: Workspace) -> list[ResolvedModel]:
    params = workspace.params
    return resolve_models(params.models, workspace.root, params.protocol, params.seed)


def demand(workspace: Workspace) -> Demand:
    params, models = workspace.params, workspace_models(workspace)

    def simulated(names: list[str]) -> list[Channel]:
        return simulated_channels(names, workspace.channel_profiles)

    return Demand(
        simulated(params.channels),
        sorted({params.protocol, *(model.protocol for model in models)}),
        simulated(sorted(name for model in models for name in model.train_channels)),
        sorted({params.protocol, *(model.protocol for model in models if model.recipe)}),
    )


def check_has_datasets(workspace: Workspace) -> None:
    if not workspace.params.datasets:
        raise OsnbenchError("params.yaml names no dataset; register one with `osnbench add ROOT`")


def check_params(workspace: Workspace) -> None:
    """Refuse parameters that name no dataset, or an unknown channel or model."""
    check_has_datasets(workspace)
    demand(workspace)


def plan_videos(workspace: Workspace) -> Plan:
    return plan(MANIFEST.read(workspace.manifest, PLAN_COLUMNS), **vars(demand(workspace)))
