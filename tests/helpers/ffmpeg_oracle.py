"""Making and reading videos with the system's ffmpeg, which shares no code with osnbench."""

import json
import re
import subprocess
from fractions import Fraction

import numpy as np


def ffmpeg(*arguments, data=None):
    """A string argument is split at spaces; a path is passed whole."""
    words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [str(a)])]
    command = ["ffmpeg", "-nostdin", "-hide_banner", "-y", *words]
    result = subprocess.run(command, input=data, capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result


def pattern(path, options="", *, size="192x108", rate=25, seconds=1, sound=False):
    """A moving colour pattern, encoded with these ffmpeg options."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tone = f"-f lavfi -i sine=440:r=48000:d={seconds}" if sound else ""
    source = f"-f lavfi -i testsrc2=s={size}:r={rate}:d={seconds},gblur=sigma=2"
    ffmpeg(source, tone, "-threads 1", options, path)
    return path


def numbered(path, count, rate, options=""):
    """Each frame shows its own number in binary, as eight stripes."""
    bits = np.unpackbits(np.arange(count, dtype=np.uint8)[:, None], axis=1) * 255
    frames = np.broadcast_to(bits.repeat(16, axis=1)[:, None], (count, 64, 128))
    source = f"-f rawvideo -pix_fmt gray -s 128x64 -r {rate} -i -"
    ffmpeg(source, "-pix_fmt yuv420p -threads 1", options, path, data=frames.tobytes())
    return path


def number_in(image):
    stripes = image[len(image) // 2, :, 0].reshape(8, -1).mean(axis=1)
    return int(np.packbits(stripes > 127)[0])


def shown_by_ffmpeg(path, filters="null"):
    """Every frame as displayed, and its time from the first."""
    graph = f"{filters},scale=iw*sar:ih,format=rgb24,showinfo=checksum=0"
    result = ffmpeg("-threads 1 -i", path, f"-vf {graph} -fps_mode passthrough -f rawvideo -")
    log = result.stderr.decode(errors="replace")
    time_base = float(Fraction(re.search(r"config in time_base: (\S+),", log)[1]))
    rows = np.array(re.findall(r" pts: *(-?\d+) .* s:(\d+)x(\d+)", log), int)
    frames = np.frombuffer(result.stdout, np.uint8).reshape(-1, rows[0, 2], rows[0, 1], 3)
    return frames, (rows[: len(frames), 0] - rows[0, 0]) * time_base


def streams(path):
    """ffprobe's description of the first stream of each kind."""
    command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", str(path)]
    found = json.loads(subprocess.check_output(command))["streams"]
    return {stream["codec_type"]: stream for stream in reversed(found)}


def keyframes(path):
    command = ["ffprobe", "-v", "error", "-select_streams", "v", "-show_packets", "-of", "json"]
    packets = json.loads(subprocess.check_output([*command, str(path)]))["packets"]
    packets.sort(key=lambda packet: packet["pts"])
    return [number for number, packet in enumerate(packets) if "K" in packet["flags"]]


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a.astype(np.float32) - b) ** 2), 1e-9))
