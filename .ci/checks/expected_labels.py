#!/usr/bin/env python3
"""Every public dataset opens with the counts and boxes of its expected.json, and opening it writes nothing."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

DATA = Path(os.environ["SHARED"]) / "data"
TOLERANCE_PX = 1e-3


def lookonce(*arguments: object) -> str:
    done = subprocess.run([os.environ["LOOKONCE"], *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def exported_boxes(folder: Path) -> dict[str, list[tuple[str, list[float]]]]:
    """The boxes of each image, by its stem, as a COCO export has them."""
    boxes: dict[str, list[tuple[str, list[float]]]] = {}
    with tempfile.TemporaryDirectory() as out:
        lookonce("convert", folder, "--to", "coco", "--out", out)
        for file in [*Path(out).glob("*.json"), *Path(out).glob("annotations/*.json")]:
            coco = json.loads(file.read_text())
            classes = {category["id"]: category["name"] for category in coco["categories"]}
            stems = {image["id"]: Path(image["file_name"]).stem for image in coco["images"]}
            boxes.update({stem: [] for stem in stems.values()})
            for label in coco["annotations"]:
                x, y, width, height = label["bbox"]
                boxes[stems[label["image_id"]]].append((classes[label["category_id"]], [x, y, x + width, y + height]))
    return boxes


def check_set(folder: Path, expected: dict[str, Any]) -> None:
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    report = json.loads(lookonce("check", folder, "--json"))
    for key in expected.keys() & {"images", "boxes", "points", "classes"}:
        assert report[key] == expected[key], f"{key}: {report[key]} instead of {expected[key]}"
    for split, count in expected.get("splits", {}).items():
        options = ["--format", "csv"] if folder.name == "raccoon" else []  # only its CSV files have the splits
        assert json.loads(lookonce("check", folder, "--split", split, "--json", *options))["images"] == count, split
    found = exported_boxes(folder) if "per_image" in expected else {}
    for name, image in expected.get("per_image", {}).items():
        for box in image["boxes"]:
            assert any(
                label == box["label"]
                and all(abs(a - b) <= TOLERANCE_PX for a, b in zip(corners, box["xyxy"], strict=True))
                for label, corners in found[Path(name).stem]
            ), f"{name} lacks {box['label']} at {box['xyxy']}"
    assert before == {path: path.stat().st_mtime_ns for path in folder.rglob("*")}, "the folder was written to"


def check_text_scores(case: str, truth: str, detections: str, *options: str) -> None:
    def score(labels: str, predictions: str) -> Any:
        folder = DATA / case
        return json.loads(lookonce("eval", folder / labels, "--predictions", folder / predictions, "--json", *options))

    from_text, from_coco = score(truth, detections), score("coco/ground_truth.json", "coco/detections.json")
    assert from_text["map"] > 0 and abs(from_text["map"] - from_coco["map"]) < 1e-9, (case, from_text, from_coco)


def main() -> int:
    failures = 0
    files = [file for file in sorted(DATA.rglob("expected.json")) if not file.parent.name.startswith("eval-")]
    files = [file for file in files if not file.is_relative_to(DATA / "field")]
    for file in files:
        try:
            check_set(file.parent, json.loads(file.read_text()))
        except (AssertionError, KeyError) as error:
            failures += 1
            print(f"{file.parent.relative_to(DATA)}: {error!r}")
    print(f"{len(files) - failures} of {len(files)} datasets match")
    for protocol in ("voc", "coco"):
        check_text_scores("eval-cartucho", "ground-truth", "detection-results", "--protocol", protocol)
        check_text_scores("eval-padilla7", "groundtruths", "detections", "--protocol", protocol, "--box-layout", "xywh")
    return int(failures > 0 or not files)


if __name__ == "__main__":
    sys.exit(main())
