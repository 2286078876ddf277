#!/usr/bin/env python
"""In the real window, two clicks lead from a missed elephant to its suppressor, and bring it back."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from Xlib import X, display

SHARED = Path(os.environ["SHARED"]).resolve()
PHOTO, MISSED_AT = "000000000263.jpg", (100, 150)
CANVAS, BUTTON, SUPPRESSOR, FOUND = (12, 13, 16), (42, 107, 224), (240, 180, 64), (62, 207, 160)
WIDTH, HEIGHT, CANVAS_MARGIN = 1280, 720, 14
Mask = NDArray[np.bool_]


def xdotool(*arguments: object) -> str:
    return subprocess.run(
        ["xdotool", *map(str, arguments)], check=True, capture_output=True, text=True, timeout=60
    ).stdout


class Window:
    def __init__(self, process: int) -> None:
        self.id = int(xdotool("search", "--sync", "--onlyvisible", "--pid", process).split()[0])
        xdotool("windowmove", self.id, 0, 0, "windowsize", "--sync", self.id, WIDTH, HEIGHT)
        self.root = display.Display().screen().root

    def where(self, color: tuple[int, int, int]) -> Mask:
        pixels = np.frombuffer(self.root.get_image(0, 0, WIDTH, HEIGHT, X.ZPixmap, 0xFFFFFFFF).data, np.uint8)
        mask: Mask = (pixels.reshape(HEIGHT, WIDTH, 4)[..., 2::-1] == color).all(axis=2)
        return mask

    def click(self, x: float, y: float) -> None:
        xdotool("mousemove", round(x), round(y), "sleep", 0.5, "click", 1)


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"never saw {what}"
        time.sleep(0.3)


def longest_run(flags: Mask) -> slice:
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False])).reshape(-1, 2)
    return slice(*max(edges.tolist(), key=lambda run: run[1] - run[0]))


def write_dataset(folder: Path) -> None:
    truth = json.loads((SHARED / "data/coco128/annotations/instances_train2017.json").read_text())
    truth["images"] = [image for image in truth["images"] if image["file_name"].endswith(PHOTO)]
    truth["images"][0]["file_name"] = PHOTO
    truth["annotations"] = [label for label in truth["annotations"] if label["image_id"] == truth["images"][0]["id"]]
    folder.mkdir()
    (folder / "annotations.json").write_text(json.dumps(truth))
    shutil.copyfile(next((SHARED / "data/coco128/images").rglob(PHOTO)), folder / PHOTO)


def drive(window: Window, photo: tuple[int, int]) -> None:
    middle = np.s_[80:560, 240:900]
    wait_until("a true positive", lambda: window.where(FOUND)[middle].sum() > 50)
    time.sleep(1)
    # The canvas shows around the photo, which is centred in it and fitted within its margin.
    ground = window.where(CANVAS)
    columns = longest_run(ground[np.argmax(ground.sum(axis=1))])
    rows = longest_run(ground[:, columns.start + 1])
    canvas = np.array([[columns.start, rows.start], [columns.stop, rows.stop]])
    scale = ((canvas[1] - canvas[0] - 2 * CANVAS_MARGIN) / photo).min()
    panel = np.s_[:, columns.stop :]
    assert window.where(SUPPRESSOR)[rows, columns].sum() < 20 and window.where(BUTTON)[panel].sum() < 500

    window.click(*(canvas.mean(axis=0) + (MISSED_AT - np.divide(photo, 2)) * scale))
    wait_until("the suppressor", lambda: window.where(SUPPRESSOR)[rows, columns].sum() > 100)
    wait_until("the offer of a threshold", lambda: window.where(BUTTON)[panel].sum() > 500)
    y, x = np.argwhere(window.where(BUTTON)[panel]).mean(axis=0)
    window.click(columns.stop + x, y)
    wait_until(
        "the elephant found",
        lambda: window.where(BUTTON)[panel].sum() < 500 and window.where(FOUND)[rows, columns].sum() > 100,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        home, dataset = Path(name), Path(name) / "crowd"
        write_dataset(dataset)
        environment = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")} | {
            "HOME": str(home)
        }
        command = [
            os.environ["LOOKONCE"],
            str(dataset),
            "--model",
            str(SHARED / "models/yolo-fastest/yolo-fastest-1.1.cfg"),
        ]
        with subprocess.Popen(command, env=environment) as process:
            try:
                drive(Window(process.pid), Image.open(dataset / PHOTO).size)
            finally:
                process.kill()
    print("two clicks reach the suppressor and the threshold that undoes it")


if __name__ == "__main__":
    main()
