#!/usr/bin/env python
"""Works through all ten lessons in Chromium and on the desktop side by side, and compares what each shows.

The site is that of packaging/web.sh, from a plain file server. Given a folder, it leaves the page's pictures there.
"""

import functools
import gzip
import io
import json
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from lessons import HEIGHT, PATIENCE_SECONDS, WIDTH, window, xdotool
from PIL import Image, ImageGrab
from playwright.sync_api import Page, sync_playwright
from scipy import ndimage

SITE = Path("target/web")
MOST_BYTES = 8_000_000
Point = tuple[int, int]
Area = tuple[int, int, int, int]
# Between the top bar and the status line, which differ.
CONTENT = (0, 78, WIDTH, 690)
PLOTS, CANVAS = (290, 85, WIDTH, 690), (222, 78, 918, 690)
NOWHERE = (1100, 600)
RED = (200, 30, 30)
# Lesson and slide, from 1, whose figures go by the clock: the race, and the training.
RACE, TRAINING = (3, 4), (8, 6)
X_KEYS = {"ArrowRight": "Right", "Enter": "Return", "Control+a": "ctrl+a", "Control+k": "ctrl+k"}


def look_alike(first: Image.Image, second: Image.Image) -> bool:
    """Two OpenGLs may put an edge a pixel apart, which makes a straight line. Another digit makes a blot."""
    differs = np.abs(np.asarray(first, int) - np.asarray(second, int)).max(axis=2) > 60
    differs &= ~(ndimage.binary_opening(differs, np.ones((1, 12))) | ndimage.binary_opening(differs, np.ones((12, 1))))
    blots, _ = ndimage.label(differs, structure=np.ones((3, 3)))
    return not any(min(differs[blot].shape) > 1 and differs[blot].sum() > 3 for blot in ndimage.find_objects(blots))


@dataclass
class Both:
    """The page and the desktop's window, which get the same input."""

    page: Page

    def key(self, name: str) -> None:
        self.page.keyboard.press(name)
        xdotool("key", X_KEYS.get(name, name))
        self.breathe()

    def write(self, text: str) -> None:
        self.page.keyboard.type(text)
        xdotool("type", text)
        self.breathe()

    def point(self, at: Point) -> None:
        self.page.mouse.move(*at)
        xdotool("mousemove", *at)
        self.breathe()

    def drag(self, start: Point, *path: Point) -> None:
        self.point(start)
        self.page.mouse.down()
        xdotool("mousedown", 1)
        for at in path:
            self.breathe()
            self.point(at)
        self.page.mouse.up()
        xdotool("mouseup", 1)
        self.breathe()

    def click(self, at: Point) -> None:
        self.drag(at)

    def set(self, row: int, value: float) -> None:
        """Types the value of the slider at that height."""
        self.click((1244, row))
        self.key("Control+a")
        self.write(str(value))
        self.key("Enter")

    def scroll_to_end(self, at: Point) -> None:
        self.point(at)
        self.page.mouse.wheel(0, 2000)
        xdotool("click", "--repeat", 20, "--delay", 20, 5, "sleep", 1)

    def breathe(self) -> None:
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def picture(self) -> Image.Image:
        return Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")

    def agree(self, name: str, area: Area) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            page, desktop = self.picture(), ImageGrab.grab((0, 0, WIDTH, HEIGHT)).convert("RGB")
            is_same = look_alike(page.crop(area), desktop.crop(area))
            if is_same or time.monotonic() > deadline:
                break
            time.sleep(0.2)
        for folder in sys.argv[1:]:
            page.save(Path(folder) / f"{name}.png")
            desktop.save(Path(folder) / f"{name} on the desktop.png")
        assert is_same, f"{name} is not as on the desktop"


def do_task(both: Both, lesson: int) -> None:
    match lesson:
        case 1:
            both.drag((84, 356), (100, 375), (121, 395))
            both.drag((437, 521), (455, 521), (476, 521))
        case 2:
            both.set(293, 44)
        case 3:
            both.set(293, 28)
            both.point((872, 450))
        case 4:
            both.drag((321, 398), (250, 398), (180, 398))
        case 5:
            both.drag((557, 274), (570, 300), (590, 332))
        case 6:
            both.set(291, 0.1)
            both.set(291, 0.9)
        case 7:
            both.set(293, 2)
        case 8:
            both.click((675, 480))
        case 9:
            for hundredths in range(37, 45):
                both.set(293, hundredths / 100)
        case 10:
            both.scroll_to_end((200, 400))
            both.click((200, 461))


ANSWERS = [(1084, 362), (1148, 441), (1082, 385), (1185, 385), (1024, 360)]
ANSWERS += [(1035, 411), (1174, 413), (977, 437), (1065, 412), (1079, 412)]
SLIDES = [6, 5, 5, 5, 4, 5, 5, 10, 6, 6]


