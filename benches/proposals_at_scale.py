#!/usr/bin/env python3
"""Measures the memory that proposals take with very many images, and how the window answers while they are encoded.

proposals_at_scale.py LABELS.json [--lookonce BINARY] [--images N] [--seconds N]

The dataset is links to the photos of a COCO file, over and over, so that they share their encodings. The first round of
them has its labels, and the next images are copies, which have to be encoded. Needs a display, xdotool and python-xlib.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from Xlib import X
from Xlib.display import Display
from Xlib.ext import xtest

COPIES = 30


def write_dataset(labels: Path, folder: Path, count: int) -> None:
    coco = json.loads(labels.read_text())
    photos = [(labels.parent / image["file_name"]).resolve() for image in coco["images"]]
    folder.mkdir()
    for index in range(count):
        place = shutil.copyfile if 0 <= index - len(photos) < COPIES else os.symlink
        place(photos[index % len(photos)], folder / f"{index:06}.jpg")
    for index, image in enumerate(coco["images"]):
        image["file_name"] = f"{index:06}.jpg"
    (folder / "annotations.json").write_text(json.dumps(coco))


def xdotool(*words: object) -> None:
    subprocess.run(["xdotool", *map(str, words)], check=True, stdout=subprocess.DEVNULL, timeout=60)


def pointer_delays(display: Display) -> str:
    """From moving the pointer until the crosshair has followed it."""
    root, delays = display.screen().root, []
    for step in range(100):
        x = 560 + step % 2 * 40
        before = root.get_image(x, 380, 1, 1, X.ZPixmap, 0xFFFFFF).data
        start = time.perf_counter()
        xtest.fake_input(display, X.MotionNotify, x=x, y=340)
        while root.get_image(x, 380, 1, 1, X.ZPixmap, 0xFFFFFF).data == before:
            assert time.perf_counter() - start < 5, "the crosshair did not move"
            time.sleep(0.001)
        delays.append((time.perf_counter() - start) * 1e3)
        time.sleep(0.02)
    return (
        f"{statistics.median(delays):.0f} ms, and {statistics.quantiles(delays, n=20)[-1]:.0f} ms at the 95th centile"
    )


def peak_mebibytes(process: subprocess.Popen[bytes]) -> int:
    return os.wait4(process.pid, 0)[2].ru_maxrss // 1024


def measure_window(binary: str, folder: Path, seconds: int) -> None:
    settings = folder.with_name("settings") / "lookonce/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps({"label": {"uses_pretrained": True}}))
    window = subprocess.Popen([binary, folder], env={**os.environ, "XDG_CONFIG_HOME": str(settings.parents[1])})
    try:
        xdotool("search", "--sync", "--onlyvisible", "--name", "lookonce", "windowmove", 0, 0, "windowsize", 1280, 720)
        xdotool("search", "--onlyvisible", "--name", "lookonce", "windowfocus", "--sync", "sleep", 3)
        display = Display()
        print(f"The pointer is followed in {pointer_delays(display)} at rest", flush=True)
        xdotool("key", "n", "sleep", 1)
        delays, load = pointer_delays(display), psutil.Process(window.pid).cpu_percent(0.5)
        print(f"and in {delays} while images are encoded ({load:.0f}% of a core)", flush=True)
        xdotool("key", "ctrl+k", "sleep", 1, "type", "train again")
        xdotool("sleep", 1, "key", "Return", "sleep", 1, "key", "b")
        time.sleep(seconds)
    finally:
        window.terminate()
    print(f"The window: {peak_mebibytes(window)} MiB after {seconds} s of training and searching for matches")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--lookonce", default="target/release/lookonce")
    parser.add_argument("--images", type=int, default=50_000)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "photos")
        write_dataset(arguments.labels, folder, arguments.images)
        measure_window(arguments.lookonce, folder, arguments.seconds)
        # A photo that has changed has the networks loaded once more.
        os.utime(next(photo for photo in folder.glob("*.jpg") if not photo.is_symlink()))
        start = time.perf_counter()
        command = [arguments.lookonce, "propose", folder, "--seconds", "0", "--out", f"{scratch}/out.json"]
        peak = peak_mebibytes(subprocess.Popen(command))
        print(f"lookonce propose: {peak} MiB, {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
