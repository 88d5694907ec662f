"""A clip that the cache cannot keep is decoded only in part, which must not show in the data."""

import numpy as np
import pyarrow as pa
import pytest
import torch
from helpers.detectors import tiny_faces
from helpers.training import quick_recipe, toy_job

from osnbench.core.schemas.manifest import MANIFEST
from osnbench.datasets import clips as stored
from osnbench.datasets.clips import FaceTables, face_clips
from osnbench.models.recipe import Input, Recipe
from osnbench.models.training.batches import Batches
from osnbench.models.training.clip_cache import ClipCache
from osnbench.models.training.corpus import Corpus
from osnbench.models.training.examples import Examples, list_examples
from osnbench.pipeline.workspace import Workspace


def batch(tables, folder, cache_bytes, **wanted):
    settings = quick_recipe("stddl-small", batch_size=16, self_blended=0.3).model_dump()
    recipe = Recipe.parse(settings | {"input": settings["input"] | wanted}, "test")
    corpus = toy_job(tables, recipe, folder).corpus
    examples = Examples(list_examples(tables, corpus.videos), True)
    return Batches(recipe, recipe.input, examples, ClipCache(corpus, recipe.input, cache_bytes), 0)[
        0
    ]


@pytest.mark.parametrize("motion", [None, "amm", "amm-rate", "dis"])
@pytest.mark.parametrize("length", [1, 3, 6])
def test_a_batch_is_the_same_with_any_cache(tables, tmp_path, motion, length):
    whole, *others = (
        batch(tables, tmp_path, cache_bytes, motion=motion, length=length, margin=1.4)
        for cache_bytes in (10**8, 10**5, 0)
    )
    for other in others:
        torch.testing.assert_close(other, whole, atol=0, rtol=0)


def test_only_the_drawn_frames_are_decoded(tables, tmp_path, monkeypatch):
    decoded, decode = [], stored._decoded
    monkeypatch.setattr(stored, "_decoded", lambda png: decoded.append(png) or decode(png))
    assert len(batch(tables, tmp_path, 0)["images"]) == len(decoded)


def test_an_excerpt_has_masks_only_if_its_whole_clip_has(tables):
    faces = tables.read(tables.extractions["key"][0])
    masks = pa.array([*faces["mask"].to_pylist()[:-1], None])
    gapped = faces.drop_columns("mask").append_column("mask", masks)
    assert next(face_clips(faces, 32, 1, excerpt=lambda _: slice(1))).masks.shape == (1, 32, 32)
    assert next(face_clips(gapped, 32, 1, excerpt=lambda _: slice(1))).masks is None


def test_an_excerpt_gets_the_same_frames_of_its_source_video(tmp_path_factory):
    workspace = Workspace(tiny_faces(tmp_path_factory))
    tables, manifest = FaceTables(workspace.data), MANIFEST.read(workspace.manifest)
    corpus = Corpus.select(tables, manifest, workspace.store, [], "clips1x2")
    examples = [each for video in list_examples(tables, corpus.videos) for each in video]
    forged = next(each for each in examples if each.is_forged)
    cache = ClipCache(corpus, Input(size=64), 0)
    last = cache.sample(forged, lambda count: slice(count - 1, count))
    np.testing.assert_array_equal(last.aligned_real(), cache.sample(forged).aligned_real()[-1:])
