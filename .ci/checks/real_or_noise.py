#!/usr/bin/env python
"""On coco128, intervals agree with a bootstrap over pycocotools' matches, and recommended thresholds hold elsewhere."""

import contextlib
import io
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

SHARED = Path(os.environ["SHARED"]).resolve()
TRUTH = SHARED / "data/coco128/annotations/instances_train2017.json"
MODELS = [SHARED / "models/yolox-nano/yolox_nano.onnx", SHARED / "models/yolo-fastest/yolo-fastest-1.1.cfg"]
RESAMPLES, SPLITS = 1000, int(os.environ.get("SPLITS", "6"))
Json = dict[str, Any]
Array = NDArray[np.float64]


def lookonce(scratch: Path, *arguments: object) -> str:
    environment = {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache")}
    command = [os.environ["LOOKONCE"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=True).stdout


def evaluate(scratch: Path, *arguments: object) -> Json:
    figures: Json = json.loads(lookonce(scratch, "eval", TRUTH, "--json", *arguments))
    return figures


def resampled(found: Path, draws: NDArray[np.int64]) -> dict[str, Array]:
    """Each class's AP in each resample, whose images are repeated as often as they were drawn."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(TRUTH))
        peer = COCOeval(truth, truth.loadRes(str(found)), "bbox")
        peer.params.areaRng = peer.params.areaRng[:1]
        peer.evaluate()
    images, values = len(peer.params.imgIds), {}
    for index, category in enumerate(peer.params.catIds):
        own = [(at, one) for at, one in enumerate(peer.evalImgs[index * images :][:images]) if one]
        if not own:
            continue
        labels = sum(draws[:, at] * int((one["gtIgnore"] == 0).sum()) for at, one in own)
        order = np.argsort(-np.concatenate([one["dtScores"] for _, one in own]), kind="stable")
        image = np.concatenate([np.full(len(one["dtScores"]), at) for at, one in own])[order]
        counted = ~np.hstack([one["dtIgnore"] for _, one in own]).astype(bool)[:, order]
        hits = (np.hstack([one["dtMatches"] for _, one in own])[:, order] > 0) & counted
        all_aps = np.full(len(draws), np.nan)
        for sample in np.flatnonzero(labels):
            drawn = np.repeat(np.arange(len(image)), draws[sample, image])
            found_so_far, total = hits[:, drawn].cumsum(axis=1), counted[:, drawn].cumsum(axis=1)
            envelope = np.maximum.accumulate((found_so_far / np.maximum(total, 1))[:, ::-1], axis=1)[:, ::-1]
            recalls = found_so_far / np.asarray(labels)[sample]
            places = np.array([np.searchsorted(recall, peer.params.recThrs) for recall in recalls])
            all_aps[sample] = np.take_along_axis(np.pad(envelope, ((0, 0), (0, 1))), places, axis=1).mean()
        values[truth.cats[category]["name"]] = all_aps
    return values


def check_intervals(scratch: Path) -> None:
    files = [scratch / "first.json", scratch / "second.json"]
    for model, file in zip(MODELS, files, strict=True):
        lookonce(scratch, "detect", TRUTH, "--model", model, "--confidence", 0.02, "--out", file)
    own = evaluate(scratch, "--predictions", files[0], "--compare", files[1], "--protocol", "coco", "--intervals")
    draws = np.random.default_rng(1).multinomial(own["images"], [1 / own["images"]] * own["images"], RESAMPLES)
    first, second = (resampled(file, draws) for file in files)
    means = [np.nanmean(list(side.values()), axis=0) for side in (first, second)]
    pairs = [("mAP", own["interval"], means[0]), ("difference", own["difference"]["interval"], means[1] - means[0])]
    for name in ("person", "car", "chair"):
        entry = own["classes"][name]
        pairs.append((name, entry["interval"], first[name]))
        pairs.append((f"difference in {name}", entry["difference"]["interval"], second[name] - first[name]))
    for name, interval, values in pairs:
        expected = np.nanpercentile(values, [2.5, 97.5])
        print(f"{name}: {np.round(interval, 3)}, and by numpy {expected.round(3)}")
        # The two draw other samples, so each end is judged by where it falls among the other's values.
        shares = [np.mean(values[~np.isnan(values)] <= end) for end in interval]
        assert 0.005 < shares[0] < 0.05 and 0.95 < shares[1] < 0.995, f"{name}: {shares}"


def check_recommendations(scratch: Path, model: Path, start: float) -> float:
    """The mean gain on one half of the images of what is recommended on the other."""
    names = sorted(Path(image["file_name"]).name for image in json.loads(TRUTH.read_text())["images"])
    paths = {
        Path(row["file"]).name: row["file"] for row in evaluate(scratch, "--model", model, "--by-image")["by_image"]
    }
    gains = []
    for split in range(SPLITS):
        random.Random(split).shuffle(names)
        halves = [["--model", model, *(f"--only-image={paths[name]}" for name in names[at::2])] for at in (0, 1)]
        for tuning, other in (halves, halves[::-1]):
            nms = evaluate(scratch, *tuning, "--nms-iou", start, "--sweep")["sweep"]["recommended"]
            if nms is None:
                gains.append(0.0)
                continue
            flags = [f"--class-nms-iou={name}={threshold}" for name, threshold in nms["class_nms_iou"].items()]
            after = evaluate(scratch, *other, "--nms-iou", nms["nms_iou"], *flags)["map"]
            gains.append(after - evaluate(scratch, *other, "--nms-iou", start)["map"])
    print(f"{model.stem} from {start}: {np.count_nonzero(gains)} of {len(gains)} recommended, {np.mean(gains):+.4f}")
    return float(np.mean(gains))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        check_intervals(Path(name))
        for model in MODELS:
            assert check_recommendations(Path(name), model, 0.45) >= 0
        assert check_recommendations(Path(name), MODELS[0], 0.9) > 0.03, "a poor threshold must not be left alone"


if __name__ == "__main__":
    main()
