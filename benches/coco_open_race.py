#!/usr/bin/env python3
"""Race `lookonce check` against Python's json.load on a COCO file of 120,000 images and 900,000 boxes, and on a tenth.

Each size is raced with plain boxes, and with a polygon of 24 vertices for each, about as many as COCO's own have.
lookonce is timed as a whole process that also checks every box; json.load alone, without Python's start-up.
"""

import argparse
import itertools
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
VERTICES = 24
LOAD = (
    "import json, sys, time; t = time.perf_counter(); d = json.load(open(sys.argv[1])); print(time.perf_counter() - t)"
)


def write_case(file: Path, images: int, has_polygons: bool) -> None:
    """Written item by item: a child's peak memory starts from its parent's."""
    rng = random.Random(images)
    boxes = images * 15 // 2
    angles = [math.tau * vertex / VERTICES for vertex in range(VERTICES)]
    ellipse = [((1 + math.cos(angle)) / 2, (1 + math.sin(angle)) / 2) for angle in angles]

    def annotation(index: int) -> dict[str, object]:
        box = [round(rng.uniform(1, 240), 2) for _ in range(4)]
        image, category, area = rng.randint(1, images), rng.randint(1, 80), round(box[2] * box[3], 2)
        record = {"id": index, "image_id": image, "category_id": category, "bbox": box, "area": area, "iscrowd": 0}
        if has_polygons:
            x, y, width, height = box
            record["segmentation"] = [[round(n, 2) for u, v in ellipse for n in (x + u * width, y + v * height)]]
        return record

    lists = {
        "images": ({"id": i, "file_name": f"{i:012}.jpg", "width": 640, "height": 480} for i in range(1, images + 1)),
        "annotations": map(annotation, range(1, boxes + 1)),
        "categories": ({"id": i, "name": f"class{i}"} for i in range(1, 81)),
    }
    with file.open("w") as out:
        out.write('{"info": {}')
        for key, items in lists.items():
            out.write(f', "{key}": [')
            out.writelines((", " if index else "") + json.dumps(item) for index, item in enumerate(items))
            out.write("]")
        out.write("}")


def run(*command: str) -> tuple[str, float, float]:
    """The output, the seconds and the peak megabytes of a process."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return output, time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lookonce", default="target/release/lookonce")
    parser.add_argument("--at-least", type=float, default=0)
    parser.add_argument("--keep", type=Path, help="write the files into this folder, or take them from it")
    args = parser.parse_args()
    ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        for images, kind in itertools.product((12_000, 120_000), ("boxes", "polygons")):
            file = (args.keep or Path(scratch)) / f"{images}-{kind}.json"
            if not file.exists():
                write_case(file, images, kind == "polygons")
            ours, theirs = [], []
            for _ in range(ROUNDS):
                seconds, _, their_memory = run(sys.executable, "-c", LOAD, str(file))
                theirs.append(float(seconds))
                report, our_seconds, our_memory = run(args.lookonce, "check", str(file), "--json")
                ours.append(our_seconds)
                assert json.loads(report)["boxes"] == images * 15 // 2
            ratio = ratios[kind] = statistics.median(theirs) / statistics.median(ours)
            print(
                f"{images} images, {kind}: {ratio:.1f}x; "
                f"lookonce {statistics.median(ours):.2f} s, {our_memory:.0f} MB; "
                f"json.load {statistics.median(theirs):.2f} s, {their_memory:.0f} MB"
            )
    return int(min(ratios.values()) < args.at_least)


if __name__ == "__main__":
    sys.exit(main())
