#!/usr/bin/env python3
"""Retakes every picture in this folder from the real window, on generated scenes.

    cargo build --release && python3 screenshots/retake.py

Needs Xvfb, xdotool and Pillow, takes about three minutes, and downloads the training backbone.
Set LOOKONCE to use another binary.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image, ImageChops, ImageGrab

HERE = Path(__file__).resolve().parent
LOOKONCE = os.environ.get("LOOKONCE", str(HERE.parent / "target/release/lookonce"))
WIDTH, HEIGHT = 1440, 900
# Where the Label tab fits the image: left, top, right, bottom.
CANVAS = (230, 90, WIDTH - 278, HEIGHT - 40)
PRIMARY_BUTTON = (0x2A, 0x6B, 0xE0)
# The animation draws the boxes of one scene. This many before it are labelled already, so that it stays short.
LABELLED = 15


def xdotool(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=True, stdout=subprocess.DEVNULL, timeout=60)


def keys(*names: str) -> None:
    for name in names:
        xdotool("key", name)
        time.sleep(0.4)


def command(words: str) -> None:
    keys("ctrl+k")
    xdotool("type", words)
    keys("Return")


def screen(wait: float = 0.5) -> Image.Image:
    time.sleep(wait)
    return ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).convert("RGB")


def take(name: str, wait: float = 2.0) -> None:
    screen(wait).save(HERE / f"{name}.png", optimize=True)


def click_primary_button(left: int, top: int, right: int, bottom: int) -> None:
    """Clicks the blue button in that part of the window."""
    part = screen().crop((left, top, right, bottom))
    difference = ImageChops.difference(part, Image.new("RGB", part.size, PRIMARY_BUTTON))
    found = difference.convert("L").point(lambda level: 255 * (level == 0)).getbbox()
    assert found, "the button is not there"
    xdotool("mousemove", left + (found[0] + found[2]) // 2, top + (found[1] + found[3]) // 2, "click", 1)


@contextmanager
def running(*arguments: str, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(arguments, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def window(*arguments: str) -> Iterator[None]:
    with running(LOOKONCE, *arguments):
        xdotool("search", "--sync", "--onlyvisible", "--name", "lookonce", "windowmove", 0, 0, "windowfocus")
        xdotool("mousemove", WIDTH // 2, HEIGHT - 4)
        time.sleep(4)
        yield


def tabs() -> None:
    with window():
        take("inspect", 6)
        keys("ctrl+3")
        take("evaluate", 4)
        keys("ctrl+1", "bracketright")
        take("label")
        keys("Escape", "g")
        take("gallery", 3)
        command("light theme")
        keys("ctrl+2")
        take("inspect-light")
        command("light theme")
        time.sleep(1)
    with window("--lesson", "4"):
        take("learn")


def partly_labelled_scenes(folder: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Returns the first unlabelled image's record, and the boxes that belong on it."""
    subprocess.run([LOOKONCE, "sample", "--out", folder, "--images", "40"], check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(folder / ".lookonce", ignore_errors=True)
    (file,) = folder.rglob("*.json")
    coco = json.loads(file.read_text())
    image = coco["images"][LABELLED]
    boxes = [box for box in coco["annotations"] if box["image_id"] == image["id"]]
    coco["images"] = coco["images"][:LABELLED]
    kept = {image["id"] for image in coco["images"]}
    plain = ("id", "image_id", "category_id", "bbox")
    coco["annotations"] = [{key: box[key] for key in plain} for box in coco["annotations"] if box["image_id"] in kept]
    digits = {category["id"]: digit for digit, category in enumerate(coco["categories"], 1)}
    coco["categories"] = [{"id": category["id"], "name": category["name"]} for category in coco["categories"]]
    file.write_text(json.dumps(coco))
    return image, [{**box, "digit": digits[box["category_id"]]} for box in boxes]


def check_drawn(folder: Path, image: dict[str, Any], boxes: list[dict[str, Any]]) -> None:
    """Stops if the drags have missed, as they will when the canvas has moved."""
    time.sleep(2)
    (file,) = (file for file in folder.rglob("*.json") if ".lookonce" not in file.parts)
    coco = json.loads(file.read_text())
    ids = [other["id"] for other in coco["images"] if other["file_name"] == image["file_name"]]
    drawn = [box["bbox"] for box in coco["annotations"] if box["image_id"] in ids]
    assert len(drawn) == len(boxes), "a drag drew no box"
    misses = [abs(got[at] - meant["bbox"][at]) for got, meant in zip(drawn, boxes, strict=True) for at in range(4)]
    assert max(misses) <= 2, "the boxes are out of place: correct CANVAS"


def label_train_accept(folder: Path) -> None:
    image, boxes = partly_labelled_scenes(folder)
    left, top, right, bottom = CANVAS
    scale = min((right - left) / image["width"], (bottom - top) / image["height"])
    frames: list[tuple[Image.Image, int]] = []

    def move_to(x: float, y: float) -> None:
        dx, dy = (x - image["width"] / 2) * scale, (y - image["height"] / 2) * scale
        xdotool("mousemove", round((left + right) / 2 + dx), round((top + bottom) / 2 + dy))

    def film(milliseconds: int, wait: float = 0.4) -> None:
        frames.append((screen(wait).resize((WIDTH * 3 // 4, HEIGHT * 3 // 4), Image.Resampling.LANCZOS), milliseconds))

    with window(str(folder)):
        keys("n")
        film(700)
        for box in boxes:
            x, y, width, height = box["bbox"]
            keys("Escape", str(box["digit"]))
            move_to(x, y)
            xdotool("mousedown", 1)
            for part in (0.35, 0.7, 1.0):
                move_to(x + width * part, y + height * part)
                film(110)
            xdotool("mouseup", 1)
            film(300)
        keys("d")
        film(900)
        check_drawn(folder, image, boxes)
        click_primary_button(WIDTH - 264, HEIGHT - 200, WIDTH, HEIGHT)
        time.sleep(1)
        click_primary_button(WIDTH // 2 - 240, HEIGHT // 2 - 120, WIDTH // 2 + 240, HEIGHT // 2 + 120)
        xdotool("mousemove", WIDTH // 2, HEIGHT - 4)
        for _ in range(4):
            film(450, 7)
        take("proposals")
        for _ in range(3):
            film(1100, 1)
            keys("Return")
            film(800)
            keys("d")
        command("keep training")
        keys("ctrl+4", "ctrl+t")
        take("train", 45)
    # Median cut spends the palette on sky and road, and turns the buttons and the classes' colours grey.
    first, *rest = [frame.quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE) for frame, _ in frames]
    durations = [milliseconds for _, milliseconds in frames]
    first.save(HERE / "label-train-accept.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def main() -> None:
    assert shutil.which("Xvfb") and shutil.which("xdotool"), "install Xvfb and xdotool"
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-noreset", "-nolisten", "tcp"]
    with tempfile.TemporaryDirectory() as home, running(*server, stdout=subprocess.PIPE) as xvfb:
        assert xvfb.stdout
        os.environ.pop("WAYLAND_DISPLAY", None)
        os.environ.update(DISPLAY=f":{int(xvfb.stdout.readline())}", HOME=home)
        os.environ.update(XDG_CONFIG_HOME=f"{home}/config", XDG_CACHE_HOME=f"{home}/cache")
        # The pictures show what works without the large download.
        Path(home, "config/lookonce").mkdir(parents=True)
        Path(home, "config/lookonce/settings.json").write_text(json.dumps({"label": {"uses_pretrained": False}}))
        tabs()
        label_train_accept(Path(home, "streets"))


if __name__ == "__main__":
    main()
