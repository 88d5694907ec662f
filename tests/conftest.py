import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """Real deepfakes, which their licences keep out of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the real samples (../shared/samples) are absent")
    return folder


@pytest.fixture(scope="session")
def ffmpeg_command():
    """The system's ffmpeg, an oracle that shares no code path with ours."""
    return shutil.which("ffmpeg") or pytest.skip("ffmpeg is not installed")
