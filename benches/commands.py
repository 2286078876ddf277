#!/usr/bin/env python3
"""Time lookonce's commands on generated files of a usual size and of ten times that.

Each row has the seconds, the processor's seconds and the peak memory of a whole process, at both sizes. Then comes
how the last two grow: by well over 10 if a command grows faster than its job.
`train`, `propose` and `outline` have benchmarks of their own. The rows for video need ffmpeg.
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

Box = tuple[int, int, int, int]
Record = dict[str, Any]
Writer = Callable[[Path, int], None]

WIDTH, HEIGHT, CLASSES, OBJECTS, CANDIDATES = 640, 480, 20, 7, 5
rng = random.Random(0)


def ffmpeg(source: str, *rest: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, *rest], check=True)


def bitmap(width: int, height: int, pixels: bytes) -> bytes:
    return struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(pixels), 54, 40, width, height, 1, 24) + pixels


def link_photos(folder: Path, count: int) -> list[str]:
    """Returns their stems."""
    stems = [f"{number:06}" for number in range(1, count + 1)]
    folder.mkdir(exist_ok=True)
    first = folder / f"{stems[0]}.jpg"
    ffmpeg(f"color=size={WIDTH}x{HEIGHT}", "-frames:v", "1", first)
    for stem in stems[1:]:
        os.link(first, folder / f"{stem}.jpg")
    return stems


def random_box(width: int = WIDTH, height: int = HEIGHT, longest: int = 150) -> Box:
    return rng.randrange(10, width - longest - 10), rng.randrange(10, height - longest - 10), *random_size(longest)


def random_size(longest: int) -> tuple[int, int]:
    return rng.randrange(20, longest), rng.randrange(20, longest)


def outline(box: Box, corners: int) -> list[float]:
    """A polygon that touches each side of the box. Four corners make a turned rectangle if the box is square."""
    x, y, width, height = box
    angles = (math.tau * corner / corners for corner in range(corners))
    points = ((x + width * (1 + math.cos(angle)) / 2, y + height * (1 + math.sin(angle)) / 2) for angle in angles)
    return [round(number, 1) for point in points for number in point]


def shape(kind: str, box: Box, size: tuple[int, int]) -> Record:
    x, y, width, height = box
    if kind == "masks":
        runs, end = [], 0
        for column in range(width):
            rows = max(1, round(height * math.sqrt(1 - (2 * (column + 0.5) / width - 1) ** 2)))
            start = (x + column) * size[1] + y + (height - rows) // 2
            runs += [start - end, rows]
            end = start + rows
        return {"bbox": box, "segmentation": {"size": size[::-1], "counts": [*runs, size[0] * size[1] - end]}}
    if kind == "oriented":
        return {"bbox": (x, y, width, width), "segmentation": [outline((x, y, width, width), 4)]}
    return {"bbox": box, "segmentation": [outline(box, 24)]} if kind == "polygons" else {"bbox": box}


def write_coco(folder: Path, images: list[list[Box]], kind: str, size: tuple[int, int], classes: int) -> None:
    """The labels, and two files of predictions that have several boxes for each."""
    labels: list[Record] = []
    results: list[Record] = []
    for image, boxes in enumerate(images, 1):
        for x, y, width, height in boxes:
            ids = {"image_id": image, "category_id": rng.randint(1, classes)}
            labels.append({"id": len(labels) + 1, **ids, **shape(kind, (x, y, width, height), size)})
            for _ in range(CANDIDATES):
                moved = (x + rng.randint(-9, 9), y + rng.randint(-9, 9), width, height)
                results.append({**ids, "score": round(rng.random() ** 2, 5), **shape(kind, moved, size)})
    files = [
        {"id": n, "file_name": f"{n:06}.jpg", "width": size[0], "height": size[1]} for n in range(1, len(images) + 1)
    ]
    names = [{"id": number, "name": f"class{number}"} for number in range(1, classes + 1)]
    (folder / "data/labels.json").write_text(json.dumps({"images": files, "annotations": labels, "categories": names}))
    (folder / "found.json").write_text(json.dumps(results))
    (folder / "other.json").write_text(json.dumps(results[::2]))


def photos(kind: str, folder: Path, count: int) -> None:
    stems = link_photos(folder / "data", count)
    write_coco(folder, [[random_box() for _ in range(OBJECTS)] for _ in stems], kind, (WIDTH, HEIGHT), CLASSES)


def many_classes(folder: Path, count: int) -> None:
    stems = link_photos(folder / "data", count)
    write_coco(folder, [[random_box() for _ in range(OBJECTS)] for _ in stems], "boxes", (WIDTH, HEIGHT), count)


def crowd(kind: str, folder: Path, count: int) -> None:
    side = 60 * math.isqrt(count)
    (folder / "data").mkdir()
    ffmpeg(f"color=size={side}x{side}", "-frames:v", "1", folder / "data/000001.jpg")
    write_coco(folder, [[random_box(side, side, 40) for _ in range(count)]], kind, (side, side), 1)


def files_of_rows(row: Callable[[Box], str], folder: Path, count: int) -> None:
    for stem in link_photos(folder / "data", count):
        (folder / f"data/{stem}.txt").write_text("".join(row(random_box()) + "\n" for _ in range(OBJECTS)))


def one_file(name: str, head: str, entry: Callable[[str, list[Box]], str], folder: Path, count: int) -> None:
    entries = (entry(stem, [random_box() for _ in range(OBJECTS)]) for stem in link_photos(folder / "data", count))
    (folder / "data" / name).write_text(head + "".join(entries))


def kitti(box: Box) -> str:
    return f"Car 0 0 -1 {box[0]} {box[1]} {box[0] + box[2]} {box[1] + box[3]} 1 1 1 1 1 1 1"


def visdrone(box: Box) -> str:
    return "{},{},{},{},1,4,0,0".format(*box)


def dota(box: Box) -> str:
    return " ".join(map(str, outline((*box[:3], box[2]), 4))) + " ship 0"


def yolo(box: Box) -> str:
    fractions = (f"{number / (WIDTH, HEIGHT)[at % 2]:.4f}" for at, number in enumerate(outline(box, 24)))
    return f"{rng.randrange(CLASSES)} " + " ".join(fractions)


def segments(folder: Path, count: int) -> None:
    files_of_rows(yolo, folder, count)
    (folder / "data/classes.txt").write_text("".join(f"class{number}\n" for number in range(CLASSES)))


def wider_face(stem: str, boxes: list[Box]) -> str:
    return f"{stem}.jpg\n{len(boxes)}\n" + "".join("{} {} {} {} 0 0 0 0 0 0\n".format(*box) for box in boxes)


def open_images(stem: str, boxes: list[Box]) -> str:
    sides = ((x / WIDTH, (x + width) / WIDTH, y / HEIGHT, (y + height) / HEIGHT) for x, y, width, height in boxes)
    return "".join("{},/m/1,{:.4f},{:.4f},{:.4f},{:.4f}\n".format(stem, *own) for own in sides)


def makesense(stem: str, boxes: list[Box]) -> str:
    return "".join("cat,{},{},{},{},{}.jpg,{},{}\n".format(*box, stem, WIDTH, HEIGHT) for box in boxes)


def via(folder: Path, count: int) -> None:
    def region() -> Record:
        points = outline(random_box(), 8)
        polygon = {"name": "polygon", "all_points_x": points[::2], "all_points_y": points[1::2]}
        return {"shape_attributes": polygon, "region_attributes": {"class": "cat"}}

    stems = link_photos(folder / "data", count)
    files = {stem: {"filename": f"{stem}.jpg", "regions": [region() for _ in range(OBJECTS)]} for stem in stems}
    (folder / "data/via.json").write_text(json.dumps(files))


def mot(folder: Path, count: int) -> None:
    (folder / "data/gt").mkdir(parents=True)
    link_photos(folder / "data/img1", count)
    tracks = ((frame, frame // 50 * OBJECTS + slot + 1) for frame in range(1, count + 1) for slot in range(OBJECTS))
    rows = ("{},{},{},{},{},{},1,1,1\n".format(*track, *random_box()) for track in tracks)
    (folder / "data/gt/gt.txt").write_text("".join(rows))
    (folder / "data/seqinfo.ini").write_text(f"[Sequence]\nimDir=img1\nseqLength={count}\n")


def zipped(folder: Path, count: int) -> None:
    files_of_rows(kitti, folder, count)
    shutil.make_archive(str(folder / "packed"), "zip", folder / "data")


def pictures(are_copies: bool, folder: Path, count: int) -> None:
    """Small, so that comparing them is what takes the time."""
    (folder / "data").mkdir()
    first = rng.randbytes(32 * 24 * 3)
    for number in range(count):
        pixels = first[:-4] + rng.randbytes(4) if are_copies else rng.randbytes(len(first))
        (folder / f"data/{number}.bmp").write_bytes(bitmap(32, 24, pixels))


def large_photo(folder: Path, megapixels: int) -> None:
    (folder / "data").mkdir()
    side = math.isqrt(megapixels * 1_000_000) // 2 * 2
    ffmpeg(f"testsrc2=size={side}x{side}", "-frames:v", "1", folder / "data/photo.jpg")


def video(folder: Path, frames: int) -> None:
    ffmpeg("testsrc2=size=320x240", "-frames:v", str(frames), "-c:v", "mpeg4", folder / "clip.mp4")


def clip(folder: Path, frames: int, objects: int, every: int) -> None:
    """A still of noise, with the same boxes in every so many frames."""
    (folder / "data").mkdir()
    first = folder / "data/frame_0.bmp"
    first.write_bytes(bitmap(WIDTH, HEIGHT, rng.randbytes(WIDTH * HEIGHT * 3)))
    rows = "".join(kitti(random_box(longest=60)) + "\n" for _ in range(objects))
    for frame in range(frames + 1):
        if frame:
            os.link(first, folder / f"data/frame_{frame}.bmp")
        if frame % every == 0:
            (folder / f"data/frame_{frame}.txt").write_text(rows)


SCORE = "eval data --predictions found.json"
CHECK = ["check data"]
OPEN_IMAGES = "ImageID,LabelName,XMin,XMax,YMin,YMax\n"
CROWDED = f"{SCORE} --cap 100000 --max-detections 100000"
CONVERSIONS = [f"convert data --out out --to {to}" for to in ("yolo", "labelme", "cvat", "coco --shapes oriented")]

# What is counted, the usual count, what writes so many into a folder, and the commands to run there in turn.
JOBS: list[tuple[str, int, Writer, list[str]]] = [
    (
        "photos with boxes",
        1000,
        partial(photos, "boxes"),
        [
            f"{SCORE} --intervals",
            f"{SCORE} --protocol coco --intervals --compare other.json",
            f"{SCORE} --nms greedy --errors --slices --by-image --target-precision 0.9",
            f"{SCORE} --sweep",
            f"{SCORE} --sweep --nms soft-gaussian",
            f"{SCORE} --report out",
            "convert data --out out --to coco --class class1 --name 1",
            "classes data --rename class1=first",
            "classes data --merge class2=class3",
            "classes data --delete class4",
        ],
    ),
    ("classes and photos", 500, many_classes, [f"{SCORE} --sweep --intervals --errors --slices --report out"]),
    (
        "photos with polygons",
        300,
        partial(photos, "polygons"),
        [*CHECK, *CONVERSIONS, f"{SCORE} --protocol coco-masks"],
    ),
    (
        "photos with masks",
        100,
        partial(photos, "masks"),
        [*CHECK, *CONVERSIONS, f"{SCORE} --protocol coco-masks --errors"],
    ),
    ("photos with oriented boxes", 300, partial(photos, "oriented"), [f"{SCORE} --protocol obb --errors"]),
    ("boxes in a photo", 1000, partial(crowd, "boxes"), [*CHECK, f"{CROWDED} --sweep --errors --slices --report out"]),
    (
        "polygons in a photo",
        300,
        partial(crowd, "polygons"),
        [*CONVERSIONS, f"{CROWDED} --protocol coco-masks --errors"],
    ),
    ("oriented boxes in a photo", 300, partial(crowd, "oriented"), [f"{CROWDED} --protocol obb --errors"]),
    ("YOLO photos with polygons", 1000, segments, [*CHECK, "classes data --merge class2=class3"]),
    ("KITTI photos", 1000, partial(files_of_rows, kitti), CHECK),
    ("VisDrone photos", 1000, partial(files_of_rows, visdrone), CHECK),
    ("DOTA photos", 1000, partial(files_of_rows, dota), CHECK),
    ("WIDER FACE photos", 1000, partial(one_file, "faces.txt", "", wider_face), CHECK),
    ("Open Images photos", 1000, partial(one_file, "boxes.csv", OPEN_IMAGES, open_images), CHECK),
    ("makesense.ai photos", 1000, partial(one_file, "boxes.csv", "", makesense), CHECK),
    ("VIA photos", 1000, via, CHECK),
    ("MOT frames", 1000, mot, [*CHECK, "convert data --out out --to mot"]),
    ("photos in a zip file", 300, zipped, ["check packed.zip"]),
    ("different pictures", 2000, partial(pictures, False), ["check data --near-duplicates"]),
    ("copies of a picture", 200, partial(pictures, True), ["check data --near-duplicates"]),
    ("megapixels", 3, large_photo, ["detect data --model builtin --tiles 512 --out out"]),
    ("frames of a video", 100, video, ["frames clip.mp4 --out out", "frames clip.mp4 --out out --every 1"]),
    ("frames to track", 20, lambda folder, count: clip(folder, count, 2, 20), ["track data --out out"]),
    ("frames between two labelled", 20, lambda folder, count: clip(folder, count, 2, count), ["track data --out out"]),
    ("objects to track", 10, lambda folder, count: clip(folder, 5, count, 5), ["track data --out out"]),
]


def run(lookonce: Path, command: str, folder: Path) -> tuple[float, float, float]:
    """The seconds, the processor's seconds and the peak MiB."""
    subprocess.run(["rm", "-rf", folder / "out", folder / "packed"], check=True)
    with tempfile.TemporaryFile() as said:
        start = time.perf_counter()
        arguments = [str(lookonce), *command.split()]
        with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=said) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            sys.exit(f"{command}: {said.read().decode()}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def prepared(folder: Path, write: Writer, count: int) -> Path:
    """Written by another process: a child's peak memory starts from its parent's."""
    if not folder.exists():
        folder.mkdir(parents=True)
        writer = multiprocessing.get_context("fork").Process(target=write, args=(folder, count))
        writer.start()
        writer.join()
        if writer.exitcode:
            sys.exit(f"{folder} could not be written")
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression that the rows to run must match")
    parser.add_argument("--lookonce", type=Path, default="target/release/lookonce")
    parser.add_argument("--keep", type=Path, help="write the files into this folder, or take them from it")
    parser.add_argument("--at-most", type=float, default=math.inf, help="fail if anything grows by more than this")
    args = parser.parse_args()
    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for what, usual, write, commands in JOBS:
            wanted = [command for command in commands if re.search(args.only, f"{what}: {command}")]
            if not wanted:
                continue
            counts = usual, 10 * usual
            # `classes` changes its files, so those are never kept.
            root = Path(scratch) if not args.keep or any(own.startswith("classes") for own in wanted) else args.keep
            folders = [prepared(root / f"{count} {what}", write, count) for count in counts]
            print(f"{counts[0]:,} and {counts[1]:,} {what}")
            for command in wanted:
                small, large = (run(args.lookonce.resolve(), command, folder) for folder in folders)
                growth = large[1] / small[1], large[2] / small[2]
                worst = max(worst, *growth)
                cells = ("{:6.2f} s {:6.2f} s {:5.0f} MiB".format(*own) for own in (small, large))
                print(*cells, "{:5.1f}x {:4.1f}x".format(*growth), command, sep=" | ", flush=True)
    return int(worst > args.at_most)


if __name__ == "__main__":
    sys.exit(main())
