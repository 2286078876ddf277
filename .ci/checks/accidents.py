#!/usr/bin/env python3
"""Every dataset-wide edit, in every writable format, meets a kill, a full disk and denied writes at each of its steps.

The edits run as an unprivileged user. Afterwards the readers below, which share nothing with lookonce, must find only
boxes that the dataset had before or after an edit, and must miss none that it had throughout.
"""

import itertools
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import yaml
from PIL import Image

NOBODY, PAGE, WIDTH, HEIGHT = 65534, 4096, 200, 100
CLASSES = ["cat", "dog", "elk", "fox"]
IMAGES = {"a": "train", "b": "train", "c": "val"}
RENAMES = "rename,renameat,renameat2,unlink,unlinkat"
COMMANDS = ["--rename cat=lynx", "--merge dog=fox", "--delete dog"]
# Steps that the window's saver takes; see `editor` in tests/formats/accidents.rs.
ON_BOXES = ["shift, undo", "shift, restore"]
ON_CLASSES = [
    "delete dog, undo",
    "merge cat elk, rename fox cat",
    "relabel cat newt, undo, relabel dog owl",
    "delete dog, relabel cat newt, restore",
    "landmarks fox",
    "delete dog, switch",
]

# An image's stem, a class, and the corners.
Box = tuple[str, str, tuple[int, ...]]
Boxes = set[Box]


def box(image: str, name: str | None, *corners: float | str | None) -> Box:
    return Path(image).stem.split(".")[0], name or "", tuple(round(float(corner or 0)) for corner in corners)


def files(root: Path, pattern: str) -> list[Path]:
    return [file for file in root.rglob(pattern) if ".lookonce" not in file.parts]


def read_coco(root: Path) -> Iterator[Box]:
    for file in files(root, "instances_*.json") + files(root, "annotations.json"):
        coco = json.loads(file.read_text())
        names = {category["id"]: category["name"] for category in coco["categories"]}
        images = {image["id"]: image["file_name"] for image in coco["images"]}
        for label in coco["annotations"]:
            x, y, width, height = label["bbox"]
            yield box(images[label["image_id"]], names[label["category_id"]], x, y, x + width, y + height)


def read_yolo(root: Path) -> Iterator[Box]:
    names: dict[int, str] = {}
    if (root / "data.yaml").exists():
        names = yaml.safe_load((root / "data.yaml").read_text())["names"]
    elif (root / "classes.txt").exists():
        names = dict(enumerate((root / "classes.txt").read_text().splitlines()))
    for file in files(root, "?.txt"):
        for row in file.read_text().splitlines():
            number, x, y, width, height = map(float, row.split()[:5])
            x1, y1 = (x - width / 2) * WIDTH, (y - height / 2) * HEIGHT
            yield box(file.name, names.get(int(number)), x1, y1, x1 + width * WIDTH, y1 + height * HEIGHT)


