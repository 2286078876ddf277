#!/usr/bin/env python
"""Masks are scored as pycocotools scores them and oriented boxes as shapely measures them. Ultralytics' segmentation
and oriented exports give the results that Ultralytics gives, and its files of predictions are read."""

import contextlib
import io
import json
import math
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
import torch
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

Json = dict[str, Any]
SEEDS = range(int(os.environ.get("SEEDS", "20")))
WIDTH, HEIGHT, SIDE = 240, 180, 192


def lookonce(*arguments: object) -> str:
    result = subprocess.run([os.environ["LOOKONCE"], *map(str, arguments)], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def box_of(numbers: list[float]) -> list[float]:
    (left, top), (right, bottom) = np.reshape(numbers, (-1, 2)).min(0), np.reshape(numbers, (-1, 2)).max(0)
    return [float(side) for side in (left, top, right - left, bottom - top)]


def blob(rng: random.Random) -> list[float]:
    """It may cross itself and the image's edges. Whole and half pixels put edges exactly where rounding decides."""
    x, y, radius = rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT), rng.choice([8, 25, 80])
    angles, step = sorted(rng.uniform(0, 7) for _ in range(rng.randint(3, 12))), rng.choice([1, 0.5, 0.1, 0.01])
    reaches = [(angle, radius * rng.uniform(0.5, 1)) for angle in angles]
    points = [(x + reach * math.cos(angle), y + reach * math.sin(angle)) for angle, reach in reaches]
    return [round(round(value / step) * step, 2) for point in points for value in point]


def rle(polygons: list[list[float]]) -> Json:
    packed = masks.merge(masks.frPyObjects(polygons, HEIGHT, WIDTH))
    return {"size": packed["size"], "counts": packed["counts"].decode()}


def plain_runs(packed: Json) -> Json:
    pixels = masks.decode(packed).flatten(order="F")
    changes = np.flatnonzero(np.diff(pixels, prepend=0))
    return {"size": packed["size"], "counts": np.diff([0, *changes, pixels.size]).tolist()}


def reference(labels: Json, results: list[Json], kind: type[COCOeval] = COCOeval, cap: int = 100) -> list[float]:
    Path("labels.json").write_text(json.dumps(labels))
    Path("results.json").write_text(json.dumps(results))
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO("labels.json")
        scorer = kind(truth, truth.loadRes("results.json"), "segm" if kind is COCOeval else "bbox")
        scorer.params.maxDets = [1, 10, cap]
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return [float(figure) for figure in scorer.stats]


def assert_agrees(protocol: str, expected: list[float], what: str) -> None:
    found = json.loads(
        lookonce("eval", "labels.json", "--predictions", "results.json", "--protocol", protocol, "--json")
    )
    figures = [-1 if figure is None else figure for figure in found["summary"].values()]
    assert np.allclose(figures, expected, rtol=0, atol=1e-6), f"{what}: {figures} against {expected}"


def document(labels: list[Json]) -> Json:
    images = [{"id": at, "file_name": f"{at}.jpg", "width": WIDTH, "height": HEIGHT} for at in range(8)]
    categories = [{"id": at, "name": f"class {at}"} for at in (1, 2)]
    annotations = [label | {"id": at} for at, label in enumerate(labels, 1)]
    return {"info": {}, "images": images, "categories": categories, "annotations": annotations}


def check_masks() -> None:
    """Results without a box have their mask's area in pycocotools, and those with one the box's."""
    scores = []
    for seed in SEEDS:
        rng, labels, results = random.Random(seed), [], []
        for _ in range(50):
            place = {"image_id": rng.randrange(8), "category_id": rng.choice([1, 2])}
            polygons, is_crowd = [blob(rng) for _ in range(rng.choice([1, 1, 3]))], rng.random() < 0.15
            shape = plain_runs(rle(polygons)) if is_crowd else rng.choice([polygons, polygons, rle(polygons)])
            members = {"segmentation": shape, "bbox": box_of(sum(polygons, [])), "iscrowd": int(is_crowd)}
            labels.append(place | members | {"area": int(masks.area(rle(polygons)))})
            for spread in rng.choices([0, 0.3, 1, 3, 30], k=rng.randrange(4)):
                guess = [[round(value + rng.gauss(0, spread), 2) for value in polygon] for polygon in polygons]
                result = place | {"score": round(rng.random(), 2), "segmentation": rle(guess)}
                extras: list[Json] = [
                    {},
                    {"bbox": box_of(sum(guess, []))},
                    {"bbox": box_of(sum(guess, [])), "segmentation": guess},
                ]
                results.append(result | extras[seed % 3])
        expected = reference(document(labels), results)
        assert_agrees("coco-masks", expected, f"masks, seed {seed}")
        scores.append(expected[0])
    print(f"coco-masks: {len(scores)} cases agree with pycocotools, at APs of {min(scores):.2f} to {max(scores):.2f}")


