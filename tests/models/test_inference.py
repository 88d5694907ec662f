import numpy as np
import pytest
import torch
from helpers.training import held_out, quick_recipe, toy_job, toy_tables
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits
from timm.models.resnet import BasicBlock, Bottleneck
from torch import nn

from osnbench.models.inference import WinogradBlocks, speed_up_hrnets
from osnbench.models.networks.layers.hrnet import FinestBranch
from osnbench.models.recipe import load_recipe, recipe_names
from osnbench.models.trained import build_network, load_trained
from osnbench.models.winograd import Canvas, Layer

WITH_HRNET = [
    name
    for name in recipe_names(None)
    if "hrnet" in load_recipe(name).model_dump_json(exclude={"card"})
]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def is_rewritten(network):
    return any(isinstance(module, WinogradBlocks) for module in network.modules())


def without_norms(blocks):
    """As folding leaves them: convolutions with a bias, and nothing where the norms were."""
    for module in list(blocks.modules()):
        for name, layer in list(module.named_children()):
            if isinstance(layer, nn.BatchNorm2d):
                setattr(module, name, nn.Identity())
            elif isinstance(layer, nn.Conv2d):
                layer.bias = nn.Parameter(torch.randn(layer.out_channels))
    return blocks


@given(st.integers(1, 3), st.integers(1, 9), st.integers(1, 70), st.integers(1, 70), st.booleans())
@torch.no_grad()
def test_blocks_equal_torchs_at_any_size(count, channels, height, width, bottleneck):
    torch.manual_seed(0)
    if bottleneck:
        widening = nn.Sequential(nn.Conv2d(channels, 12, 1))
        blocks = nn.Sequential(Bottleneck(channels, 3, downsample=widening), Bottleneck(12, 3))
    else:
        blocks = nn.Sequential(BasicBlock(channels, channels), BasicBlock(channels, channels))
    maps = torch.randn(count, channels, height, width)
    given_maps, rewritten = maps.clone(), WinogradBlocks(without_norms(blocks))
    torch.testing.assert_close(rewritten(maps), blocks(given_maps), atol=3e-5, rtol=0)
    assert torch.equal(maps, given_maps)


@given(st.integers(1, 3), st.integers(1, 9), st.integers(1, 9), st.integers(1, 70))
@torch.no_grad()
def test_a_convolution_equals_torchs_at_any_widths(count, inputs, outputs, side):
    torch.manual_seed(0)
    layer, maps = nn.Conv2d(inputs, outputs, 3, padding=1), torch.randn(count, inputs, side, side)
    canvas = Canvas(maps)
    output = canvas.tensor(canvas.convolve(Layer.of(layer), canvas.input, "output"))
    torch.testing.assert_close(output, layer(maps).relu(), atol=3e-5, rtol=0)


def _distinct_hrnets():
    """The first recipe with each arrangement of them; the others differ only in their input."""
    by_network = {load_recipe(name).network.model_dump_json(): name for name in WITH_HRNET[::-1]}
    return sorted(by_network.values())


@pytest.mark.parametrize("name", _distinct_hrnets())
@torch.no_grad()
def test_a_recipes_network_answers_as_before(name, monkeypatch):
    monkeypatch.setattr("osnbench.models.inference._PIXELS_IN_THE_STEM", 2 * 96**2)
    torch.manual_seed(0)
    network = build_network(load_recipe(name, {"input": {"size": 96}}), pretrained=False)
    batch = {"images": torch.rand(3, 1, 3, 96, 96), "motion": torch.randn(3, 1, 2, 96, 96)}
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
            layer.weight.uniform_(0.2, 1)
            layer.bias.normal_(0, 0.2)
    network(batch)
    before = network.eval()(batch)
    speed_up_hrnets(network)
    after = network(batch)
    assert is_rewritten(network)
    assert before.mask_logits.std() > 0.05
    for part in ("logits", "features", "mask_logits"):
        torch.testing.assert_close(getattr(after, part), getattr(before, part), atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    "boxes",
    [
        [np.s_[:0, :0]],
        [np.s_[64:72, 87:88]],
        [np.s_[:9, 150:]],
        [np.s_[30:40, :]],
        [np.s_[56:64, 56:64], np.s_[80:96, 70:75]],
    ],
)
@torch.no_grad()
def test_skipping_the_zeros_around_motion_changes_nothing(boxes):
    torch.manual_seed(0)
    hrnet, motion = FinestBranch("hrnet_w18", False, 2, 2, 0), torch.zeros(len(boxes), 2, 160, 160)
    for layer in hrnet.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
            layer.bias.normal_(0, 0.2)
    hrnet(torch.randn(2, 2, 64, 64))
    for frame, box in zip(motion, boxes, strict=True):
        frame[:, *box].normal_(0, 5)
    before = hrnet.eval()(motion)
    speed_up_hrnets(hrnet)
    torch.testing.assert_close(hrnet(motion), before, atol=1e-3, rtol=0)


def test_layers_outside_an_hrnet_are_left_alone():
    others = nn.Sequential(BasicBlock(4, 4), nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4))
    described = repr(others)
    speed_up_hrnets(nn.ModuleList([others, FinestBranch("hrnet_w18_small", False, 3, 2, 0)]))
    assert repr(others) == described


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU runs the network as it is")
def test_a_trained_model_scores_alike_on_one_thread_and_whatever_its_neighbours(
    tmp_path, tmp_path_factory
):
    tables = toy_tables(tmp_path_factory)
    toy_job(tables, quick_recipe("stddl-small", steps=12), tmp_path).deliver(tmp_path / "model", 1)
    torch.set_num_threads(2)
    plain = load_trained(tmp_path / "model")
    torch.set_num_threads(1)
    fast = load_trained(tmp_path / "model")
    assert is_rewritten(fast.members[0][1])
    assert not is_rewritten(plain.members[0][1])
    _, clips = held_out(tables, fast.spec)
    together = fast.predict_batch(clips)
    assert np.ptp([output.scores for output in together]) > 0.01
    for others in (plain.predict_batch(clips), map(fast.predict, clips)):
        for output, other in zip(together, others, strict=True):
            np.testing.assert_allclose(output.scores, other.scores, atol=1e-5)
            np.testing.assert_allclose(output.masks, other.masks, atol=1e-4)