def read_voc(root: Path) -> Iterator[Box]:
    for file in files(root, "?.xml"):
        for label in ElementTree.parse(file).findall("object"):
            corners = (label.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax"))
            yield box(file.name, label.findtext("name"), *corners)


def read_labelme(root: Path) -> Iterator[Box]:
    for file in files(root, "?.json"):
        for shape in json.loads(file.read_text())["shapes"]:
            if shape["shape_type"] == "rectangle":
                yield box(file.name, shape["label"], *shape["points"][0], *shape["points"][1])


def read_cvat(root: Path) -> Iterator[Box]:
    for image in ElementTree.parse(root / "annotations.xml").findall("image"):
        for label in image.findall("box"):
            yield box(image.get("name", ""), label.get("label"), *map(label.get, ("xtl", "ytl", "xbr", "ybr")))


def read_flickrlogos32(root: Path) -> Iterator[Box]:
    for file in files(root, "*.bboxes.txt"):
        for row in file.read_text().splitlines()[1:]:
            x, y, width, height = map(int, row.split())
            yield box(file.name, file.parent.name, x, y, x + width, y + height)


READERS: dict[str, Callable[[Path], Iterator[Box]]] = {
    "coco": read_coco,
    "yolo": read_yolo,
    "voc": read_voc,
    "labelme": read_labelme,
    "cvat": read_cvat,
    "flickrlogos32": read_flickrlogos32,
}


def states(start: Boxes, script: str) -> list[Boxes]:
    """What the dataset should hold before the first step and after each."""
    history = [start]
    for step in script.replace("--", "").replace("=", " ").split(", "):
        now = history[-1]
        match step.split():
            case ["rename" | "merge" | "relabel", old, new]:
                now = {(image, new if name == old else name, corners) for image, name, corners in now}
            case ["delete", old]:
                now = {label for label in now if label[1] != old}
            case ["shift"]:
                now = {(image, name, (x1 + 3, y1, x2 + 3, y2)) for image, name, (x1, y1, x2, y2) in now}
            case ["undo"]:
                now = history[-2]
            case ["restore"]:
                now = start
        history.append(now)
    return history


def make_source(folder: Path) -> None:
    for index, (stem, split) in enumerate(IMAGES.items()):
        (folder / split).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (WIDTH, HEIGHT), (index, 0, 0)).save(folder / split / f"{stem}.jpg")
        shapes: list[dict[str, object]] = []
        for place, name in enumerate(CLASSES):
            x, y = 10 + 40 * place, 10 + 10 * index
            shape = {"label": name, "group_id": place, "shape_type": "rectangle", "points": [[x, y], [x + 30, y + 30]]}
            shapes.append(shape)
            for offset, point in enumerate(["nose", "tail"] if name == "fox" else []):
                shapes.append({**shape, "label": point, "shape_type": "point", "points": [[x + 5, y + 5 + offset]]})
        labels = {"shapes": shapes, "imagePath": f"{stem}.jpg", "imageWidth": WIDTH, "imageHeight": HEIGHT}
        (folder / split / f"{stem}.json").write_text(json.dumps(labels))


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", folder], check=True)


