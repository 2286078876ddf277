#!/usr/bin/env python3
"""Race SAM 2.1 tiny in lookonce against ONNX Runtime and `transformers` in fp32, by turns, on the photos of a folder.

lookonce's times include decoding and resizing the photo, and tracing a click's three polygons; the peers' are those of
the network alone. ONNX Runtime gets the encoder both as PyTorch exports it and with its own fused attention.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import onnxruntime
import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor

SAM, REVISION = "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
SERVE = ["cargo", "bench", "--quiet", "--bench", "outlining", "--", "--serve"]
PLACES = [(0.5, 0.5), (0.25, 0.3), (0.7, 0.3), (0.3, 0.75), (0.8, 0.8)]


class Encoder(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Sam2Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: torch.Tensor) -> Any:
        return self.model.get_image_embeddings(pixels)


class FusedAttention(torch.autograd.Function):  # type: ignore[misc]
    """Exports as ONNX Runtime's own operator. The heads of a token lie side by side."""

    @staticmethod
    def forward(_context: Any, queries: torch.Tensor, _keys: Any, _values: Any, _heads: int) -> torch.Tensor:
        # Tracing needs only the shape.
        return queries.clone()

    @staticmethod
    def symbolic(graph: Any, queries: Any, keys: Any, values: Any, heads: int) -> Any:
        result = graph.op("com.microsoft::MultiHeadAttention", queries, keys, values, num_heads_i=heads)
        return result.setType(queries.type())


def fused_attention(*parts: torch.Tensor, **_options: Any) -> torch.Tensor:
    heads = int(parts[0].shape[1])
    result: torch.Tensor = FusedAttention.apply(*(part.transpose(1, 2).flatten(2) for part in parts), heads)
    return result.unflatten(2, (heads, -1)).transpose(1, 2)


def exported(model: Sam2Model) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/encoder.onnx"
        torch.onnx.export(
            Encoder(model).eval(),
            (torch.zeros(1, 3, 1024, 1024),),
            path,
            input_names=["pixels"],
            opset_version=20,
            dynamo=False,
        )
        return onnxruntime.InferenceSession(path, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=8)
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    model, processor = (kind.from_pretrained(SAM, revision=REVISION) for kind in (Sam2Model, Sam2Processor))
    sessions = {"ONNX Runtime": exported(model)}
    with mock.patch("torch.nn.functional.scaled_dot_product_attention", fused_attention):
        sessions["ONNX Runtime with fused attention"] = exported(model)
    times: dict[tuple[str, str], list[float]] = {}
    root = Path(__file__).parents[1]
    with subprocess.Popen(SERVE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=root) as own:
        assert own.stdin and own.stdout
        for index, path in enumerate(sorted(arguments.folder.glob("*.jpg"))[: arguments.photos + 1]):
            # The first photo warms both up.
            if index == 1:
                times.clear()
            photo = Image.open(path).convert("RGB")
            clicks = [[x * photo.width, y * photo.height] for x, y in PLACES]
            print(json.dumps({"clicks": [str(path.resolve()), clicks]}), file=own.stdin, flush=True)
            answer = json.loads(own.stdout.readline())
            times.setdefault(("Encoding", "own"), []).append(answer["seconds"])
            times.setdefault(("A click", "own"), []).extend(click["seconds"] for click in answer["clicks"])

            pixels = processor(images=photo, return_tensors="pt").pixel_values
            start = time.perf_counter()
            embeddings = model.get_image_embeddings(pixels)
            times.setdefault(("Encoding", "PyTorch"), []).append(time.perf_counter() - start)
            for place in PLACES:
                start = time.perf_counter()
                model(image_embeddings=embeddings, input_points=torch.tensor([[[place]]]) * 1024)
                times.setdefault(("A click", "PyTorch"), []).append(time.perf_counter() - start)
            for name, session in sessions.items():
                start = time.perf_counter()
                outputs = session.run(None, {"pixels": pixels.numpy()})
                times.setdefault(("Encoding", name), []).append(time.perf_counter() - start)
                for output, expected in zip(outputs, embeddings, strict=True):
                    torch.testing.assert_close(torch.from_numpy(output), expected, atol=0.01, rtol=0)
    for (job, peer), seconds in times.items():
        if peer != "own":
            ours, theirs = (statistics.median(each) * 1000 for each in (times[job, "own"], seconds))
            slowest = max(times[job, "own"]) * 1000
            print(
                f"{job}: lookonce {ours:.0f} ms ({slowest:.0f} at most), {peer} {theirs:.0f} ms: {theirs / ours:.2f}x"
            )


if __name__ == "__main__":
    main()
