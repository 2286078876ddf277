#!/usr/bin/env python
"""`check --near-duplicates` finds resized, recompressed and brightened copies of real photos, and takes no two
different photos for copies. With a number as its argument, it times that many generated images instead."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance


def pairs_in(folder: Path) -> set[frozenset[str]]:
    command = [os.environ["LOOKONCE"], "check", str(folder), "--near-duplicates", "--json"]
    problems = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["problems"]
    return {frozenset([problem["file"], problem["twin"]]) for problem in problems if "twin" in problem}


def difference(first: Path, second: Path) -> float:
    """What nine in ten pixels differ by at most, at 64×64. A dataset has copies of its own, some with captions."""
    a, b = (np.asarray(Image.open(path).convert("L").resize((64, 64)), np.float32) for path in (first, second))
    return float(np.percentile(abs(a - b), 90))


def check_dataset(name: str, folder: Path) -> None:
    photos = sorted((Path(os.environ["SHARED"]) / "data" / name).rglob("*.jpg"))
    folder.mkdir()
    for photo in photos:
        shutil.copyfile(photo, folder / photo.name)
        smaller = Image.open(photo).convert("RGB")
        smaller = smaller.resize((smaller.width * 2 // 3, smaller.height * 2 // 3))
        smaller.save(folder / f"smaller+{photo.name}", quality=50)
        ImageEnhance.Brightness(smaller).enhance(1.25).save(folder / f"brighter+{photo.name}", quality=75)
    pairs = pairs_in(folder)
    for kind in ("smaller", "brighter"):
        found = sum(frozenset([photo.name, f"{kind}+{photo.name}"]) in pairs for photo in photos)
        print(f"{name}: {found} of {len(photos)} {kind} copies found")
        assert found >= 0.95 * len(photos)
    originals = {frozenset(file.split("+")[-1] for file in pair) for pair in pairs}
    own = [sorted(pair) for pair in originals if len(pair) == 2]
    mistakes = [pair for pair in own if difference(folder / pair[0], folder / pair[1]) > 8]
    print(f"{name}: {len(own)} pairs of its own photos are copies")
    assert not mistakes, mistakes
    strangers = [
        pair for pair in zip(photos, photos[1:], strict=False) if sorted(file.name for file in pair) not in own
    ]
    assert min(difference(*pair) for pair in strangers) > 8


def time_generated(count: int, folder: Path) -> None:
    random = np.random.default_rng(0)
    for number in range(count):
        coarse = Image.fromarray(random.integers(0, 256, (12, 16), np.uint8))
        coarse.resize((96, 72)).save(folder / f"{number}.jpg")
        if number % 100 == 0:
            coarse.resize((64, 48)).save(folder / f"{number}-copy.jpg", quality=50)
    start, pairs = time.perf_counter(), pairs_in(folder)
    seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{count} images, {len(pairs)} pairs: {seconds:.2f} s, {used.ru_utime:.2f} s of CPU, {used.ru_maxrss >> 10} MiB"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:]:
            return time_generated(int(sys.argv[1]), Path(scratch))
        for name in ("raccoon", "bccd", "coco128"):
            check_dataset(name, Path(scratch) / name)


if __name__ == "__main__":
    main()
