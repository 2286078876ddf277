#!/usr/bin/env python
"""Networks give what their own runtimes give: Darknet against OpenCV 4, backbones against timm, ONNX against
ONNX Runtime. And the built-in model is good on easy scenes that it has not seen, and middling on hard ones."""

import ast
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import onnxruntime
import safetensors.torch
import timm
import torch
from numpy.typing import NDArray

Json = dict[str, Any]
Floats = NDArray[Any]
# The picture has the size of every input, so that no resizing stands between the two runtimes.
SIDE = 192
LEAST_SCORE = 0.01


def lookonce(*arguments: object) -> str:
    result = subprocess.run([os.environ["LOOKONCE"], *map(str, arguments)], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def detect(dataset: Path, model: object, *options: object) -> list[Json]:
    out = dataset.with_suffix(".json")
    lookonce("detect", dataset, "--model", model, "--out", out, *options)
    detections: list[Json] = json.loads(out.read_text())
    return detections


class Bench:
    """A few labelled scenes, and one picture to run every network on."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self.scenes, self.probe = scratch, scratch / "scenes", scratch / "probe"
        lookonce("sample", "--out", self.scenes, "--images", 6, "--seed", 77)
        pixels = cv2.imread(str(min(self.scenes.rglob("*.png"))))
        assert pixels is not None
        pixels = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        self.probe.mkdir()
        cv2.imwrite(str(self.probe / "probe.png"), pixels)
        self.input = np.ascontiguousarray(pixels[None, :, :, ::-1].transpose(0, 3, 1, 2) / 255, dtype=np.float32)

    def run_onnx(self, model: Path | bytes) -> list[Floats]:
        return list(onnxruntime.InferenceSession(model).run(None, {"images": self.input}))

    def compare(self, model: Path, expected: Floats, is_thinned: bool = False) -> None:
        """`expected` has a row for each candidate: class, score, corners, and x and y of each landmark."""
        found = detect(self.probe, model, "--nms", "off", "--confidence", 0.9 * LEAST_SCORE)
        rows = []
        for own in found:
            (x, y, width, height), points = own["bbox"], np.reshape(own.get("keypoints", []), (-1, 3))
            rows.append([own["category_id"], own["score"], x, y, x + width, y + height, *points[:, :2].flat])
        ours, theirs = np.array(rows), expected.copy()
        # A folder without labels has no ids to keep, so the classes are numbered from 1.
        theirs[:, 0] += 1
        tolerance = np.array([0.5, 1e-3, *[0.1] * (theirs.shape[1] - 2)])
        for first, second in [(theirs, ours)] if is_thinned else [(theirs, ours), (ours, theirs)]:
            clear = first[first[:, 1] > LEAST_SCORE]
            assert len(clear) >= 10 and np.ptp(clear[:, 1]) > 0.02, f"{model.name}: too few or too alike: {clear[:, 1]}"
            for row in clear:
                assert (abs(second - row) < tolerance).all(axis=1).any(), f"{model.name}: no twin for {row}"
        print(f"{model.name}: {len(clear)} candidates agree")


def candidates(midpoints_and_sizes: Floats, scores: Floats, landmarks: Floats) -> Floats:
    boxes, classes = np.nonzero(scores > LEAST_SCORE / 2)
    midpoints, halves = midpoints_and_sizes[boxes, :2], midpoints_and_sizes[boxes, 2:] / 2
    return np.column_stack([classes, scores[boxes, classes], midpoints - halves, midpoints + halves, landmarks[boxes]])


def onnx_candidates(bench: Bench, model: Path) -> Floats:
    metadata = {entry.key: entry.value for entry in onnx.load(model).metadata_props}
    output = bench.run_onnx(model)[0][0]
    if metadata.get("end2end") == "True":
        return np.asarray(output[:, [5, 4, 0, 1, 2, 3]])
    boxes, end = output.T, 4 + len(ast.literal_eval(metadata["names"]))
    return candidates(boxes[:, :4], boxes[:, 4:end], np.delete(boxes[:, end:], np.s_[2::3], axis=1))


class Darknet:
    """Writes a cfg of three classes, and random weights for it."""

    def __init__(self) -> None:
        self.sections = [f"[net]\nwidth={SIDE}\nheight={SIDE}\nchannels=3"]
        self.channels: list[int] = []
        self.weights: list[Floats] = []
        self.random = np.random.default_rng(1)

    def add(self, kind: str, channels: int | None = None, /, **options: object) -> None:
        self.sections.append("\n".join([f"[{kind}]", *(f"{key}={value}" for key, value in options.items())]))
        self.channels.append(channels or self.channels[-1])

    def conv(self, filters: int, size: int = 3, stride: int = 1, activation: str = "leaky") -> None:
        fan_in, is_normalised = (self.channels or [3])[-1] * size * size, activation != "linear"
        self.weights.append(self.random.normal(0, 0.3, filters))
        if is_normalised:
            self.weights += [self.random.uniform(low, low + 0.4, filters) for low in (0.6, -0.2, 0.8)]
        self.weights.append(self.random.normal(0, (2 if is_normalised else 0.5) ** 0.5 / fan_in**0.5, filters * fan_in))
        options = {"filters": filters, "size": size, "stride": stride, "pad": 1, "activation": activation}
        self.add("convolutional", filters, batch_normalize=int(is_normalised), **options)

    def route(self, *layers: int, groups: int = 1) -> None:
        channels, listed = sum(self.channels[layer] for layer in layers) // groups, ",".join(map(str, layers))
        self.add("route", channels, layers=listed, **({"groups": groups, "group_id": 1} if groups > 1 else {}))

    def tiny_body(self) -> None:
        for filters, stride in zip((16, 32, 64, 128, 256, 512), (2, 2, 2, 2, 2, 1), strict=True):
            self.conv(filters)
            self.add("maxpool", size=2, stride=stride)

    def two_heads(self, fine: int, **options: object) -> None:
        anchors = "10,14, 23,27, 37,58, 81,82, 135,169, 344,319"
        self.conv(256, 1)
        self.conv(512)
        self.conv(24, 1, activation="linear")
        self.add("yolo", mask="3,4,5", anchors=anchors, classes=3, num=6, **options)
        self.route(-4)
        self.conv(128, 1)
        self.add("upsample", stride=2)
        self.route(-1, fine)
        self.conv(256)
        self.conv(24, 1, activation="linear")
        self.add("yolo", mask="0,1,2", anchors=anchors, classes=3, num=6, **options)

    def write(self, cfg: Path) -> Path:
        cfg.write_text("\n\n".join(self.sections) + "\n")
        header = np.array([0, 2, 0, 0, 0], "<i4").tobytes()
        cfg.with_suffix(".weights").write_bytes(header + np.concatenate(self.weights).astype("<f4").tobytes())
        return cfg


def tiny_networks(folder: Path) -> list[Path]:
    v2, v3, v4 = Darknet(), Darknet(), Darknet()
    v2.tiny_body()
    # The full YOLOv2's pass-through, which the tiny one lacks.
    v2.route(8)
    v2.conv(16, 1)
    v2.add("reorg", 64, stride=2)
    v2.route(-1, -4)
    v2.conv(16, 1, activation="linear")
    v2.add("region", anchors="1.08,1.19, 3.42,4.41", classes=3, coords=4, num=2, softmax=1, thresh=0)
    v3.tiny_body()
    v3.two_heads(8, thresh=0)
    v4.conv(32, stride=2)
    v4.conv(64, stride=2)
    for filters in (64, 128, 256):
        v4.conv(filters)
        v4.route(-1, groups=2)
        v4.conv(filters // 2)
        v4.conv(filters // 2)
        v4.route(-1, -2)
        v4.conv(filters, 1)
        v4.route(-6, -1)
        v4.add("maxpool", size=2, stride=2)
    v4.two_heads(23, scale_x_y=1.05, thresh=0)
    return [net.write(folder / f"yolo{name}-tiny.cfg") for name, net in (("v2", v2), ("v3", v3), ("v4", v4))]


def check_darknet(bench: Bench) -> None:
    read = getattr(cv2.dnn, "readNetFromDarknet", None)
    assert read, "OpenCV 5 no longer reads Darknet: install opencv-python<5"
    for cfg in tiny_networks(bench.scratch):
        net = read(str(cfg), str(cfg.with_suffix(".weights")))
        net.setInput(bench.input)
        rows = np.concatenate(net.forward(net.getUnconnectedOutLayersNames()))
        # OpenCV's region layer always suppresses.
        is_thinned = "[region]" in cfg.read_text()
        bench.compare(cfg, candidates(rows[:, :4] * SIDE, rows[:, 5:], rows[:, :0]), is_thinned)
        lookonce("export", cfg, "--out", cfg.with_suffix(".onnx"))
        bench.compare(cfg, onnx_candidates(bench, cfg.with_suffix(".onnx")))


def train_and_export(bench: Bench, backbone: str, steps: int) -> tuple[Path, Path]:
    model = bench.scratch / f"{backbone}-{steps}.safetensors"
    lookonce("train", bench.scenes, "--out", model, "--backbone", backbone, "--steps", steps, "--input-size", SIDE)
    lookonce("export", model, "--out", model.with_suffix(".onnx"))
    onnx.checker.check_model(model.with_suffix(".onnx"), full_check=True)
    return model, model.with_suffix(".onnx")


def check_backbones(bench: Bench) -> None:
    """The first step leaves the backbone as it was, so timm's features must be among the values of its export."""
    for backbone, name, modules in (
        ("mobilenet", "mobilenetv3_small_100.lamb_in1k", [f"blocks.{stage}" for stage in range(6)]),
        ("mobilenet-large", "mobilenetv3_large_100.ra_in1k", [f"blocks.{stage}" for stage in range(6)]),
        ("resnet18", "resnet18.a1_in1k", ["layer1", "layer2", "layer3", "layer4"]),
    ):
        exported = onnx.load(train_and_export(bench, backbone, 1)[1])
        exported.graph.output.extend(onnx.ValueInfoProto(name=node.output[0]) for node in exported.graph.node[:-1])
        values = bench.run_onnx(exported.SerializeToString())
        reference = timm.create_model(name).eval()
        weights = Path(os.environ["HF_HOME"]) / "lookonce/timm" / name / "model.safetensors"
        reference.load_state_dict(safetensors.torch.load_file(weights))
        features: list[Floats] = []
        for module in modules:
            reference.get_submodule(module).register_forward_hook(
                lambda *call, to=features: to.append(call[2].numpy().copy())
            )
        mean, deviation = (np.reshape(reference.pretrained_cfg[key], (1, 3, 1, 1)) for key in ("mean", "std"))
        with torch.no_grad():
            reference(torch.tensor((bench.input - mean) / deviation, dtype=torch.float32))
        errors = [
            min(abs(own - wanted).max() for own in values if own.shape == wanted.shape) / abs(wanted).max()
            for wanted in features
        ]
        assert max(errors) < 1e-4, f"{name}: the stages are off by {errors} of their largest value"
        print(f"{name}: {len(errors)} stages within {max(errors):.1e} of timm's")
    for backbone, steps in (("mobilenet", 60), ("resnet18", 30)):
        model, export = train_and_export(bench, backbone, steps)
        bench.compare(model, onnx_candidates(bench, export))
        bench.compare(export, onnx_candidates(bench, export))
    for backbone in ("mobilenet", "mobilenet-large"):
        earlier, later = bench.scratch / f"{backbone}-1.safetensors", bench.scratch / "later.safetensors"
        lookonce("train", bench.scenes, "--out", later, "--start-from", earlier, "--steps", 1, "--input-size", SIDE)
        layers = [safetensors.torch.load_file(model).keys() for model in (earlier, later)]
        assert layers[0] == layers[1], f"going on from a model on {backbone} chose another backbone"


def check_ultralytics(bench: Bench) -> None:
    import ultralytics  # It reads its settings' place from the environment as it is imported.

    for name, options in (("yolov8n", {}), ("yolo11n-pose", {}), ("yolo26n", {"nms": False})):
        torch.manual_seed(0)
        model: Any = ultralytics.YOLO(f"{name}.yaml")
        # An untrained network's signal dies out, so its batch norms are fitted to the picture.
        for norm in (module for module in model.model.modules() if isinstance(module, torch.nn.BatchNorm2d)):
            norm.momentum = 1.0
            torch.nn.init.uniform_(norm.weight, 0.3, 0.6)
            torch.nn.init.normal_(norm.bias, std=0.5)
        for key, parameter in model.model.named_parameters():
            if "cv3" in key and key.endswith(".2.weight"):
                torch.nn.init.normal_(parameter, std=0.5)
            if "cv3" in key and key.endswith(".2.bias"):
                torch.nn.init.constant_(parameter, -7)
        with torch.no_grad():
            model.model.train()(torch.tensor(bench.input))
        export = Path(model.export(format="onnx", imgsz=SIDE, simplify=False, verbose=False, **options)).resolve()
        bench.compare(export, onnx_candidates(bench, export))


def iou(first: list[float], second: list[float]) -> float:
    sides = [min(first[a] + first[a + 2], second[a] + second[a + 2]) - max(first[a], second[a]) for a in (0, 1)]
    shared = max(sides[0], 0) * max(sides[1], 0)
    return shared / (first[2] * first[3] + second[2] * second[3] - shared)


def score_fresh_scenes(folder: Path, *options: str) -> float:
    lookonce("sample", "--out", folder, "--images", 200, "--seed", 424242, *options)
    return float(json.loads(lookonce("eval", folder, "--model", "builtin", "--json"))["map"])


def check_builtin(bench: Bench) -> None:
    """A label's landmarks are compared with those of the best detection that finds it."""
    scenes, errors = bench.scratch / "fresh", []
    hard_score = score_fresh_scenes(bench.scratch / "hard")
    score = score_fresh_scenes(scenes, "--easy")
    detections = sorted(detect(scenes, "builtin"), key=lambda detection: -detection["score"])
    for label in json.loads((scenes / "annotations.json").read_text())["annotations"]:
        alike = (own for own in detections if all(own[key] == label[key] for key in ("image_id", "category_id")))
        if match := next((own for own in alike if iou(own["bbox"], label["bbox"]) >= 0.5), None):
            wanted, found = (np.reshape(record["keypoints"], (-1, 3)) for record in (label, match))
            distances = np.linalg.norm(wanted[:, :2] - found[:, :2], axis=1)[wanted[:, 2] > 0]
            errors.extend(distances / np.hypot(*label["bbox"][2:]))
    print(f"builtin: VOC mAP {hard_score:.3f}, and {score:.3f} on easy scenes")
    print(f"builtin: there, {len(errors)} landmarks are off by {np.mean(errors):.1%} of the box's diagonal")
    assert 0.75 < hard_score < 0.85 and score >= 0.95 and np.mean(errors) < 0.05


def main() -> None:
    checks = {
        "darknet": check_darknet,
        "backbones": check_backbones,
        "ultralytics": check_ultralytics,
        "builtin": check_builtin,
    }
    os.environ["LOOKONCE"] = str(Path(os.environ["LOOKONCE"]).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(HF_HOME=scratch, HF_HUB_CACHE=scratch, XDG_CACHE_HOME=scratch, YOLO_CONFIG_DIR=scratch)
        os.environ.update(YOLO_OFFLINE="1", YOLO_VERBOSE="0", YOLO_AUTOINSTALL="0")
        bench = Bench(Path(scratch))
        for name in sys.argv[1:] or checks:
            checks[name](bench)


if __name__ == "__main__":
    main()
