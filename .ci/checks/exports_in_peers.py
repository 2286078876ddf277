#!/usr/bin/env python3
"""pycocotools, Ultralytics and labelme load our exports and see the boxes and points of the source."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

DATA = Path(os.environ["SHARED"]) / "data"
TOLERANCE_PX = 0.01

# For each image's stem: each object's class, its corners, and the x and y of each placed point.
Labels = dict[str, list[tuple[str, list[float]]]]


def by_pycocotools(folder: Path) -> Labels:
    labels: Labels = defaultdict(list)
    for file in [*folder.glob("annotations.json"), *folder.glob("annotations/*.json")]:
        coco = COCO(str(file))
        for label in coco.loadAnns(coco.getAnnIds()):
            x, y, width, height = label["bbox"]
            points = [n for *xy, seen in np.reshape(label.get("keypoints", []), (-1, 3)) if seen for n in xy]
            stem, name = Path(coco.imgs[label["image_id"]]["file_name"]).stem, coco.cats[label["category_id"]]["name"]
            labels[stem].append((name, [x, y, x + width, y + height, *points]))
    return labels


def folders_of(data: dict[str, Any], split: str) -> list[str]:
    stated = data.get(split) or []
    return [stated] if isinstance(stated, str) else list(stated)


def by_ultralytics(folder: Path) -> Labels:
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(str(folder / "data.yaml"), autodownload=False)
    labels: Labels = defaultdict(list)
    for images in {place for split in ("train", "val", "test") for place in folders_of(data, split)}:
        task = "pose" if "kpt_shape" in data else "detect"
        for image in YOLODataset(img_path=images, data=data, task=task, augment=False).labels:
            size = np.array(image["shape"][::-1], dtype=float)
            for index, box in enumerate(image["bboxes"]):
                triples = image["keypoints"][index] if task == "pose" else []
                points = [n for triple in triples if triple[2] for n in triple[:2] * size]
                corners = [*(box[:2] - box[2:] / 2) * size, *(box[:2] + box[2:] / 2) * size]
                labels[Path(image["im_file"]).stem].append(
                    (data["names"][int(image["cls"][index, 0])], corners + points)
                )
    return labels


def by_labelme(folder: Path) -> Labels:
    from labelme import LabelFile

    labels: Labels = defaultdict(list)
    for file in (file for file in folder.rglob("*.json") if ".lookonce" not in file.parts):
        shapes: list[Any] = LabelFile(str(file)).shapes
        for box in (shape for shape in shapes if shape["shape_type"] == "rectangle"):
            group = [s for s in shapes if s["shape_type"] == "point" and s["group_id"] == box["group_id"]]
            labels[file.stem].append((box["label"], [n for s in (box, *group) for xy in s["points"] for n in xy]))
    return labels


def assert_same(seen: Labels, expected: Labels, what: str) -> None:
    assert seen.keys() == expected.keys(), what
    for stem, objects in expected.items():
        assert len(seen[stem]) == len(objects), f"{what}: {stem}"
        for name, numbers in objects:
            assert any(
                name == other and len(found) == len(numbers) and np.allclose(found, numbers, rtol=0, atol=TOLERANCE_PX)
                for other, found in seen[stem]
            ), f"{what}: {stem} lacks {name} {json.dumps(numbers)}"
    print(f"{what}: {sum(map(len, expected.values()))} objects agree")


def check_coco_copy() -> None:
    """A copy from COCO to COCO has the same outlines, areas and crowds, and so the same scores."""
    truth = DATA / "eval-coco100" / "instances_val2014_100.json"
    results = truth.with_name("instances_val2014_fakebbox100_results.json")

    def essence(file: Path) -> tuple[list[str], list[float], str]:
        coco = COCO(str(file))
        keys = ("image_id", "category_id", "segmentation", "area", "iscrowd")
        labels = sorted(json.dumps([float(a[k]) if k == "area" else a[k] for k in keys]) for a in coco.anns.values())
        coco.dataset.setdefault("info", {})
        scorer = COCOeval(coco, coco.loadRes(str(results)), "bbox")
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
        command = [os.environ["LOOKONCE"], "eval", str(file), "--predictions", str(results), "--protocol", "coco"]
        return labels, list(scorer.stats), json.loads(subprocess.check_output([*command, "--json"]))["summary"]

    with tempfile.TemporaryDirectory() as out:
        subprocess.run([os.environ["LOOKONCE"], "convert", truth, "--to", "coco", "--out", out], check=True)
        assert essence(Path(out) / "annotations.json") == essence(truth)
    print("a COCO copy has the same outlines and scores")


def check_yolo_splits() -> None:
    """Ultralytics finds the labels of every split, whatever its name, and learns from neither val nor test."""
    from ultralytics.data.utils import check_det_dataset

    own = ["2024", "no", "Images", "a: {b} [1] #'é'"]
    for splits, expected in (([*own, "Test"], [4, 4, 1]), (["val", "test"], [0, 1, 1]), (["test"], [0, 0, 1])):
        with tempfile.TemporaryDirectory() as scratch:
            source, out = Path(scratch, "source"), Path(scratch, "out")
            (source / ".lookonce").mkdir(parents=True)
            for number in range(len(splits)):
                Image.new("RGB", (64, 64), (number, 0, 0)).save(source / f"{number}.png")
                (source / f"{number}.txt").write_text("0 0.5 0.5 0.25 0.25\n")
            notes = {f"{number}.png": {"split": split} for number, split in enumerate(splits)}
            (source / ".lookonce/notes.json").write_text(json.dumps({"version": 1, "images": notes}))
            subprocess.run([os.environ["LOOKONCE"], "convert", source, "--to", "yolo", "--out", out], check=True)
            data = check_det_dataset(str(out / "data.yaml"), autodownload=False)
            assert [len(folders_of(data, split)) for split in ("train", "val", "test")] == expected, splits
            assert not {*folders_of(data, "train"), *folders_of(data, "val")} & {*folders_of(data, "test")}, splits
            assert len(by_ultralytics(out)) == len(splits), splits
    print("Ultralytics finds every split where it belongs")


def main() -> None:
    check_coco_copy()
    check_yolo_splits()
    for source in ("coco128", "coco-keypoints"):
        expected = by_pycocotools(DATA / source)
        assert expected
        for target, reader in (("coco", by_pycocotools), ("yolo", by_ultralytics), ("labelme", by_labelme)):
            with tempfile.TemporaryDirectory() as out:
                subprocess.run(
                    [os.environ["LOOKONCE"], "convert", DATA / source, "--to", target, "--out", out], check=True
                )
                assert_same(reader(Path(out)), expected, f"{source} as {target}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings:
        # Ultralytics keeps its settings there, and fetches a font unless it finds one.
        os.environ.update(YOLO_CONFIG_DIR=settings, YOLO_OFFLINE="true", QT_QPA_PLATFORM="offscreen")
        for place in (Path(settings), Path(settings) / "Ultralytics"):
            place.mkdir(exist_ok=True)
            (place / "Arial.ttf").touch()
        main()
