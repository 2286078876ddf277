#!/usr/bin/env python3
"""Trains with default settings on huge photos of small objects, and scores other such photos by the COCO protocol.

tiled_training.py SPLITS [--lookonce BINARY] [--seconds N | --steps N] [--keep FOLDER] [CASE ...]

A CASE is NAME, for the photos of NAME-train.json and NAME-test.json laid 8 by 8, or `specks`, for shapes of 20 px
in photos of 6000x4000. pycocotools does the scoring, without its cap of 100 detections an image.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

ACROSS = 8
CELL = (640, 480)
Photo = tuple[Any, list[tuple[int, list[float]]]]


def mosaics(labels: Path) -> Iterator[Photo]:
    """Each photo is used once, shrunk if it is larger than a cell. The last mosaic may be partly grey."""
    coco = json.loads(labels.read_text())
    for start in range(0, len(coco["images"]), ACROSS**2):
        pixels, boxes = np.full((ACROSS * CELL[1], ACROSS * CELL[0], 3), 128, np.uint8), []
        for place, image in enumerate(coco["images"][start : start + ACROSS**2]):
            left, top = place % ACROSS * CELL[0], place // ACROSS * CELL[1]
            scale = min(1, CELL[0] / image["width"], CELL[1] / image["height"])
            photo: Any = cv2.imread(str(labels.parent / image["file_name"]))
            photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            pixels[top : top + photo.shape[0], left : left + photo.shape[1]] = photo
            for label in (label for label in coco["annotations"] if label["image_id"] == image["id"]):
                x, y, width, height = (number * scale for number in label["bbox"])
                boxes.append((label["category_id"], [left + x, top + y, width, height]))
        yield pixels, boxes


def specks(count: int, seed: int) -> Iterator[Photo]:
    """Ten discs and squares a photo, of any colour, among strokes that are not to be found."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        pixels, boxes = cv2.resize(random.integers(40, 160, (100, 150, 3), np.uint8), (6000, 4000)), []
        for number in range(310):
            x, y = int(random.integers(5980)), int(random.integers(3980))
            colour = random.permutation([255, int(random.integers(256)), int(random.integers(256))]).tolist()
            if number < 300:
                cv2.line(pixels, (x, y), (x + int(random.integers(-30, 30)), y + 20), colour, 4)
            elif number % 2:
                cv2.circle(pixels, (x + 10, y + 10), 10, colour, -1)
                boxes.append((1, [x, y, 21.0, 21.0]))
            else:
                cv2.rectangle(pixels, (x, y), (x + 19, y + 19), colour, -1)
                boxes.append((2, [x, y, 20.0, 20.0]))
        yield pixels, boxes


def write(path: Path, photos: Iterator[Photo], categories: list[Any]) -> None:
    coco: dict[str, list[Any]] = {"images": [], "annotations": [], "categories": categories}
    for number, (pixels, boxes) in enumerate(photos, 1):
        name = f"{path.stem}-{number}.jpg"
        cv2.imwrite(str(path.parent / name), pixels)
        coco["images"].append({"id": number, "file_name": name, "width": pixels.shape[1], "height": pixels.shape[0]})
        for category, box in boxes:
            label = {"image_id": number, "category_id": category, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
            coco["annotations"].append({"id": len(coco["annotations"]) + 1, **label})
    path.write_text(json.dumps(coco))


def timed(*command: str | Path) -> str:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=2).pid, 0)
    if status != 0:
        raise SystemExit(f"{command[1]} failed")
    return f"{time.perf_counter() - start:.1f} s and {usage.ru_maxrss // 1024} MiB"


def score(labels: Path, results: Path) -> str:
    with contextlib.redirect_stdout(sys.stderr):
        truth = COCO(str(labels))
        scorer = COCOeval(truth, truth.loadRes(str(results)), "bbox")
        scorer.params.maxDets, scorer.params.areaRng = [30_000], [[0, 1e10]]
        scorer.evaluate()
        scorer.accumulate()
    precision = scorer.eval["precision"]
    return f"AP50 {precision[0][precision[0] >= 0].mean():.3f}, AP {precision[precision >= 0].mean():.3f}"


def measure(arguments: argparse.Namespace, case: str, folder: Path) -> str:
    train, test = folder / f"{case}-train.json", folder / f"{case}-test.json"
    for seed, (path, count) in enumerate([(train, 40), (test, 10)]):
        if case == "specks" and not path.exists():
            write(path, specks(count, seed), [{"id": 1, "name": "disc"}, {"id": 2, "name": "square"}])
        elif not path.exists():
            source = arguments.splits / path.name
            write(path, mosaics(source), json.loads(source.read_text())["categories"])
    model, results = folder / f"{case}.safetensors", folder / f"{case}-results.json"
    budget = ["--steps", arguments.steps] if arguments.steps else ["--seconds", arguments.seconds]
    training = timed(arguments.lookonce, "train", train, "--out", model, *budget)
    detecting = timed(arguments.lookonce, "detect", test, "--model", model, "--out", results, "--confidence", "0.01")
    return f"{case}: {score(test, results)}. Training took {training}, and detecting {detecting}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("splits", type=Path)
    parser.add_argument("cases", nargs="*", default=["bccd", "specks"])
    parser.add_argument("--lookonce", default="target/release/lookonce")
    parser.add_argument("--seconds", default="60")
    parser.add_argument("--steps")
    parser.add_argument("--keep", type=Path, help="a folder for the photos and models, whose photos are used again")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        for case in arguments.cases:
            print(measure(arguments, case, arguments.keep or Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
