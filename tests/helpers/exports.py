"""A small workspace that has run from end to end, and its export."""

import shutil

from ruamel.yaml import YAML

from helpers import osnbench
from helpers.detectors import made_once
from helpers.scenes import write_forged
from osnbench.pipeline.publishing import export_workspace
from osnbench.pipeline.setup import init_workspace
from osnbench.pipeline.workspace import Workspace

# Marks the middle of every crop, and quotes a local path wherever it can.
DETECTOR = """
import numpy as np
from osnbench.models.protocol import Output

class Detector:
    spec = {"size": 32}
    localizes = True
    card = {"checkpoint": __file__}

    def predict(self, clip):
        masks = np.zeros((len(clip.images), 32, 32))
        masks[:, 8:24, 8:24] = 1
        return Output(clip.images.mean() / 255, masks)
"""
PROFILE = "title: Small\nsize: {short_side: 200}\nrate_control: {crf: 30}\n"


def finished_workspace(tmp_path_factory):
    """`open` may be shared. `gated` is declared so too, but lies in DFD's layout."""

    def make(folder):
        write_forged(folder / "open", n_frames=6)
        pair = write_forged(folder / "scratch", seed=1, n_frames=6, places=(0.5,))
        for source, name in (
            (pair.real, "original_sequences/actors/c23/videos/01__hall.mp4"),
            (
                pair.fake,
                "manipulated_sequences/DeepFakeDetection/c23/videos/01_02__hall__AB12CD34.mp4",
            ),
        ):
            (folder / "gated" / name).parent.mkdir(parents=True)
            shutil.move(source, folder / "gated" / name)
        (folder / "gated/original_sequences/actors/c23/videos/02__hall.mp4").write_text("broken")
        workspace = init_workspace(folder / "workspace")
        (workspace.root / "middle.py").write_text(DETECTOR)
        workspace.channel_profiles.mkdir()
        (workspace.channel_profiles / "small.yaml").write_text(PROFILE)
        declared = {"split": "test", "licence": "CC0-1.0", "shareable": True}
        params = {
            "datasets": {
                name: {"root": str(folder / name), **declared} for name in ("open", "gated")
            },
            "channels": ["small"],
            "protocol": "clips1x2",
            "faces": {"max_size": 64},
            "models": {"middle": {"detector": f"{workspace.root / 'middle.py'}:Detector"}},
            "score": {"resamples": 200},
        }
        YAML().dump(params, workspace.params_file)
        osnbench("run", "-w", workspace.root, "--jobs", 1)
        export_workspace(workspace, folder / "export")

    return Workspace(made_once(tmp_path_factory, "finished-workspace", make) / "workspace")
