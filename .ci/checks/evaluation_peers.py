#!/usr/bin/env python
"""On seeded random cases with ties, crowds and empty images, `lookonce eval` agrees with pycocotools and tidecv."""

import contextlib
import io
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from tidecv import TIDE, Data

SEEDS = range(int(os.environ.get("SEEDS", "25")))
CATEGORIES = [1, 3, 4, 90]
Json = dict[str, Any]


def random_box(rng: random.Random) -> list[float]:
    """Round sizes put areas and overlaps exactly on the protocol's thresholds."""
    if rng.random() < 0.5:
        return [
            rng.randrange(8) * 16 + rng.choice([0, 0.1]),
            rng.randrange(8) * 16,
            *rng.choices([16, 32, 64, 96], k=2),
        ]
    return [round(rng.uniform(1, 160), 2) for _ in range(4)]


def jittered(rng: random.Random, values: list[float], spread: float) -> list[float]:
    return [round(abs(value + rng.gauss(0, spread)) + 0.01, 2) if spread else value for value in values]


def random_case(seed: int, keypoints: bool) -> tuple[Json, list[Json]]:
    rng = random.Random(seed)
    image_ids = rng.sample(range(1000), 12)
    labels: list[Json] = []
    detections: list[Json] = []
    for image in image_ids:
        own: list[Json] = []
        for _ in range(rng.choice([0, 1, 4, 12])):
            x, y, w, h = box = random_box(rng)
            label = {
                "id": len(labels) + len(own) + 1,
                "image_id": image,
                "category_id": rng.choice(CATEGORIES[:3]),
                "bbox": box,
            }
            own.append(label | {"area": w * h * rng.choice([1, 1, 0.6]), "iscrowd": int(rng.random() < 0.1)})
            if keypoints:
                flags = rng.choices([0, 1, 2], k=17) if rng.random() < 0.8 else [0] * 17
                points = [
                    (round(x + w * rng.random()), round(y + h * rng.random()), v) if v else (0, 0, 0) for v in flags
                ]
                own[-1] |= {
                    "keypoints": [value for point in points for value in point],
                    "num_keypoints": sum(map(bool, flags)),
                }
        labels += own
        for _ in range(rng.choice([0, 3, 30, 160])):
            target = rng.choice(own) if own and rng.random() < 0.7 else None
            category = target["category_id"] if target and rng.random() < 0.8 else rng.choice(CATEGORIES)
            detection = {
                "image_id": image,
                "category_id": category,
                "score": round(rng.random(), rng.choice([1, 1, 4])),
            }
            if keypoints:
                aim = target["keypoints"] if target else [rng.uniform(0, 200) for _ in range(51)]
                detections.append(detection | {"keypoints": jittered(rng, aim, rng.choice([0.5, 2, 6]))})
            else:
                box = jittered(rng, target["bbox"], rng.choice([0, 2, 10])) if target else random_box(rng)
                detections.append(detection | {"bbox": box})
    rng.shuffle(detections)
    images = [{"id": image, "file_name": f"{rng.random()}.jpg", "width": 400, "height": 400} for image in image_ids]
    names = {"keypoints": [f"point{i}" for i in range(17)]} if keypoints else {}
    categories = [{"id": category, "name": f"class{category}"} | names for category in CATEGORIES]
    return {"info": {}, "images": images, "categories": categories, "annotations": labels}, detections


def lookonce(folder: Path, truth: Json, detections: list[Json], *options: str) -> Json:
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "found.json").write_text(json.dumps(detections))
    command = [os.environ["LOOKONCE"], "eval", "truth.json", "--predictions", "found.json", "--json", *options]
    result: Json = json.loads(subprocess.run(command, check=True, capture_output=True, cwd=folder).stdout)
    return result


def check_pycocotools(folder: Path, seed: int, keypoints: bool) -> None:
    own = lookonce(folder, *random_case(seed, keypoints), "--protocol", "coco-keypoints" if keypoints else "coco")
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(folder / "truth.json"))
        peer = COCOeval(truth, truth.loadRes(str(folder / "found.json")), "keypoints" if keypoints else "bbox")
        peer.evaluate()
        peer.accumulate()
        peer.summarize()
    for (name, value), expected in zip(own["summary"].items(), peer.stats, strict=True):
        assert abs(value - expected) < 1e-9, f"seed {seed}, {name}: {value}, not {expected}"
    for index, category in enumerate(CATEGORIES):
        value, expected = own["classes"][f"class{category}"]["ap"], peer.eval["precision"][:, :, index, 0, -1].mean()
        assert abs((-1 if value is None else value) - expected) < 1e-9, f"seed {seed}, class {category}"


def check_tidecv(folder: Path, seed: int) -> None:
    truth, detections = random_case(seed, keypoints=False)
    own = lookonce(folder, truth, detections, "--errors")["errors"]
    labels, found = Data("labels"), Data("found")
    for image in sorted(image["id"] for image in truth["images"]):
        labels.add_image(image, str(image))
    for label in truth["annotations"]:
        add = labels.add_ignore_region if label["iscrowd"] else labels.add_ground_truth
        add(label["image_id"], label["category_id"], label["bbox"])
    for detection in detections:
        found.add_detection(detection["image_id"], detection["category_id"], detection["score"], detection["bbox"])
    run = TIDE().evaluate(labels, found, mode=TIDE.BOX)
    for kind, gain in run.fix_main_errors().items():
        count, cost = own[kind.short_name]["count"], own[kind.short_name]["cost"]
        assert count == len(run.error_dict[kind]), f"seed {seed}, {kind.short_name}: {count} errors"
        assert abs(cost - gain / 100) < 1e-9, f"seed {seed}, {kind.short_name}: {cost}, not {gain / 100}"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for seed in SEEDS:
            check_pycocotools(Path(scratch), seed, keypoints=False)
            check_pycocotools(Path(scratch), seed, keypoints=True)
            check_tidecv(Path(scratch), seed)
    print(f"{len(SEEDS)} random cases agree with pycocotools, for boxes and keypoints, and with tidecv")


if __name__ == "__main__":
    main()