def corners(x: float, y: float, width: float, height: float, angle: float) -> list[float]:
    upright = shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    turned = shapely.affinity.rotate(upright, angle, use_radians=True)
    return [float(value) for corner in turned.exterior.coords[:4] for value in corner]


def polygon(numbers: list[float]) -> Any:
    return shapely.Polygon(np.reshape(numbers, (-1, 2)))


def turned_iou(first: list[float], second: list[float]) -> float:
    return float(polygon(first).intersection(polygon(second)).area / polygon(first).union(polygon(second)).area)


class TurnedEval(COCOeval):  # type: ignore[misc]
    def evaluate(self) -> None:
        for result in self.cocoDt.anns.values():
            result["area"] = polygon(result["poly"]).area
        super().evaluate()

    def computeIoU(self, image: int, category: int) -> Any:
        results = sorted(self._dts[image, category], key=lambda result: -result["score"])
        labels = self._gts[image, category]
        return np.array([[turned_iou(one["poly"], label["segmentation"][0]) for label in labels] for one in results])


def check_oriented() -> None:
    for seed in SEEDS:
        rng, labels, results = random.Random(seed), [], []
        for _ in range(60):
            place = {"image_id": rng.randrange(8), "category_id": rng.choice([1, 2])}
            own = [
                rng.uniform(0, WIDTH),
                rng.uniform(0, HEIGHT),
                rng.uniform(5, 200),
                rng.uniform(5, 90),
                rng.uniform(-4, 4),
            ]
            members = {"segmentation": [corners(*own)], "bbox": box_of(corners(*own)), "area": own[2] * own[3]}
            labels.append(place | members | {"iscrowd": 0})
            for spread in rng.choices([0.2, 1, 4], k=rng.randrange(3)):
                x, y, width, height = (abs(value + rng.gauss(0, spread)) for value in own[:4])
                guess = corners(x, y, width, height, own[4] + rng.gauss(0, spread / 30))
                results.append(place | {"score": round(rng.random(), 2), "poly": guess, "bbox": box_of(guess)})
        assert_agrees("obb", reference(document(labels), results, TurnedEval), f"oriented boxes, seed {seed}")
    print(f"obb: {len(SEEDS)} cases agree with pycocotools on shapely's IoU")


def untrained(name: str, pixels: Any) -> Any:
    """A network of one class, whose batch norms are fitted to the picture so that its signal does not die out."""
    import ultralytics  # It reads its settings' place from the environment as it is imported.

    torch.manual_seed(0)
    model = ultralytics.YOLO(f"{name}.yaml")
    model.model = type(model.model)(f"{name}.yaml", nc=1, verbose=False)
    model.model.args, model.model.task = {"imgsz": SIDE, "data": None}, model.task
    for norm in (module for module in model.model.modules() if isinstance(module, torch.nn.BatchNorm2d)):
        norm.momentum = 1.0
        torch.nn.init.uniform_(norm.weight, 0.3, 0.6)
        torch.nn.init.normal_(norm.bias, std=0.5)
    for key, parameter in model.model.named_parameters():
        if key.endswith(".2.weight") and any(f"cv{branch}." in key for branch in (2, 3, 4)) and parameter.dim() == 4:
            torch.nn.init.normal_(parameter, std=0.4)
        if "cv3" in key and key.endswith(".2.bias"):
            torch.nn.init.constant_(parameter, -3)
        # Oriented boxes are not cut to the picture, and with even odds for their 16 lengths they would dwarf it.
        if model.task == "obb" and "cv2" in key and key.endswith(".2.bias") and len(parameter) == 64:
            parameter.data = -2 * torch.arange(16.0).repeat(4)
    with torch.no_grad():
        planes = (
            ultralytics.data.augment.LetterBox((SIDE, SIDE))(image=pixels)[None, :, :, ::-1].transpose(0, 3, 1, 2) / 255
        )
        model.model.train()(torch.tensor(planes, dtype=torch.float32).repeat(2, 1, 1, 1))
    return model


