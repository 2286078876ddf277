#!/usr/bin/env python
"""`lookonce detect` gives the shared models' reference candidates and AP, and its NMS agrees with OpenCV's."""

import functools
import http.server
import json
import os
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any

import cv2

SHARED = Path(os.environ["SHARED"]).resolve()
FASTEST = SHARED / "models/yolo-fastest/yolo-fastest-1.1.cfg"
YOLOX = SHARED / "models/yolox-nano/yolox_nano.onnx"
COCO128 = SHARED / "data/coco128/annotations/instances_train2017.json"
Json = dict[str, Any]


def lookonce(scratch: Path, *arguments: object, **variables: str) -> "subprocess.CompletedProcess[str]":
    environment = {**os.environ, "XDG_CACHE_HOME": str(scratch / "cache"), **variables}
    command = [os.environ["LOOKONCE"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def detect(scratch: Path, dataset: Path, model: object, *options: object, **variables: str) -> list[Json]:
    result = lookonce(
        scratch, "detect", dataset, "--model", model, "--out", scratch / "out.json", *options, **variables
    )
    assert result.returncode == 0, result.stderr
    detections: list[Json] = json.loads((scratch / "out.json").read_text())
    return detections


def probe_folder(scratch: Path, model: Path) -> Path:
    folder = scratch / model.stem
    folder.mkdir(exist_ok=True)
    shutil.copy(model.with_name("probe.png"), folder)
    return folder


def check_probe(candidates: list[Json], model: Path) -> None:
    expected = json.loads(model.with_name("expected.json").read_text())["probe"]["candidates"]
    assert len(candidates) == len(expected), f"{model.name}: {len(candidates)} candidates, not {len(expected)}"
    for wanted in expected:
        same_score = [own["bbox"] for own in candidates if abs(own["score"] - wanted["score"]) < 1e-3]
        assert any(max(abs(a - b) for a, b in zip(box, wanted["xywh"], strict=True)) < 0.1 for box in same_score), (
            wanted
        )


def check_coco128(scratch: Path, model: Path) -> None:
    expected = json.loads(model.with_name("expected.json").read_text())["coco128"]["AP50"]
    detect(scratch, COCO128, model, "--confidence", 0.005)
    scored = lookonce(scratch, "eval", COCO128, "--predictions", scratch / "out.json", "--protocol", "coco", "--json")
    ap50 = json.loads(scored.stdout)["summary"]["AP50"]
    assert abs(ap50 - expected) < 0.01, f"{model.name}: AP50 {ap50}, not {expected}"
    print(f"{model.name}: AP50 {ap50:.4f} on coco128, against {expected}")


def check_nms(scratch: Path) -> None:
    folder, floor = probe_folder(scratch, FASTEST), 0.002
    run = functools.partial(detect, scratch, folder, FASTEST, "--confidence", floor, "--max-detections", 30000)
    raw = run("--nms", "off")
    boxes, scores, classes = ([candidate[key] for candidate in raw] for key in ("bbox", "score", "category_id"))
    assert len(raw) > 500
    for iou in (0.1, 0.45, 0.8):
        per_class = cv2.dnn.NMSBoxesBatched(boxes, scores, classes, 0, iou)
        assert run("--nms-iou", iou) == [raw[kept] for kept in sorted(per_class)], f"per class at {iou}"
        agnostic = cv2.dnn.NMSBoxes(boxes, scores, 0, iou)
        assert run("--nms-iou", iou, "--agnostic") == [raw[kept] for kept in sorted(agnostic)], f"agnostic at {iou}"
    # OpenCV's Soft-NMS takes whole pixels only, so the boxes are scaled up before they are rounded.
    whole = [[round(value * 50) for value in box] for box in boxes]
    for name, method in (("soft-linear", 1), ("soft-gaussian", 2)):
        lowered, _ = cv2.dnn.softNMSBoxes(whole, scores, 0.02, 0.45, sigma=0.5, method=method)
        own = [detection["score"] for detection in run("--nms", name, "--agnostic") if detection["score"] >= 0.02]
        assert len(own) > 20 and max(abs(a - b) for a, b in zip(own, lowered, strict=True)) < 2e-3, name
    print(f"NMS on {len(raw)} candidates agrees with OpenCV's")


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def check_starter(scratch: Path) -> None:
    """The starter model's host is stood in for by a loopback server, first with damaged weights."""
    served, photos = scratch / "served", probe_folder(scratch, FASTEST)
    shutil.copytree(FASTEST.parent, served, copy_function=shutil.copyfile)
    weights = served / FASTEST.with_suffix(".weights").name
    intact = weights.read_bytes()
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=str(served))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        mirror = {"LOOKONCE_STARTER_URL": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        weights.write_bytes(intact[:-1] + bytes([intact[-1] ^ 1]))
        refused = lookonce(scratch, "detect", photos, "--model", "starter", "--out", scratch / "out.json", **mirror)
        assert refused.returncode != 0 and "SHA-256" in refused.stderr, refused.stderr
        weights.write_bytes(intact)
        check_probe(detect(scratch, photos, "starter", "--nms", "off", **mirror), FASTEST)
        server.shutdown()
    assert detect(scratch, photos, "starter", **mirror), "the second run needs no server"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for model in (FASTEST, YOLOX):
            check_probe(detect(scratch, probe_folder(scratch, model), model, "--nms", "off"), model)
            check_coco128(scratch, model)
        check_nms(scratch)
        check_starter(scratch)


if __name__ == "__main__":
    main()
