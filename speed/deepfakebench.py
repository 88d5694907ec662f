"""The baseline for face extraction, written from a description of DeepfakeBench's recipe.

It decodes every frame of a video and its mask, runs dlib's HOG detector with one upsampling on 32
of them, crops the largest face to 256 px, detects again in the crop, and saves PNG files. It leaves
out the landmark model, which favours it. Needs the `speed` extra.
"""

from pathlib import Path

import cv2
import dlib
import numpy as np

from osnbench.transforms.images import crop

FRAMES = 32
_ONE_THREAD = [cv2.CAP_PROP_N_THREADS, 1]


def extract(video: Path, mask_video: Path | None, out: Path) -> None:
    out.mkdir(exist_ok=True)
    detect = dlib.get_frontal_face_detector()
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, _ONE_THREAD)
    masks = mask_video and cv2.VideoCapture(str(mask_video), cv2.CAP_FFMPEG, _ONE_THREAD)
    count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
    wanted = set(np.linspace(0, count - 1, FRAMES, dtype=int))
    for index in range(count):
        is_read, frame = capture.read()
        mask = masks.read()[1] if masks else None
        if is_read and index in wanted and (faces := detect(frame[..., ::-1].copy(), 1)):
            face = max(faces, key=lambda box: box.area())
            x, y, half = face.center().x, face.center().y, round(0.65 * face.width())
            box = x - half, y - half, x + half, y + half
            cropped = cv2.resize(crop(frame, box), (256, 256))
            if detect(cropped[..., ::-1].copy(), 1):
                cv2.imwrite(str(out / f"{index}-face.png"), cropped)
                if mask is not None:
                    forged = cv2.resize(crop(mask, box), (256, 256)) > 1
                    cv2.imwrite(str(out / f"{index}-mask.png"), forged * np.uint8(255))
