#!/usr/bin/env python3
"""Race `lookonce track` against OpenCV's CSRT on clips of which every 50th frame is labelled.

CLIPS holds NAME.mp4 and NAME.txt, with a row of `left,top,width,height` for each frame. CSRT is in
opencv-contrib-python-headless, which clashes with opencv-python, so give it an environment of its own.

lookonce is timed as a whole process, which decodes the frames and also tracks past the last label. CSRT is timed on
decoded frames, and runs from both ends of each span; its boxes are blended by their distance from those ends.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

STEP = 50
LEAST_IOU = 0.7

Box = list[float]


def label_clip(lookonce: str, video: Path, folder: Path) -> list[Box]:
    """Writes all frames, with COCO labels for every 50th, and returns the true boxes up to the last of those."""
    import cv2

    subprocess.run([lookonce, "frames", video, "--out", folder, "--every", "1"], check=True, capture_output=True)
    truth = [[float(number) for number in row.split(",")] for row in video.with_suffix(".txt").read_text().split()]
    frames = sorted(folder.glob("*.jpg"))
    assert len(frames) == len(truth), f"{video}: {len(frames)} frames for {len(truth)} boxes"
    height, width = cv2.imread(str(frames[0])).shape[:2]
    keys = range(0, len(frames), STEP)
    labels = {
        "images": [{"id": at, "file_name": frames[at].name, "width": width, "height": height} for at in keys],
        "annotations": [{"id": at + 1, "image_id": at, "category_id": 1, "bbox": truth[at]} for at in keys],
        "categories": [{"id": 1, "name": "object"}],
    }
    (folder / "annotations.json").write_text(json.dumps(labels))
    return truth[: keys[-1] + 1]


def tracked_boxes(results: list[dict[str, Any]]) -> dict[int, Box]:
    """Each frame's best box."""
    ranked = sorted(results, key=lambda result: result["score"])
    return {int(Path(result["file_name"]).stem.rsplit("_", 1)[1]): result["bbox"] for result in ranked}


def iou(a: Box, b: Box) -> float:
    width, height = (max(0, min(a[k] + a[k + 2], b[k] + b[k + 2]) - max(a[k], b[k])) for k in (0, 1))
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height)


def share_found(boxes: dict[int, Box], truth: list[Box]) -> float:
    between = [at for at in range(len(truth)) if at % STEP]
    return sum(at in boxes and iou(boxes[at], truth[at]) >= LEAST_IOU for at in between) / len(between)


def run_csrt(folder: Path, truth: list[Box]) -> tuple[dict[int, Box], float]:
    import cv2

    frames = [cv2.imread(str(path)) for path in sorted(folder.glob("*.jpg"))]

    def follow(key: int, direction: int) -> dict[int, Box]:
        tracker, boxes = cv2.TrackerCSRT.create(), {key: truth[key]}
        tracker.init(frames[key], [round(number) for number in truth[key]])
        for at in range(key + direction, key + direction * STEP, direction):
            is_found, box = tracker.update(frames[at])
            boxes[at] = list(box) if is_found else boxes[at - direction]
        return boxes

    blended, start = {}, time.perf_counter()
    for key in range(0, len(truth) - 1, STEP):
        forward, backward = follow(key, 1), follow(key + STEP, -1)
        for at in range(key + 1, key + STEP):
            blended[at] = [a + (b - a) * (at - key) / STEP for a, b in zip(forward[at], backward[at], strict=True)]
    return blended, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--lookonce", default="target/release/lookonce")
    arguments = parser.parse_args()
    print("| Clip | lookonce | CSRT | lookonce, s | CSRT, s | Ratio |\n|---|---|---|---|---|---|")
    for video in sorted(arguments.clips.glob("*.mp4")):
        with tempfile.TemporaryDirectory() as scratch:
            folder, out = Path(scratch) / "frames", Path(scratch) / "found.json"
            truth = label_clip(arguments.lookonce, video, folder)
            start = time.perf_counter()
            subprocess.run([arguments.lookonce, "track", folder, "--out", out], check=True, capture_output=True)
            ours = time.perf_counter() - start
            found = share_found(tracked_boxes(json.loads(out.read_text())), truth)
            boxes, theirs = run_csrt(folder, truth)
        shares = f"{found:.1%} | {share_found(boxes, truth):.1%}"
        print(f"| {video.stem} | {shares} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