class Trial:
    """One script of edits on fresh copies of one dataset."""

    def __init__(self, home: Path, disk: Path, kind: str, script: str) -> None:
        self.home, self.disk, self.kind, self.script, self.data = home, disk, kind, script, disk / "data"
        self.states = states(set(READERS[kind](home / kind)), script)
        self.outcomes: Counter[str] = Counter()

    def reset(self) -> None:
        subprocess.run(["rm", "-rf", self.data, self.disk / "filler"], check=True)
        subprocess.run(["cp", "-a", self.home / self.kind, self.data], check=True)

    def run(self, *words: str | Path, inject: str = "") -> subprocess.CompletedProcess[str]:
        tracer = [
            "strace",
            "-f",
            "-qq",
            "-o",
            "/dev/null",
            "-e",
            f"trace={RENAMES}",
            "-e",
            f"inject={RENAMES}:{inject}",
        ]
        environment = {"PATH": os.environ["PATH"], "DATASET": str(self.data), "STEPS": self.script}
        command = [*(tracer if inject else []), *words]
        return subprocess.run(
            command, env=environment, user=NOBODY, group=NOBODY, extra_groups=[], capture_output=True, text=True
        )

    def edit(self, accident: str, inject: str = "") -> bool:
        """Returns whether the edits went through in spite of the accident."""
        lookonce, about = self.home / "lookonce", f"{self.kind}, {self.script}, {accident} {inject}"
        if self.script in COMMANDS:
            done = self.run(lookonce, "classes", self.data, *self.script.split(), inject=inject)
        else:
            done = self.run(self.home / "editor", "--exact", "formats::accidents::editor", "--ignored", inject=inject)
        self.verify(about)
        found = set(READERS[self.kind](self.data))
        assert done.returncode or found == self.states[-1], f"{about}: reports success with {found ^ self.states[-1]}"
        self.outcomes[accident] += bool(done.returncode)
        if done.returncode and accident == "killed":
            said = self.run(lookonce, "check", self.data).stdout
            assert found in self.states or "interrupted save" in said, f"{about}: check says {said}"
            assert self.run(lookonce, "recover", self.data, "--finish").returncode == 0, about
            self.verify(f"{about}, recovered")
            assert set(READERS[self.kind](self.data)) in self.states, f"{about}: recovered only in part"
        return not done.returncode

    def verify(self, about: str) -> None:
        found = list(READERS[self.kind](self.data))
        switched = (
            set(READERS["voc" if self.kind == "yolo" else "yolo"](self.data)) if "switch" in self.script else set()
        )
        wrong = (set(found) | switched) - set.union(*self.states)
        assert not wrong and len(found) == len(set(found)), f"{about}: wrong boxes {wrong}"
        if "shift" in self.script:
            assert len(found) == len(self.states[0]), f"{about}: lost boxes"
        else:
            places = [{(image, corners) for image, _, corners in state} for state in (*self.states, found)]
            assert set.intersection(*places[:-1]) <= places[-1], f"{about}: lost boxes"

    def until_it_succeeds(self, attempt: Callable[[int], bool]) -> None:
        for count in range(1, 200):
            self.reset()
            if attempt(count):
                return
        raise AssertionError(f"{self.kind}, {self.script}: never succeeds")

    def fill(self, free_pages: int) -> bool:
        room = os.statvfs(self.disk)
        (self.disk / "filler").write_bytes(bytes(room.f_bavail * room.f_frsize - (free_pages - 1) * PAGE))
        return self.edit("full disk")

    def all_accidents(self) -> None:
        self.until_it_succeeds(lambda step: self.edit("killed", f"signal=KILL:when={step}"))
        # A passing denial may do no harm, so a success does not show that the last step was reached.
        for step in range(1, self.outcomes["killed"] + 1):
            for when in (f"{step}..{step + 1}", f"{step}+"):
                self.reset()
                self.edit("denied part way", f"error=EACCES:when={when}")
        self.until_it_succeeds(self.fill)
        for closed in [path for path in (self.home / self.kind).rglob("*") if path.suffix != ".jpg"]:
            self.reset()
            (self.data / closed.relative_to(self.home / self.kind)).chmod(0o555)
            self.edit("read-only")
        assert all(self.outcomes.values()), f"{self.kind}, {self.script}: no harm from some of {self.outcomes}"


def try_script(home: Path, kind: str, script: str) -> Counter[str]:
    disk = Path(tempfile.mkdtemp(dir=home))
    with small_disk(disk):
        trial = Trial(home, disk, kind, script)
        trial.all_accidents()
    return trial.outcomes


def editor() -> str:
    command = ["cargo", "test", "--release", "--test", "main", "--no-run", "--message-format=json"]
    messages = map(json.loads, subprocess.check_output(command).splitlines())
    return next(str(m["executable"]) for m in messages if m.get("executable") and m["target"]["name"] == "main")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        home.chmod(0o755)
        shutil.copy(os.environ["LOOKONCE"], home / "lookonce")
        shutil.copy(os.environ.get("EDITOR_TEST") or editor(), home / "editor")
        make_source(home / "source")
        for kind in READERS:
            convert = [str(home / "lookonce"), "convert", str(home / "source"), "--to", kind, "--out", str(home / kind)]
            subprocess.run(convert, check=True, capture_output=True)
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home / kind], check=True)
        # FlickrLogos-32's classes are its folders, and YOLO keeps its landmarks in order: both refuse such edits.
        cases = [(kind, script) for kind, script in itertools.product(READERS, COMMANDS + ON_CLASSES + ON_BOXES)]
        cases = [(kind, script) for kind, script in cases if kind != "flickrlogos32" or script in ON_BOXES]
        cases.remove(("yolo", "landmarks fox"))
        with ProcessPoolExecutor() as pool:
            outcomes = sum(pool.map(try_script, itertools.repeat(home), *zip(*cases, strict=True)), Counter[str]())
    print(f"{len(cases)} edits left no wrong box after these accidents: {dict(outcomes)}")


if __name__ == "__main__":
    main()
