#!/usr/bin/env python3
"""pycocotools, Ultralytics and labelme load our exports and see the boxes, points and shapes of the source."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

DATA = Path(os.environ["SHARED"]) / "data"
TOLERANCE_PX = 0.01

# For each image's stem: each object's class, its corners, and the x and y of each placed point.
Labels = dict[str, list[tuple[str, list[float]]]]
# For each image's stem: each object's class and pixels.
Masks = dict[str, list[tuple[str, NDArray[Any]]]]


def convert(source: Path, target: str, out: Path, *options: str) -> Path:
    command = [os.environ["LOOKONCE"], "convert", str(source), "--to", target, "--out", str(out), *options]
    subprocess.run(command, check=True, capture_output=True)
    return out


def coco_files(folder: Path) -> list[COCO]:
    return [COCO(str(file)) for file in [*folder.glob("annotations.json"), *folder.glob("annotations/*.json")]]


def by_pycocotools(folder: Path) -> Labels:
    labels: Labels = defaultdict(list)
    for coco in coco_files(folder):
        for label in coco.loadAnns(coco.getAnnIds()):
            x, y, width, height = label["bbox"]
            points = [n for *xy, seen in np.reshape(label.get("keypoints", []), (-1, 3)) if seen for n in xy]
            stem, name = Path(coco.imgs[label["image_id"]]["file_name"]).stem, coco.cats[label["category_id"]]["name"]
            labels[stem].append((name, [x, y, x + width, y + height, *points]))
    return labels


def folders_of(data: dict[str, Any], split: str) -> list[str]:
    stated = data.get(split) or []
    return [stated] if isinstance(stated, str) else list(stated)


def ultralytics_images(folder: Path, task: str) -> list[dict[str, Any]]:
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(str(folder / "data.yaml"), autodownload=False)
    task = "pose" if "kpt_shape" in data else task
    places = {place for split in ("train", "val", "test") for place in folders_of(data, split)}
    images = [image for place in places for image in YOLODataset(place, data=data, task=task, augment=False).labels]
    return [{**image, "names": [data["names"][int(number)] for number in image["cls"][:, 0]]} for image in images]


def by_ultralytics(folder: Path) -> Labels:
    labels: Labels = defaultdict(list)
    for image in ultralytics_images(folder, "detect"):
        size = np.array(image["shape"][::-1], dtype=float)
        for index, box in enumerate(image["bboxes"]):
            triples = [] if image["keypoints"] is None else image["keypoints"][index]
            points = [n for triple in triples if triple[2] for n in triple[:2] * size]
            corners = [*(box[:2] - box[2:] / 2) * size, *(box[:2] + box[2:] / 2) * size]
            labels[Path(image["im_file"]).stem].append((image["names"][index], corners + points))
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


def filled(polygons: list[Any], height: int, width: int) -> NDArray[Any]:
    return np.asarray(rle.decode(rle.merge(rle.frPyObjects([list(np.ravel(p)) for p in polygons], height, width))))


def masks_by_pycocotools(folder: Path) -> Masks:
    """Also checks that the box and the area of each go with it, and that its runs are packed as pycocotools does."""
    masks: Masks = defaultdict(list)
    for coco in coco_files(folder):
        for label in coco.anns.values():
            mask, stated = coco.annToMask(label), label["segmentation"]
            if isinstance(stated, dict) and not folder.is_relative_to(DATA):
                packed = rle.encode(mask)
                assert (label["area"], label["bbox"]) == (rle.area(packed), list(rle.toBbox(packed))), label["id"]
                assert label["iscrowd"] or stated["counts"] == packed["counts"].decode(), label["id"]
            stem, name = Path(coco.imgs[label["image_id"]]["file_name"]).stem, coco.cats[label["category_id"]]["name"]
            masks[stem].append((name, mask))
    return masks


def masks_by_ultralytics(folder: Path, task: str = "segment") -> Masks:
    masks: Masks = defaultdict(list)
    for image in ultralytics_images(folder, task):
        for name, points in zip(image["names"], image["segments"], strict=True):
            assert task == "segment" or len(points) == 4
            pixels = points.astype(float) * image["shape"][::-1]
            masks[Path(image["im_file"]).stem].append((name, filled([pixels], *image["shape"])))
    return masks


def masks_by_labelme(folder: Path) -> Masks:
    from labelme import LabelFile, utils

    masks: Masks = defaultdict(list)
    for file in (file for file in folder.rglob("*.json") if ".lookonce" not in file.parts):
        read, instances = LabelFile(str(file)), defaultdict(list)
        size = utils.img_data_to_arr(read.imageData).shape[:2]
        for index, shape in enumerate(read.shapes):
            instances[shape["label"], -1 - index if shape["group_id"] is None else shape["group_id"]].append(shape)
        for (name, _), shapes in instances.items():
            # Its own filling takes in every pixel that an edge touches.
            own = utils.shapes_to_label(size, shapes, {name: 1})[0]
            is_mask = shapes[0]["shape_type"] == "mask"
            masks[file.stem].append((name, own if is_mask else filled([s["points"] for s in shapes], *size)))
    return masks


def masks_in_cvat(folder: Path) -> Masks:
    masks: Masks = defaultdict(list)
    for image in ElementTree.parse(folder / "annotations.xml").iter("image"):
        size, instances = (int(image.attrib["height"]), int(image.attrib["width"])), defaultdict(list)
        for index, shape in enumerate(image):
            stated, mask = shape.attrib, np.zeros(size, np.uint8)
            if shape.tag == "mask":
                left, top, width, height = (int(stated[key]) for key in ("left", "top", "width", "height"))
                runs = [int(run) for run in stated["rle"].split(",")]
                mask[top : top + height, left : left + width] = np.repeat(np.arange(len(runs)) % 2, runs).reshape(
                    -1, width
                )
            elif shape.tag == "box":
                x1, y1, x2, y2 = (float(stated[key]) for key in ("xtl", "ytl", "xbr", "ybr"))
                turned = ((x1 + x2) / 2, (y1 + y2) / 2), (x2 - x1, y2 - y1), float(stated.get("rotation", 0))
                mask = filled([cv2.boxPoints(turned).astype(float)], *size)
            else:
                mask = filled([[float(n) for n in stated["points"].replace(";", ",").split(",")]], *size)
            instances[stated["label"], stated.get("group_id", -index)].append(mask)
        for (name, _), pieces in instances.items():
            masks[Path(image.attrib["name"]).stem].append((name, np.max(pieces, axis=0)))
    return masks


def masks_in_flickrlogos(folder: Path) -> Masks:
    masks: Masks = defaultdict(list)
    for file in folder.glob("classes/masks/*/*.bboxes.txt"):
        photo = str(file).removesuffix(".bboxes.txt")
        for number, row in enumerate(file.read_text().splitlines()[1:]):
            mask = np.asarray(Image.open(f"{photo}.mask.{number}.png")) // 255
            assert np.allclose(cv2.boundingRect(mask), [int(n) for n in row.split()], atol=1), (file, number)
            masks[Path(photo).stem].append((file.parent.name.replace("_", " "), mask))
        merged = np.max([mask for _, mask in masks[Path(photo).stem]], axis=0)
        assert np.array_equal(np.asarray(Image.open(f"{photo}.mask.merged.png")), 255 * merged), file
    return masks


def assert_same_masks(seen: Masks, expected: Masks, what: str, least_iou: float) -> None:
    """Files keep the order of an image's objects."""
    assert seen.keys() == expected.keys(), what
    ious = []
    for stem, objects in expected.items():
        for (name, mask), (other, found) in zip(objects, seen[stem], strict=True):
            wrong, size = int(np.count_nonzero(mask != found)), int(np.count_nonzero(mask | found))
            ious.append(1 - wrong / max(size, 1))
            assert name == other and (ious[-1] >= least_iou or least_iou < 1 and wrong <= 4), (
                f"{what}: {stem} {ious[-1]}"
            )
    print(f"{what}: {len(ious)} shapes agree, at a mean IoU of {np.mean(ious):.5f} and a least of {min(ious):.3f}")


