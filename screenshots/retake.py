#!/usr/bin/env python3
"""Retakes every picture in this folder from the real window, on generated scenes.

    cargo build --release && python3 screenshots/retake.py

Needs Xvfb, xdotool and Pillow, takes about three minutes, and downloads the pretrained models unless they are there.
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

from PIL import Image, ImageGrab

HERE = Path(__file__).resolve().parent
LOOKONCE = os.environ.get("LOOKONCE", str(HERE.parent / "target/release/lookonce"))
WIDTH, HEIGHT = 1440, 900
# Where the Label tab fits the image: left, top, right, bottom.
CANVAS = (230, 90, WIDTH - 278, HEIGHT - 40)

# Left, top, width, height.
Box = list[float]


def xdotool(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=True, stdout=subprocess.DEVNULL, timeout=60)


def keys(*names: str) -> None:
    for name in names:
        xdotool("key", name)
        time.sleep(0.4)


def screen(wait: float = 0.5) -> Image.Image:
    time.sleep(wait)
    return ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).convert("RGB")


def take(name: str, wait: float = 2.0) -> None:
    screen(wait).save(HERE / f"{name}.png", optimize=True)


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


def tabs(folder: Path) -> None:
    with window():
        take("inspect", 6)
        keys("ctrl+3")
        take("evaluate", 4)
    # The sample has too few scenes to hold out enough for a score.
    subprocess.run([LOOKONCE, "sample", "--out", folder, "--images", "150"], check=True, stdout=subprocess.DEVNULL)
    with window(str(folder)):
        keys("ctrl+4", "ctrl+t")
        take("train", 52)
    with window("--lesson", "4"):
        take("learn")


def unlabelled_scenes(folder: Path) -> list[tuple[dict[str, Any], list[Box]]]:
    """Returns each image's record, with its cars from left to right."""
    command = [LOOKONCE, "sample", "--out", str(folder), "--images", "24", "--easy"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(folder / ".lookonce", ignore_errors=True)
    coco = json.loads((folder / "annotations.json").read_text())
    (folder / "annotations.json").unlink()
    (car,) = (category["id"] for category in coco["categories"] if category["name"] == "car")
    cars = [box for box in coco["annotations"] if box["category_id"] == car]
    return [(image, sorted(box["bbox"] for box in cars if box["image_id"] == image["id"])) for image in coco["images"]]


def saved_boxes(folder: Path, image: dict[str, Any]) -> list[Box]:
    time.sleep(1)
    labels = json.loads((folder / image["file_name"]).with_suffix(".json").read_text())
    corners = [shape["points"] for shape in labels["shapes"]]
    return [[left, top, right - left, bottom - top] for (left, top), (right, bottom) in corners]


def is_near(box: Box, true: Box, share: float) -> bool:
    return all(abs(box[at] - true[at]) <= share * true[2 + at % 2] for at in range(4))


def label_from_one_box(folder: Path) -> None:
    scenes = unlabelled_scenes(folder)
    image, (box, *_) = scenes[0]
    left, top, right, bottom = CANVAS
    scale = min((right - left) / image["width"], (bottom - top) / image["height"])
    frames: list[tuple[Image.Image, int]] = []

    def move_to(x: float, y: float) -> None:
        dx, dy = (x - image["width"] / 2) * scale, (y - image["height"] / 2) * scale
        xdotool("mousemove", round((left + right) / 2 + dx), round((top + bottom) / 2 + dy))

    def film(milliseconds: int, wait: float = 0.4) -> None:
        frames.append((screen(wait).resize((WIDTH * 3 // 4, HEIGHT * 3 // 4), Image.Resampling.LANCZOS), milliseconds))

    with window(str(folder)):
        film(700, 10)
        x, y, width, height = box
        move_to(x, y)
        xdotool("sleep", 0.3, "mousedown", 1)
        for part in (0.25, 0.5, 0.75, 1.0):
            move_to(x + width * part, y + height * part)
            film(140)
        xdotool("mouseup", 1, "sleep", 1, "type", "car")
        film(900)
        keys("Return")
        xdotool("mousemove", WIDTH // 2, HEIGHT - 4)
        film(1600, 4)
        assert is_near(saved_boxes(folder, image)[0], box, 0.05), "the box is out of place: correct CANVAS"
        for scene, cars in scenes[:3]:
            # Accepting and undoing tells the script what is proposed, so that it can reject the wrong ones.
            keys("Return")
            wrong = [box for box in saved_boxes(folder, scene) if not any(is_near(box, car, 0.3) for car in cars)]
            keys("ctrl+z")
            for x, y, width, height in wrong:
                move_to(x + width / 2, y + height / 2)
                film(400, 1)
                xdotool("click", 3)
                film(400)
            xdotool("mousemove", WIDTH // 2, HEIGHT - 4)
            keys("Return")
            film(800)
            keys("d")
            film(1300, 3)
        take("proposals")
        keys("Return", "ctrl+a", "shift+i")
        time.sleep(5)
        keys("Escape")
        film(1800)
        take("outlines")
        keys("b")
        film(2600, 15)
        take("matches")
    # Median cut spends the palette on sky and road, and turns the buttons and the classes' colours grey.
    first, *rest = [frame.quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE) for frame, _ in frames]
    durations = [milliseconds for _, milliseconds in frames]
    first.save(HERE / "one-box.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def download_models(folder: Path) -> None:
    """Commands download without asking, so that the window has no questions."""
    for words in (
        "sample --out one --images 1 --easy",
        "propose one --seconds 0 --out found.json",
        "outline one --out outlined",
        "train one --steps 1 --backbone mobilenet --out small.safetensors",
        "train one --steps 1 --backbone mobilenet-large --out large.safetensors",
    ):
        subprocess.run([LOOKONCE, *words.split()], cwd=folder, check=True, capture_output=True)


def main() -> None:
    assert shutil.which("Xvfb") and shutil.which("xdotool"), "install Xvfb and xdotool"
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-noreset", "-nolisten", "tcp"]
    with tempfile.TemporaryDirectory() as home, running(*server, stdout=subprocess.PIPE) as xvfb:
        assert xvfb.stdout
        os.environ.pop("WAYLAND_DISPLAY", None)
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
        os.environ.update(DISPLAY=f":{int(xvfb.stdout.readline())}", HOME=home)
        os.environ.update(XDG_CONFIG_HOME=f"{home}/config", XDG_CACHE_HOME=f"{home}/cache")
        download_models(Path(home))
        Path(home, "config/lookonce").mkdir(parents=True, exist_ok=True)
        Path(home, "config/lookonce/settings.json").write_text(json.dumps({"label": {"uses_pretrained": True}}))
        tabs(Path(home, "scenes"))
        label_from_one_box(Path(home, "streets"))


if __name__ == "__main__":
    main()
