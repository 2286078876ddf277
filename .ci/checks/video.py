#!/usr/bin/env python3
"""`frames` gives each frame once, as a player shows it, and `track` finds the objects of real clips."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[2] / "benches"))
from tracking_race import label_clip, share_found, tracked_boxes

LOOKONCE = os.environ["LOOKONCE"]
CLIPS = Path(os.environ["SHARED"]) / "data" / "video"
# Bicycle is short of the 0.9 that is aimed at; docs/performance.md says why.
LEAST_SHARES = {"bicycle": 0.86, "bolt": 0.95, "cup": 0.98}
ORANGE = (230, 120, 20)
# Orange in its top left quarter.
CARD = "color=0x004080:s=160x96:r=10:d=2,format=rgb24,drawbox=0:0:80:48:0xE67814:fill"


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def run_frames(video: Path, out: Path, *options: str) -> subprocess.CompletedProcess[str]:
    command = [LOOKONCE, "frames", "--out", str(out), *options, "--", video.name]
    return subprocess.run(command, cwd=video.parent, capture_output=True, text=True, check=False)


def frames(video: Path, *options: str) -> list[Path]:
    out = Path(tempfile.mkdtemp(dir=video.parent))
    done = run_frames(video, out, *options)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return sorted(out.iterdir())


def is_orange(frame: Path, x: int, y: int) -> bool:
    return bool(np.abs(np.asarray(Image.open(frame))[y, x].astype(int) - ORANGE).max() <= 5)


def check_pictures(scratch: Path) -> None:
    card, other = scratch / "-a: 100%d é.mp4", scratch / "other.mp4"
    bt709 = ["-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709", "-pix_fmt", "yuv420p"]
    ffmpeg("-f", "lavfi", "-i", CARD, *bt709, card)
    every = frames(card, "--every", "7")
    assert [frame.name for frame in every] == [f"{card.stem}_frame_{number:06}.jpg" for number in (0, 7, 14)], every
    assert is_orange(every[0], 20, 20), "colours follow the video's matrix"
    assert len(frames(card)) == 1, "a still picture differs only once"

    ffmpeg("-i", card, "-c", "copy", "-metadata:s:v", "rotate=90", other)
    turned = frames(other)[0]
    assert Image.open(turned).size == (96, 160) and is_orange(turned, 20, 140), "rotation"
    ffmpeg("-i", card, "-vf", "setsar=2", other)
    assert Image.open(frames(other)[0]).size == (320, 96), "wide pixels"


def check_uneven_rate(scratch: Path) -> None:
    video = scratch / "uneven.mkv"
    ffmpeg("-f", "lavfi", "-i", "testsrc=r=10:d=3", "-vf", "select='lt(n,5)+not(mod(n,10))'", "-vsync", "vfr", video)
    times = [Image.open(frame).info["comment"].decode() for frame in frames(video, "--every", "1")]
    assert times == [f"seconds={time:.3f};" for time in (0, 0.1, 0.2, 0.3, 0.4, 1, 2)], times


def check_bad_files(scratch: Path) -> None:
    video, out = scratch / "bad.mkv", scratch / "bad"
    video.write_text("no video")
    done = run_frames(video, out)
    assert done.returncode == 1 and "bad.mkv: ffmpeg cannot read it" in done.stderr and not out.exists(), done.stderr
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", video)
    assert "there is no video in it" in run_frames(video, out).stderr

    ffmpeg("-f", "lavfi", "-i", "testsrc=r=10:d=3", "-c:v", "mjpeg", video)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    done = run_frames(video, out, "--every", "2")
    assert done.returncode == 0 and "may be missing" in done.stderr, done.stderr
    some = len(list(out.iterdir()))
    assert run_frames(video, out, "--every", "1").returncode == 0, "the same video adds its other frames"
    before = {frame: frame.read_bytes() for frame in out.iterdir()}
    assert len(before) > some
    ffmpeg("-f", "lavfi", "-i", CARD, video)
    assert "another picture has this name" in run_frames(video, out, "--every", "1").stderr
    assert before == {frame: frame.read_bytes() for frame in out.iterdir()}


def check_tracking(scratch: Path) -> None:
    for name, least in LEAST_SHARES.items():
        truth = label_clip(LOOKONCE, CLIPS / f"{name}.mp4", scratch / name)
        subprocess.run([LOOKONCE, "track", scratch / name, "--out", scratch / "found.json"], check=True)
        share = share_found(tracked_boxes(json.loads((scratch / "found.json").read_text())), truth)
        print(f"{name}: {share:.1%} of the frames between labels are at IoU 0.7 or more")
        assert share >= least


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for check in (check_pictures, check_uneven_rate, check_bad_files, check_tracking):
            check(Path(scratch))


if __name__ == "__main__":
    main()