def wait_for(what: str, is_there: Callable[[], object], page: Page) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_there():
        assert time.monotonic() < deadline, f"{what} never came"
        page.wait_for_timeout(200)


def place(page: Page) -> tuple[int, int]:
    settings = json.loads(page.evaluate("localStorage['lookonce/settings.json']"))
    lesson, slide = settings["learn"]["place"]
    return lesson + 1, slide + 1


def watch_training(both: Both) -> None:
    """The page goes on drawing while its worker trains, and shows the loss as it falls."""
    page = both.page
    wait_for("the worker", lambda: page.workers, page)
    longest = page.evaluate("""() => new Promise(done => {
        let start = performance.now(), last = start, longest = 0;
        const frame = () => {
            longest = Math.max(longest, performance.now() - last);
            (last = performance.now()) - start > 20000 ? done(longest) : requestAnimationFrame(frame);
        };
        frame();
    })""")
    before = both.picture().crop(CONTENT)
    wait_for("news of the training", lambda: both.picture().crop(CONTENT) != before, page)
    assert page.workers, "the training had ended"
    print(f"browser: while it trains, the longest wait for a frame is {longest:.0f} ms")


def give_lessons(both: Both) -> int:
    steps, place_before = 0, (0, 0)
    both.point(NOWHERE)
    for lesson, slides in enumerate(SLIDES, 1):
        while (here := place(both.page)) != (lesson, slides):
            if here == TRAINING and place_before == TRAINING:
                watch_training(both)
            elif here not in (RACE, TRAINING):
                both.agree(f"lesson {lesson} step {steps}", CONTENT)
            steps, place_before = steps + 1, here
            assert steps < 500, f"the lessons never get past {here}"
            both.key("ArrowRight")
        both.agree(f"lesson {lesson} exercises", CONTENT)
        assert both.page.url.endswith(f"?lesson={lesson}")
        do_task(both, lesson)
        both.click(ANSWERS[lesson - 1])
        both.point(NOWHERE)
        both.agree(f"lesson {lesson} solved", CONTENT)
        both.key("ArrowRight")
    return steps


def hand_in(page: Page) -> None:
    """After a reload, which the progress must outlast."""
    page.reload()
    page.wait_for_selector("main", state="hidden")
    page.mouse.click(1145, 58)
    page.wait_for_timeout(1000)
    with page.expect_download() as download:
        page.mouse.click(730, 530)
    text = download.value.path().read_text()
    assert "20 of 20" in text, f"not all is solved: {text[text.find('<div>') :]}"


def try_photo(both: Both, photo: Path) -> None:
    def is_shown() -> bool:
        return bool(np.abs(np.median(np.asarray(both.picture().crop(CANVAS)), axis=(0, 1)) - RED).max() < 10)

    Image.new("RGB", (4000, 3000), RED).save(photo)
    with both.page.expect_file_chooser() as chooser:
        both.page.mouse.click(1170, 20)
    chooser.value.set_files(photo)
    wait_for("the photo", is_shown, both.page)


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def file_server() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=str(SITE))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def main() -> None:
    size = sum(len(gzip.compress(file.read_bytes())) for file in SITE.rglob("*") if file.is_file())
    assert 0 < size < MOST_BYTES, f"the site has {size} bytes"
    with tempfile.TemporaryDirectory() as folder, file_server() as address, sync_playwright() as playwright:
        home = Path(folder)
        (home / "slides").mkdir()
        chromium = playwright.chromium.launch(executable_path="/usr/bin/chromium", args=["--enable-unsafe-swiftshader"])
        page = chromium.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        requests: list[tuple[str, str]] = []
        errors: list[str] = []
        page.context.on("request", lambda request: requests.append((request.method, request.url)))
        page.on("pageerror", lambda error: errors.append(error.message))
        # Playwright starts to watch for choosers some time after the first listener, and would miss a quick one.
        page.on("filechooser", lambda _: None)
        page.goto(f"{address}?lesson=1")
        page.wait_for_selector("main", state="hidden")
        both = Both(page)
        with window(home, light=False):
            wait_for("the settings", lambda: page.evaluate("localStorage.length"), page)
            steps = give_lessons(both)
            hand_in(page)
            for tab, area in (("Evaluate", PLOTS), ("Inspect", CANVAS)):
                both.key("Control+k")
                both.write(f"{tab} tab")
                both.key("Enter")
                both.point((700, 710))
                both.agree(tab, area)
        requests_before = len(requests)
        try_photo(both, home / "mine.png")
        assert len(requests) == requests_before, f"the photo caused {requests[requests_before:]}"
        strange = [(method, url) for method, url in requests if method != "GET" or address not in url]
        assert not strange and not errors, (strange, errors)
    print(f"browser: {size / 1e6:.1f} MB; {steps} steps, 20 exercises, Inspect and Evaluate are as on the desktop")


if __name__ == "__main__":
    main()
