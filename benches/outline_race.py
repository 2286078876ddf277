#!/usr/bin/env python3
"""Race SAM 2.1 tiny in lookonce against `transformers` in fp32, by turns, on the photos of a folder.

lookonce's times include decoding and resizing the photo, and tracing a click's three polygons; PyTorch's are those of
the network alone.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor

SAM, REVISION = "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
SERVE = ["cargo", "bench", "--quiet", "--bench", "outlining", "--", "--serve"]
PLACES = [(0.5, 0.5), (0.25, 0.3), (0.7, 0.3), (0.3, 0.75), (0.8, 0.8)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=8)
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    model, processor = (kind.from_pretrained(SAM, revision=REVISION) for kind in (Sam2Model, Sam2Processor))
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
            times.setdefault(("Encoding", "peer"), []).append(time.perf_counter() - start)
            for place in PLACES:
                start = time.perf_counter()
                model(image_embeddings=embeddings, input_points=torch.tensor([[[place]]]) * 1024)
                times.setdefault(("A click", "peer"), []).append(time.perf_counter() - start)
    for job in ("Encoding", "A click"):
        ours, theirs = (statistics.median(times[job, who]) * 1000 for who in ("own", "peer"))
        slowest = max(times[job, "own"]) * 1000
        print(f"{job}: lookonce {ours:.0f} ms ({slowest:.0f} at most), PyTorch {theirs:.0f} ms: {theirs / ours:.2f}x")


if __name__ == "__main__":
    main()
