"""Frames a second and peak memory of recipes' networks, on the GPU if there is one.

python speed/networks.py stddl stddl-small

The weights and frames are random, and reading and augmenting faces is not counted.
"""

import sys
import time
from functools import partial

import numpy as np
import torch

from osnbench.models.recipe import load_recipe
from osnbench.models.samples import input_batch, on_device
from osnbench.models.trained import TrainedDetector, build_network
from osnbench.models.training.loop import batch_loss, uses_bfloat16
from osnbench.transforms.augmentation import Sample

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def measured(work, frames):
    on_gpu = DEVICE.type == "cuda"
    seconds = []
    if on_gpu:
        torch.cuda.reset_peak_memory_stats()
    for _ in range(8 if on_gpu else 4):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    memory = f", {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB" if on_gpu else ""
    return f"{frames / np.median(seconds[1:]):.0f} frames/s{memory}"


def train_step(recipe, network, optimizer, batch):
    loss = batch_loss(network, recipe, batch, uses_bfloat16(recipe.training, network))
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    loss.item()


for name in sys.argv[1:]:
    recipe, rng = load_recipe(name), np.random.default_rng(0)
    count, wanted = recipe.training.batch_size, recipe.input
    shape = (wanted.length, wanted.size, wanted.size)
    images, motion = rng.integers(0, 256, (*shape, 3), np.uint8), rng.random((*shape, 2), "f4")
    landmarks = rng.uniform(0, wanted.size, (wanted.length, 68, 2))
    samples = [Sample(images, landmarks, 0, None, motion if wanted.motion else None)] * count
    truth = {"label": torch.zeros(count), "has_mask": torch.ones(count)}
    truth["masks"] = torch.zeros(count, *shape)
    batch = on_device(input_batch(samples, wanted) | truth, DEVICE)
    network, frames = build_network(recipe, pretrained=False).to(DEVICE), count * wanted.length
    scoring = measured(partial(TrainedDetector(recipe, [network]).predict_samples, samples), frames)
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    training = measured(partial(train_step, recipe, network.train(), optimizer, batch), frames)
    weights = sum(parameter.numel() for parameter in network.parameters()) / 1e6
    print(f"{name} ({weights:.1f} M weights, {DEVICE}): training {training}; scoring {scoring}")
