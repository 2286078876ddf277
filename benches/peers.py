#!/usr/bin/env python3
"""Races `lookonce detect` against ONNX Runtime and ncnn, in milliseconds per image on all cores.

    pip install numpy pillow onnx onnxruntime ncnn pnnx
    peers.py [--lookonce BINARY] [MODEL ...]

Without models it makes three: tiny-YOLO with seeded weights, and detectors on ResNet-18 and MobileNetV3, all at 416.
lookonce is timed from JPEG files to a results file, less its start-up. The peers are timed on 32-bit floats on the
forward pass alone, up to the last convolutions of our own models, with the better of two ways to use the cores.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import ncnn
import numpy as np
import onnx
import onnxruntime
from PIL import Image

CORES = len(os.sched_getaffinity(0))
ROUNDS = 5
PEER_SECONDS = 0.7
SHORT_RUN, LONG_RUN = 16, 272
Runner = Callable[[], object]


def quietly(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, check=True, capture_output=True, cwd=cwd)


def make_tiny_yolo(folder: Path) -> Path:
    widths = [3, 16, 32, 64, 128, 256, 512, 1024, 512]
    layers = [(before, after, 3, "leaky") for before, after in zip(widths, widths[1:], strict=False)]
    sections, parameters, random = ["[net]\nwidth=416\nheight=416"], [], np.random.default_rng(1)
    for index, (inputs, outputs, size, activation) in enumerate([*layers, (512, 125, 1, "linear")]):
        sections.append(f"[convolutional]\nfilters={outputs}\nsize={size}\npad=1\nactivation={activation}")
        sections += ["[maxpool]\nsize=2\nstride=2"] * (index < 5)
        parameters.append(np.full(outputs, -5.0 * (activation == "linear")))
        parameters.append(random.normal(0, 1.2 / (size * inputs**0.5), outputs * inputs * size * size))
    sections.append("[region]\nanchors=1,1,3,4,7,11,9,5,12,10\nclasses=20")
    (folder / "tiny-yolo.cfg").write_text("\n".join(sections))
    (folder / "tiny-yolo.weights").write_bytes(bytes(16) + np.concatenate(parameters).astype("<f4").tobytes())
    return folder / "tiny-yolo.cfg"


def make_detector(binary: str, scenes: Path, backbone: str) -> Path:
    model = scenes.parent / f"{backbone}.safetensors"
    quietly(binary, "train", scenes, "--out", model, "--backbone", backbone, "--input-size", "416", "--steps", "40")
    return model


def without_decoding(binary: str, model: Path, folder: Path) -> Path:
    whole, path = folder / "whole.onnx", folder / f"{model.stem.replace('-', '_')}.onnx"
    quietly(binary, "export", model, "--out", whole)
    nodes = onnx.load(whole).graph.node
    convolved = {node.output[0] for node in nodes if node.op_type == "Conv"}
    heads = [node.input[0] for node in nodes if node.op_type == "Reshape" and node.input[0] in convolved]
    onnx.utils.extract_model(whole, path, ["images"], heads)
    return path


def input_shape(model: Path) -> list[int]:
    return [side.dim_value for side in onnx.load(model).graph.input[0].type.tensor_type.shape.dim]


def onnx_runtime(model: Path, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    feed = {session.get_inputs()[0].name: np.random.default_rng(0).random(input_shape(model), np.float32)}
    return lambda: session.run(None, feed)


def ncnn_runtime(model: Path, threads: int) -> Runner:
    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.opt.use_bf16_storage = False
    if net.load_param(str(model.with_suffix(".param"))) or net.load_model(str(model.with_suffix(".bin"))):
        raise RuntimeError(f"ncnn cannot load {model}")
    image = np.random.default_rng(0).random(input_shape(model)[1:], np.float32)

    def run() -> None:
        extractor = net.create_extractor()
        extractor.input(net.input_names()[0], ncnn.Mat(image))
        if any(extractor.extract(name)[0] for name in net.output_names()):
            raise RuntimeError(f"ncnn cannot run {model}")

    return run


def images_per_second(runtime: Callable[[Path, int], Runner], model: Path, threads: int, start_at: float) -> float:
    """Streams in different processes warm up until one moment, so that they are timed together."""
    run = runtime(model, threads)
    run()
    while time.time() < start_at:
        run()
    start, images = time.perf_counter(), 0
    while time.perf_counter() - start < PEER_SECONDS:
        run()
        images += 1
    return images / (time.perf_counter() - start)


def peer_milliseconds(pool: ProcessPoolExecutor, runtime: Callable[[Path, int], Runner], model: Path) -> float:
    def rate(streams: int) -> float:
        arguments = (runtime, model, CORES // streams, time.time() + 0.8)
        return sum(stream.result() for stream in [pool.submit(images_per_second, *arguments) for _ in range(streams)])

    return 1000 / max(rate(1), rate(CORES))


def own_milliseconds(binary: str, model: Path, scenes: Path, size: tuple[int, int]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        picture = Image.open(next(scenes.rglob("*.png"))).resize(size)
        for count in (SHORT_RUN, LONG_RUN):
            Path(f"{scratch}/{count}").mkdir()
            for index in range(count):
                picture.save(f"{scratch}/{count}/{index}.jpg")

        def seconds(count: int) -> float:
            start = time.perf_counter()
            quietly(binary, "detect", f"{scratch}/{count}", "--model", model, "--out", f"{scratch}/results.json")
            return time.perf_counter() - start

        # In a virtual machine the first run starts slowly, and the subtraction needs two start-ups that are alike.
        seconds(SHORT_RUN)
        return (seconds(LONG_RUN) - seconds(SHORT_RUN)) / (LONG_RUN - SHORT_RUN) * 1000


def race(binary: str, model: Path, scenes: Path, pool: ProcessPoolExecutor) -> str:
    is_ours = model.suffix != ".onnx"
    theirs = without_decoding(binary, model, scenes.parent) if is_ours else model
    peers = {"ONNX Runtime": onnx_runtime}
    if is_ours:
        outputs = [f"ncnnparam={theirs.with_suffix('.param')}", f"ncnnbin={theirs.with_suffix('.bin')}"]
        quietly(Path(sys.executable).with_name("pnnx"), theirs, "fp16=0", *outputs, cwd=scenes.parent)
        peers["ncnn"] = ncnn_runtime
    height, width = input_shape(theirs)[2:]
    own: list[float] = []
    times: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(ROUNDS):
        own.append(own_milliseconds(binary, model, scenes, (width, height)))
        for name, runtime in peers.items():
            times[name].append(peer_milliseconds(pool, runtime, theirs))
    ours = statistics.median(own)
    medians = {name: statistics.median(rounds) for name, rounds in times.items()}
    others = [f"{name} {median:.2f} ms ({median / ours:.2f}x)" for name, median in medians.items()]
    return ", ".join([f"{model.stem}: lookonce {ours:.2f} ms", *others])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--lookonce", default="target/release/lookonce")
    arguments = parser.parse_args()
    binary = arguments.lookonce
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        os.environ["XDG_CACHE_HOME"] = scratch
        scenes = Path(scratch) / "scenes"
        quietly(binary, "sample", "--out", f"{scratch}/sample", "--images", "40")
        # VOC has no landmarks, so the detectors get no second stage, which the peers would not run.
        quietly(binary, "convert", f"{scratch}/sample", "--to", "voc", "--out", scenes)
        models = arguments.models or [
            make_tiny_yolo(Path(scratch)),
            *(make_detector(binary, scenes, backbone) for backbone in ("resnet18", "mobilenet")),
        ]
        for model in models:
            print(race(binary, model, scenes, pool), flush=True)


if __name__ == "__main__":
    main()