def check_polygons_and_masks(scratch: Path) -> None:
    """Each tool finds COCO's shapes in its own format, and pycocotools finds them again in a copy of that."""
    expected = masks_by_pycocotools(DATA / "coco128")
    readers = {"labelme": masks_by_labelme, "cvat": masks_in_cvat, "yolo": masks_by_ultralytics}
    for target, reader in readers.items():
        # YOLO has no masks, so crowds are traced.
        copy, least_iou = convert(DATA / "coco128", target, scratch / target), 0.95 if target == "yolo" else 1
        assert_same_masks(reader(copy), expected, f"coco128 as {target}", least_iou)
        back = convert(copy, "coco", scratch / f"{target}-coco")
        assert_same_masks(masks_by_pycocotools(back), expected, f"coco128 through {target}", least_iou)
    copy = convert(DATA / "coco128", "flickrlogos32", scratch / "logos")
    pictures = masks_in_flickrlogos(copy)
    expected = {stem: [one for one in objects if one[0] == pictures[stem][0][0]] for stem, objects in expected.items()}
    assert_same_masks(pictures, expected, "coco128 as flickrlogos32", 1)
    back = convert(copy, "cvat", scratch / "logos-cvat")
    back_in_coco = masks_by_pycocotools(convert(back, "coco", scratch / "logos-coco"))
    named = {stem: [(name.replace("_", " "), mask) for name, mask in objects] for stem, objects in back_in_coco.items()}
    assert_same_masks(named, expected, "coco128 through flickrlogos32 and cvat", 1)


