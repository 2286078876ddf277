#!/usr/bin/env python3
"""Trains with default settings on three sets with landmarks, and measures how far off those are on other photos.

landmark_table.py DATA [--lookonce BINARY] [--seconds N | --steps N] [--seed N] [faces] [people] [scenes]

DATA holds dlib-faces and coco-keypoints. Each label is compared with the best detection of its class that overlaps it
by half. The error is the mean distance of its points, as a share of the distance between the centres of the eyes for
faces, and otherwise of the box's diagonal. "First stage" is the same model with its landmark stage taken out.
"""

import argparse
import json
import math
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

Json = dict[str, Any]
Points = dict[int, complex]
NAMES = ["faces", "people", "scenes"]
# In the usual order of a face's 68 points.
EYES = (range(36, 42), range(42, 48))


def run(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def splits(binary: str, name: str, data: Path, scratch: Path) -> list[Path]:
    """COCO files to train on and to test on."""
    if name == "people":
        return [data / f"coco-keypoints/annotations/person_keypoints_{split}2017.json" for split in ("train", "val")]
    for split, images, seed in (("training", 300, 1), ("testing", 100, 2)):
        if name == "faces":
            source = data / f"dlib-faces/{split}_with_face_landmarks.xml"
            run(binary, "convert", source, "--to", "coco", "--out", scratch / split)
        else:
            run(binary, "sample", "--out", scratch / split, "--images", images, "--seed", seed, "--easy")
    return [next((scratch / split).rglob("*.json")) for split in ("training", "testing")]


def without_stage(model: Path) -> Path:
    content = model.read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    description = json.loads(header["__metadata__"]["lookonce"])
    del description["landmark_stage"]
    header["__metadata__"]["lookonce"] = json.dumps(description)
    text, copy = json.dumps(header).encode(), model.with_stem("first-stage")
    copy.write_bytes(len(text).to_bytes(8, "little") + text + content[end:])
    return copy


def points(record: Json, only_placed: bool = True) -> Points:
    values = record.get("keypoints", [])
    slots = (slot for slot in range(len(values) // 3) if values[3 * slot + 2] > 0 or not only_placed)
    return {slot: complex(values[3 * slot], values[3 * slot + 1]) for slot in slots}


def labels(document: Path) -> list[Json]:
    return [label for label in json.loads(document.read_text())["annotations"] if points(label)]


def iou(first: list[float], second: list[float]) -> float:
    sides = [min(first[a] + first[a + 2], second[a] + second[a + 2]) - max(first[a], second[a]) for a in (0, 1)]
    shared = max(sides[0], 0) * max(sides[1], 0)
    return shared / (first[2] * first[3] + second[2] * second[3] - shared)


def error(name: str, label: Json, found: Points) -> float:
    wanted, unit = points(label), math.hypot(*label["bbox"][2:])
    if name == "faces":
        left, right = (sum(wanted[slot] for slot in eye) / len(eye) for eye in EYES)
        unit = abs(left - right)
    return fmean(abs(found[slot] - point) for slot, point in wanted.items()) / unit


def mean_shape_error(name: str, training: Path, testing: Path) -> float:
    """Of laying each class's mean shape into the true boxes."""
    shares: dict[tuple[int, int], list[complex]] = defaultdict(list)
    for label in labels(training):
        x, y, width, height = label["bbox"]
        for slot, point in points(label).items():
            shares[label["category_id"], slot].append(complex((point.real - x) / width, (point.imag - y) / height))

    def laid(label: Json, slot: int) -> complex:
        (x, y, width, height), own = label["bbox"], shares[label["category_id"], slot]
        mean = sum(own) / len(own)
        return complex(x + mean.real * width, y + mean.imag * height)

    return fmean(error(name, label, {slot: laid(label, slot) for slot in points(label)}) for label in labels(testing))


def scores(binary: str, name: str, model: Path, testing: Path) -> str:
    out, errors = model.with_suffix(".json"), []
    run(binary, "detect", testing, "--model", model, "--out", out, "--confidence", 0.01)
    detections = sorted(json.loads(out.read_text()), key=lambda detection: -detection["score"])
    for label in labels(testing):
        alike = (own for own in detections if all(own[key] == label[key] for key in ("image_id", "category_id")))
        if match := next((own for own in alike if iou(own["bbox"], label["bbox"]) >= 0.5), None):
            errors.append(error(name, label, points(match, only_placed=False)))
    text = f"{fmean(errors or [math.nan]):.3f} on {len(errors)} of {len(labels(testing))} objects"
    if name == "people":
        summary = json.loads(run(binary, "eval", testing, "--model", model, "--protocol", "coco-keypoints", "--json"))
        text += f", keypoint AP50 {summary['summary']['AP50']:.3f}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--lookonce", default="target/release/lookonce")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_intermixed_args()
    if not set(arguments.names) <= set(NAMES):
        parser.error(f"the sets are {', '.join(NAMES)}")
    binary = arguments.lookonce
    budget = ["--steps", arguments.steps] if arguments.steps else ["--seconds", arguments.seconds]
    for name in arguments.names or NAMES:
        with tempfile.TemporaryDirectory() as scratch:
            training, testing = splits(binary, name, arguments.data, Path(scratch))
            model = Path(scratch) / "model.safetensors"
            run(binary, "train", training, "--out", model, "--seed", arguments.seed, *budget)
            print(f"{name}: mean shape in the true box {mean_shape_error(name, training, testing):.3f}")
            print(f"{name}: first stage {scores(binary, name, without_stage(model), testing)}")
            print(f"{name}: both stages {scores(binary, name, model, testing)}", flush=True)


if __name__ == "__main__":
    main()
