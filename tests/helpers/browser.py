"""Headless Chromium for tests, kept off the network."""

import os
import shutil
from contextlib import contextmanager

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Chromium refuses to start as root without it.
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


def require_chromium():
    """The paths of Chromium and its driver. Skips the test if either, or Selenium, is absent."""
    pytest.importorskip("selenium", reason="Selenium is not installed")
    paths = shutil.which("chromium"), shutil.which("chromedriver")
    return paths if all(paths) else pytest.skip("chromium or chromedriver is not installed")


@contextmanager
def chromium(profile_dir, size=(1400, 1000)):
    """A Selenium driver with an empty profile. `driver.get_log("browser")` gives the console."""
    binary, driver_path = require_chromium()
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in [*FLAGS, f"--user-data-dir={profile_dir}", "--window-size={},{}".format(*size)]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as driver:
        yield driver