def check_oriented_boxes(scratch: Path) -> None:
    """The oriented boxes around COCO's shapes, many of which reach past their images, survive every format."""
    source = convert(DATA / "coco128", "yolo", scratch / "oriented", "--shapes", "oriented")
    expected = masks_by_ultralytics(source, "obb")
    assert sum(map(len, expected.values())) == len(coco_files(DATA / "coco128")[0].anns)
    rows = {file.name: np.loadtxt(file, ndmin=2) for file in source.glob("labels/*/*.txt") if file.stat().st_size}
    readers = {"cvat": masks_in_cvat, "labelme": masks_by_labelme, "coco": masks_by_pycocotools}
    for target, reader in readers.items():
        copy = convert(source, target, scratch / f"oriented-{target}")
        assert_same_masks(reader(copy), expected, f"oriented boxes as {target}", 0.97)
        back = convert(copy, "yolo", scratch / f"oriented-{target}-yolo")
        for name, numbers in rows.items():
            assert np.allclose(np.loadtxt(next(back.rglob(name)), ndmin=2), numbers, rtol=0, atol=2e-5), (target, name)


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
    with tempfile.TemporaryDirectory() as scratch:
        check_polygons_and_masks(Path(scratch))
        check_oriented_boxes(Path(scratch))
    for source in ("coco128", "coco-keypoints"):
        expected = by_pycocotools(DATA / source)
        assert expected
        for target, reader in (("coco", by_pycocotools), ("yolo", by_ultralytics), ("labelme", by_labelme)):
            with tempfile.TemporaryDirectory() as out:
                convert(DATA / source, target, Path(out), "--shapes", "boxes")
                assert_same(reader(Path(out)), expected, f"{source} as {target}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings:
        # Ultralytics keeps its settings there, and fetches a font unless it finds one.
        os.environ.update(YOLO_CONFIG_DIR=settings, YOLO_OFFLINE="true", QT_QPA_PLATFORM="offscreen")
        for place in (Path(settings), Path(settings) / "Ultralytics"):
            place.mkdir(exist_ok=True)
            (place / "Arial.ttf").touch()
        main()
