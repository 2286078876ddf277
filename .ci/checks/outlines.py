#!/usr/bin/env python
"""SAM 2.1 gives in our engine what it gives in `transformers`, and its outlines are close to those that people drew."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from huggingface_hub import snapshot_download
from PIL import Image
from pycocotools import mask as masks
from pycocotools.coco import COCO
from transformers import Sam2Model

Record = dict[str, Any]
COCO128 = Path(os.environ["SHARED"]) / "data/coco128"
SAM, REVISION = "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
PHOTOS, MOST_OBJECTS, LEAST_AREA = 32, 5, 256
# For each `LOOKONCE_SIMD`: how far logits and ratings may be off, and the IoU of the median and the worst mask.
# Portable code runs in floats, which shows a slip in the network that rounding would hide.
LIMITS = {"floats": ("portable", 0.2, 0.005, (0.99, 0.99)), "8 bits": ("", 6, 0.06, (0.9, 0.5))}


def ask(tasks: list[Record], simd: str = "") -> list[Any]:
    command = ["cargo", "bench", "--quiet", "--bench", "outlining", "--", "--serve"]
    lines = "".join(json.dumps(task) + "\n" for task in tasks)
    variables = {**os.environ, "LOOKONCE_SIMD": simd}
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True, env=variables).stdout
    return [json.loads(line) for line in output.splitlines()]


def photo_path(image: Record) -> Path:
    return (COCO128 / "images/train2017" / str(image["file_name"])).resolve()


def check_network(folder: str, scratch: Path) -> None:
    # The picture has the network's own size, so that no resizing stands between the two runtimes.
    picture = Image.open(COCO128 / "images/train2017/000000000025.jpg").convert("RGB").resize((1024, 1024))
    picture.save(scratch / "a.png")
    points = torch.tensor([[760.0, 420.0], [940.0, 860.0]])
    task = {"masks": [str(scratch / "a.png"), ((points + 0.5) / 1024).tolist()]}
    own = {precision: ask([task], simd)[0] for precision, (simd, *_) in LIMITS.items()}

    model = Sam2Model.from_pretrained(folder)
    model.mask_decoder.dynamic_multimask_via_stability = False
    levels = (np.asarray(picture) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    embeddings = model.get_image_embeddings(torch.tensor(levels).float().permute(2, 0, 1)[None])
    click = {"input_points": points[None, None, :1]}
    earlier = model(image_embeddings=embeddings, **click).pred_masks[0, :, -1:].clamp(-32, 32)
    corrected = {"input_points": points[None, None], "input_labels": torch.tensor([[[1, 0]]]), "input_masks": earlier}
    prompts = {"a click": click, "a box": {"input_boxes": points.reshape(1, 1, 4)}, "a correction": corrected}
    for index, (name, prompt) in enumerate(prompts.items()):
        outputs = [model(image_embeddings=embeddings, multimask_output=many, **prompt) for many in (False, True)]
        expected = np.concatenate([output.pred_masks[0, 0].flatten(1) for output in outputs])
        ratings = np.concatenate([output.iou_scores[0, 0] for output in outputs])
        for precision, (_, most_error, most_rating_error, (least_median, least_overlap)) in LIMITS.items():
            logits, rated = (np.array([mask[key] for mask in own[precision][index]]) for key in ("logits", "rating"))
            error, rating_error = np.abs(logits - expected).max(), np.abs(rated - ratings).max()
            overlaps = ((logits > 0) & (expected > 0)).sum(1) / ((logits > 0) | (expected > 0)).sum(1)
            print(
                f"{name} in {precision}: logits within {error:.3f}, ratings {rating_error:.4f}, IoU {overlaps.round(3)}"
            )
            assert error < most_error and rating_error < most_rating_error
            assert np.median(overlaps) > least_median and overlaps.min() > least_overlap


def iou(truth: COCO, annotation: Record, polygons: list[list[float]]) -> float:
    image = truth.imgs[annotation["image_id"]]
    found = masks.merge(masks.frPyObjects(polygons, image["height"], image["width"]))
    return float(masks.iou([found], [truth.annToRLE(annotation)], [0])[0, 0])


def check_boxes(truth: COCO, chosen: dict[int, list[Record]], scratch: Path) -> None:
    objects = [annotation for annotations in chosen.values() for annotation in annotations]
    boxes = [{key: annotation[key] for key in ("id", "image_id", "category_id", "bbox")} for annotation in objects]
    images = [{**truth.imgs[image], "file_name": str(photo_path(truth.imgs[image]))} for image in chosen]
    dataset = {"images": images, "annotations": boxes, "categories": truth.dataset["categories"]}
    (scratch / "boxes").mkdir()
    (scratch / "boxes/all.json").write_text(json.dumps(dataset), encoding="utf-8")
    subprocess.run(
        [os.environ["LOOKONCE"], "outline", scratch / "boxes/all.json", "--out", scratch / "copy"], check=True
    )
    copy = COCO(scratch / "copy/annotations.json")
    found = [annotation for image in chosen for annotation in copy.imgToAnns[image]]
    mean = np.mean([iou(truth, true, own["segmentation"]) for true, own in zip(objects, found, strict=True)])
    vertices = np.median([sum(map(len, own["segmentation"])) / 2 for own in found])
    print(f"{len(objects)} true boxes: mean IoU {mean:.3f}, with {vertices:.0f} vertices at the median")
    assert mean >= 0.78 and vertices <= 40


def deepest_point(truth: COCO, annotation: Record) -> list[float]:
    depths = cv2.distanceTransform(np.pad(truth.annToMask(annotation), 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    y, x = np.unravel_index(depths.argmax(), depths.shape)
    return [float(x) + 0.5, float(y) + 0.5]


def check_clicks(truth: COCO, chosen: dict[int, list[Record]]) -> None:
    tasks = [
        {"clicks": [str(photo_path(truth.imgs[image])), [deepest_point(truth, one) for one in annotations]]}
        for image, annotations in chosen.items()
    ]
    best, first = [], []
    for annotations, answer in zip(chosen.values(), ask(tasks), strict=True):
        for annotation, click in zip(annotations, answer["clicks"], strict=True):
            overlaps = [iou(truth, annotation, outline) for outline in click["outlines"]] or [0.0]
            assert len(overlaps) <= 3
            best.append(max(overlaps))
            first.append(overlaps[click["likeliest"]])
    print(f"one click: mean IoU {np.mean(first):.3f} for the first guess, {np.mean(best):.3f} for the best of three")
    assert np.mean(best) >= 0.72


def main() -> None:
    torch.set_grad_enabled(False)
    # lookonce takes this copy, so the model is downloaded once.
    folder = str(snapshot_download(SAM, revision=REVISION, allow_patterns=["config.json", "model.safetensors"]))
    truth = COCO(COCO128 / "annotations/instances_train2017.json")
    chosen = {
        image: [one for one in truth.imgToAnns[image] if not one["iscrowd"] and one["area"] >= LEAST_AREA][
            :MOST_OBJECTS
        ]
        for image in sorted(truth.imgs)[:PHOTOS]
    }
    with tempfile.TemporaryDirectory() as scratch:
        check_network(folder, Path(scratch))
        check_boxes(truth, chosen, Path(scratch))
    check_clicks(truth, chosen)


if __name__ == "__main__":
    main()
