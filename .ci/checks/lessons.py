#!/usr/bin/env python
"""Walks through all ten lessons in the real window at 1280x720, in both themes, saving each one's picture.

The light theme is seen as on a projector. Given a folder, it also leaves a screenshot of each lesson there.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageGrab

WIDTH, HEIGHT = 1280, 720
PATIENCE_SECONDS = 90
# Text on a plain ground, as while a lesson is getting ready, has far fewer coloured pixels.
LEAST_COLOURED_SHARE = 0.002


def xdotool(*arguments: object) -> str:
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=PATIENCE_SECONDS).stdout


@contextmanager
def window(home: Path, light: bool) -> Iterator[None]:
    settings = home / "config" / "lookonce" / "settings.json"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(json.dumps({"version": 1, "window": {"light": light}}))
    folders = {"HOME": str(home), "XDG_CONFIG_HOME": str(home / "config"), "XDG_CACHE_HOME": str(home / "cache")}
    # With no way to a system dialog, the folder is asked for in the window itself.
    environment = {"DISPLAY": os.environ["DISPLAY"], "PATH": str(home), **folders}
    app = subprocess.Popen(
        [os.path.abspath(os.environ["LOOKONCE"]), "--lesson", "1"], env=environment, cwd=home / "slides"
    )
    try:
        found = xdotool("search", "--sync", "--onlyvisible", "--pid", app.pid).split()[0]
        xdotool("windowmove", found, 0, 0, "windowsize", found, WIDTH, HEIGHT, "windowfocus", found)
        xdotool("mousemove", WIDTH - 200, HEIGHT - 60)
        yield
    finally:
        app.terminate()
        app.wait()


def coloured_share(image: Image.Image) -> float:
    return float((np.ptp(np.asarray(image.convert("RGB")), axis=2) > 40).mean())


def shown_lesson(number: int) -> Image.Image:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.5)
        screen = ImageGrab.grab((0, 0, WIDTH, HEIGHT))
        if coloured_share(screen.crop((0, 80, 900, 690))) > LEAST_COLOURED_SHARE:
            time.sleep(0.5)
            return ImageGrab.grab((0, 0, WIDTH, HEIGHT))
    sys.exit(f"lesson {number} never showed a picture")


def saved_picture(slides: Path, number: int) -> Image.Image:
    xdotool("key", "s")
    if number == 1:
        time.sleep(1.5)
        xdotool("key", "Return")
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        for path in slides.glob(f"lesson-{number:02}-*.png"):
            picture = Image.open(path).convert("RGB")
            path.unlink()
            return picture
        time.sleep(0.1)
    sys.exit(f"lesson {number}'s picture was not saved")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "slides").mkdir()
        for theme in ("dark", "light"):
            with window(home, theme == "light"):
                if theme == "light":
                    shown_lesson(1)
                    xdotool("key", "F5")
                for number in range(1, 11):
                    screen = shown_lesson(number)
                    for screenshots in sys.argv[1:]:
                        screen.save(Path(screenshots) / f"{theme}-{number:02}.png")
                    picture = saved_picture(home / "slides", number)
                    is_light = np.asarray(picture)[-1].mean() > 128
                    assert is_light == (theme == "light"), f"lesson {number} is not in the {theme} theme"
                    assert picture.width > 800 and picture.height > 500, f"lesson {number}: {picture.size}"
                    assert coloured_share(picture) > LEAST_COLOURED_SHARE, f"lesson {number}'s picture is blank"
                    xdotool("key", "shift+Right")
    print("ten lessons shown and saved in both themes")


if __name__ == "__main__":
    main()
