import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from osnbench.transforms.calibration.stamp import Stamp, draw_stamp, read_stamp

NUMBERS = st.integers(0, 65535)
SIDES = st.integers(144, 500)


@given(NUMBERS, NUMBERS, SIDES, SIDES)
def test_a_stamp_survives_scaling_and_heavy_compression(probe_id, frame, width, height):
    image = np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)
    draw_stamp(image, Stamp(probe_id, frame))
    small = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 10])
    assert read_stamp(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)) == Stamp(probe_id, frame)


def test_plain_and_tiny_pictures_hold_no_stamp():
    for shape, level in (((90, 160), 0), ((90, 160), 255), ((4, 4), 0)):
        assert read_stamp(np.full((*shape, 3), level, np.uint8)) is None