def check_exports() -> None:
    import ultralytics

    lookonce("sample", "--out", "scenes", "--images", 1, "--seed", 5)
    pixels = cv2.resize(cv2.imread(str(min(Path("scenes").rglob("*.png")))), (384, 288))
    Path("photos").mkdir()
    cv2.imwrite("photos/0.png", pixels)
    for name, options in (
        ("yolov8n-seg", {}),
        ("yolo26n-seg", {"nms": False}),
        ("yolo11n-obb", {}),
        ("yolo26n-obb", {"nms": False}),
    ):
        model = untrained(name, pixels)
        export = model.export(format="onnx", imgsz=SIDE, simplify=False, verbose=False, **options)
        runner = ultralytics.YOLO(export, task=model.task)
        every = runner(pixels, conf=0.001, iou=0.6, verbose=False)[0]
        ranked = (every.obb or every.boxes).conf.tolist()[:41]
        confidence = (ranked[-1] + ranked[-2]) / 2
        theirs = runner(pixels, conf=confidence, iou=0.6, retina_masks=True, verbose=False)[0]
        nms = [] if options else ["--nms-iou", 0.6]
        lookonce("detect", "photos", "--model", export, "--confidence", confidence, *nms, "--out", f"{name}.json")
        ours = json.loads(Path(f"{name}.json").read_text())
        assert len(ours) == len(theirs) >= 10, f"{name}: {len(ours)} detections against {len(theirs)}"
        assert np.allclose([own["score"] for own in ours], (theirs.obb or theirs.boxes).conf, atol=1e-3), name
        if theirs.obb:
            pairs = zip(ours, theirs.obb.xyxyxyxy.reshape(-1, 8).tolist(), strict=True)
            overlaps = [turned_iou(own["poly"], other) for own, other in pairs]
            assert min(overlaps) > 0.995, f"{name}: {overlaps}"
        else:
            found, wanted = np.stack([masks.decode(own["segmentation"]) for own in ours]), theirs.masks.data.numpy()
            # Equal scores may come in either order.
            overlaps = [max((own & other).sum() / (own | other).sum() for own in found) for other in wanted]
            assert min(overlaps) > 0.99 and 0.02 < wanted.mean() < 0.9, f"{name}: {overlaps}, {wanted.mean()}"
        print(f"{name}: {len(ours)} detections agree, with an IoU of {min(overlaps):.4f}")

        # What Ultralytics saves, without its scores, is a dataset on which it is perfect.
        Path(name, "images").mkdir(parents=True)
        cv2.imwrite(f"{name}/images/0.png", pixels)
        Path(name, "classes.txt").write_text("thing\n")
        theirs.save_txt(f"{name}/labels/0.txt")
        theirs.save_txt(f"{name}-saved/0.txt", save_conf=True)
        protocol = "obb" if theirs.obb else "coco-masks"
        scored = lookonce("eval", name, "--predictions", f"{name}-saved", "--protocol", protocol, "--json")
        assert json.loads(scored)["map"] > 0.99, f"{name}: {scored[:500]}"


def main() -> None:
    checks = {"masks": check_masks, "oriented": check_oriented, "exports": check_exports}
    os.environ["LOOKONCE"] = str(Path(os.environ["LOOKONCE"]).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(XDG_CACHE_HOME=scratch, YOLO_CONFIG_DIR=scratch)
        os.environ.update(YOLO_OFFLINE="1", YOLO_VERBOSE="0", YOLO_AUTOINSTALL="0")
        for name in sys.argv[1:] or checks:
            checks[name]()


if __name__ == "__main__":
    main()
