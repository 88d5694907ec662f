"""A clip that the cache cannot keep is decoded only in part, which must not show in the data."""

import shutil
from dataclasses import astuple

import numpy as np
import pyarrow as pa
import pytest
import torch
from helpers.detectors import tiny_faces
from helpers.training import quick_recipe, toy_job

from osnbench.core.errors import OsnbenchError
from osnbench.core.schemas.faces import FACES
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.core.shards import ShardedTable
from osnbench.core.store import Store
from osnbench.datasets import clips as stored
from osnbench.datasets.clips import FaceTables
from osnbench.models.recipe import Input, Recipe
from osnbench.models.training.batches import Batches
from osnbench.models.training.clip_cache import ClipCache
from osnbench.models.training.corpus import Corpus
from osnbench.models.training.examples import Examples, list_examples
from osnbench.models.training.excerpts import read_excerpt
from osnbench.pipeline.workspace import Workspace
from osnbench.transforms.images import encode_png

SPEC = Input(size=32, motion="amm").spec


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


def examples_of(tables, folder):
    corpus = toy_job(tables, quick_recipe("stddl-small"), folder).corpus
    return list_examples(tables, corpus.videos)


def copied(tables, folder):
    return FaceTables(shutil.copytree(tables.path(tables.extractions["key"][0]).parents[1], folder))


def rewrite(tables, key, column, values):
    """Give one extraction other values in a column, as the faces stage would store them."""
    path, store = tables.path(key), Store(tables.path(key).parents[2] / "store")
    keys = FACES.provenance(path)["keys"]
    entries = {each: tables.read(each) for each in keys}
    place = FACES.schema.get_field_index(column)
    entries[key] = entries[key].set_column(place, column, pa.array(values))
    table = ShardedTable(FACES, path.parent / "new", store)
    for each, rows in entries.items():
        table.put(each, rows)
    table.pack(dict.fromkeys(keys, path.name))
    (table.folder / path.name).replace(path)


def test_an_excerpt_has_masks_only_if_its_whole_clip_has(tables, tmp_path):
    example = next(v[-1] for v in examples_of(tables, tmp_path) if not v[-1].video.is_fake)
    tables = copied(tables, tmp_path / "copy")
    assert read_excerpt(tables, SPEC, example, lambda _: slice(1)).masks.shape == (1, 32, 32)
    masks = tables.read(example.video.key)["mask"].to_pylist()
    rewrite(tables, example.video.key, "mask", [*masks[:-1], None])
    assert read_excerpt(tables, SPEC, example, lambda _: slice(1)).masks is None


@pytest.mark.parametrize("side", [32, 700], ids=["one page", "many pages"])
@pytest.mark.parametrize("repeats", [False, True])
def test_crops_read_in_place_equal_parquets(tables, tmp_path, monkeypatch, side, repeats):
    examples, tables = examples_of(tables, tmp_path)[1], copied(tables, tmp_path / "copy")
    key, rng = examples[0].video.key, np.random.default_rng(0)
    shape = (len(tables.read(key)), side, side, 3)
    crops = list(map(encode_png, rng.integers(256, size=shape, dtype=np.uint8)))
    rewrite(tables, key, "image", [crops[0], *crops[:-1]] if repeats else crops)
    expected, columns, read = tables.clips(key, 32, motion=True), set(), tables.read
    monkeypatch.setattr(
        tables, "read", lambda key, names: columns.update(names) or read(key, names)
    )
    for example, clip in zip(examples, expected, strict=True):
        np.testing.assert_equal(astuple(read_excerpt(tables, SPEC, example, slice)), astuple(clip))
    assert ("image" in columns) == repeats


@pytest.mark.parametrize("offset", [-4, -2, 1, 12, 17, 35, 38, 300])
def test_a_damaged_crop_is_refused(tables, tmp_path, offset):
    example, tables = examples_of(tables, tmp_path)[0][0], copied(tables, tmp_path / "copy")
    path, png = tables.path(example.video.key), tables.read(example.video.key)["image"][0].as_py()
    data = bytearray(path.read_bytes())
    data[data.index(png) + offset] ^= 0x55
    path.write_bytes(data)
    with pytest.raises(OsnbenchError, match="is damaged"):
        read_excerpt(tables, SPEC, example, slice)


def test_an_excerpt_gets_the_same_frames_of_its_source_video(tmp_path_factory):
    workspace = Workspace(tiny_faces(tmp_path_factory))
    tables, manifest = FaceTables(workspace.data), MANIFEST.read(workspace.manifest)
    corpus = Corpus.select(tables, manifest, workspace.store, [], "clips1x2")
    examples = [each for video in list_examples(tables, corpus.videos) for each in video]
    forged = next(each for each in examples if each.is_forged)
    cache = ClipCache(corpus, Input(size=64), 0)
    last = cache.sample(forged, lambda count: slice(count - 1, count))
    np.testing.assert_array_equal(last.aligned_real(), cache.sample(forged).aligned_real()[-1:])
