"""The DVC stages. Each module has two functions:

`fingerprint(workspace)` returns, as JSON values, everything beyond the stage's input files that
decides its output: code versions, the parameters that it reads, encoder build and weights. It is
called on every `dvc repro`, so it must be quick and must not import torch.

`run(workspace)` writes the outputs, computing only what the store lacks.
"""

STAGES = ("index", "transcode", "faces", "motion", "audit", "train", "predict", "score", "report")
