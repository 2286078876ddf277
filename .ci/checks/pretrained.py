#!/usr/bin/env python
"""OWL-ViT and DINOv2 give in our engine what they give in `transformers`, and one real photo finds the rest."""

import json
import math
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import torch
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from PIL import Image
from scipy.optimize import linear_sum_assignment
from transformers import Dinov2Model, OwlViTForObjectDetection, OwlViTProcessor

Floats = NDArray[Any]
SHARED = Path(os.environ["SHARED"])
OWL = ("google/owlvit-base-patch32", "cbc355fb364588351c5d51c7f74465e8e7ec6f72")
DINO = ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
# Capitals, signs, digits, other scripts, and more words than the network takes.
NAMES = ["raccoon", "Tree's trunk", "eye #12", "naïve NOSE", "浣熊", "furry " * 20 + "tail"]
# What lookonce multiplies the odds of a score by.
BOLDNESS = 4


class Limits(NamedTuple):
    """How far lookonce may be from `transformers`. Each pair is for the median and for the worst."""

    name: str
    simd: str
    pixels: tuple[float, float]
    cosine: tuple[float, float]
    logit: float


# Portable code runs in floats, which shows a slip in a network that rounding would hide.
# In 8 bits, a box that was in doubt may go to another object, so the worst says little.
LIMITS = [
    Limits("floats", "portable", (0.2, 0.2), (0.999, 0.999), 0.03),
    Limits("8 bits", "", (8, 300), (0.99, 0.2), 0.3),
]


def lookonce(*arguments: object, cache: Path, simd: str = "") -> str:
    hub = os.environ.get("HF_HOME", Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "huggingface")
    variables = {**os.environ, "XDG_CACHE_HOME": str(cache), "HF_HOME": str(hub), "LOOKONCE_SIMD": simd}
    command = [os.environ["LOOKONCE"], *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, env=variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


def download(name: str, revision: str) -> str:
    wanted = ["*.json", "merges.txt", "model.safetensors"]
    return str(snapshot_download(name, revision=revision, allow_patterns=wanted))


def encode(picture: Image.Image, folder: Path, simd: str) -> tuple[dict[str, Floats], list[dict[str, Any]]]:
    """The picture's encoding, from the cache, and what is proposed in it by name."""
    (folder / "photos").mkdir(parents=True)
    picture.save(folder / "photos/a.png")
    (folder / "photos/classes.txt").write_text("\n".join(NAMES), encoding="utf-8")
    out = folder / "out.json"
    lookonce("propose", folder / "photos", "--by-name", "--confidence", 0, "--out", out, cache=folder, simd=simd)
    [file] = (folder / "lookonce/encodings").iterdir()
    return safetensors.numpy.load_file(file), json.loads(out.read_text(encoding="utf-8"))


def check_cosines(what: str, stored: Floats, expected: Floats, limits: Limits) -> None:
    own = stored.view(np.int8).reshape(expected.shape).astype(np.float32)
    cosines = (own * expected).sum(1) / np.linalg.norm(own, axis=1) / np.linalg.norm(expected, axis=1)
    print(f"{what} in {limits.name}: a cosine of {np.median(cosines):.5f}, and {cosines.min():.5f} at least")
    assert np.median(cosines) > limits.cosine[0] and cosines.min() > limits.cosine[1]


def check_owl(photo: Image.Image, scratch: Path) -> None:
    # Each picture has its network's own size, so that no resizing stands between the two runtimes.
    picture, folder = photo.resize((768, 768)), download(*OWL)
    texts = [f"a photo of a {name}" for name in NAMES]
    inputs = OwlViTProcessor.from_pretrained(folder)(text=[texts], images=picture, truncation=True, return_tensors="pt")
    output = OwlViTForObjectDetection.from_pretrained(folder)(**inputs)
    centres, sizes = np.split(output.pred_boxes[0].numpy(), 2, axis=1)
    expected = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
    for limits in LIMITS:
        encoding, results = encode(picture, scratch / "owl" / limits.name, limits.simd)
        boxes = encoding["boxes"].view(np.float32).reshape(-1, 6)[:, :4]
        distances = np.abs(boxes[:, None] - expected).max(2)
        _, tokens = linear_sum_assignment(distances)
        errors = distances[range(len(boxes)), tokens] * 768
        print(f"OWL-ViT's boxes in {limits.name}: {np.median(errors):.3f} px off, and {errors.max():.3f} at most")
        assert len(boxes) == 320 and np.median(errors) < limits.pixels[0] and errors.max() < limits.pixels[1]
        check_cosines("Their embeddings", encoding["embeddings"], output.class_embeds[0].numpy()[tokens], limits)
        for name, logit in zip(NAMES, output.logits[0].numpy()[tokens].max(0), strict=True):
            score = max(result["score"] for result in results if result["category_name"] == name.strip())
            own = math.log(score / (1 - score) / BOLDNESS)
            print(f"  {name[:20]}: logit {own:.3f} for {logit:.3f}")
            assert abs(own - logit) < limits.logit


def check_dino(photo: Image.Image, scratch: Path) -> None:
    picture = photo.resize((39 * 14, 26 * 14))
    levels = (np.asarray(picture) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    tokens = Dinov2Model.from_pretrained(download(*DINO))(torch.tensor(levels).float().permute(2, 0, 1)[None])
    for limits in LIMITS:
        encoding, _ = encode(picture, scratch / "dino" / limits.name, limits.simd)
        check_cosines("DINOv2's patches", encoding["patches"], tokens.last_hidden_state[0, 1:].numpy(), limits)


def check_proposals(scratch: Path) -> None:
    test, out = SHARED / "data/splits/raccoon-test.json", scratch / "out.json"
    for way in (["--by-name"], ["--examples", test.with_name("raccoon-few1.json"), "--seconds", 0]):
        lookonce("propose", test, *way, "--confidence", 0.001, "--out", out, cache=scratch)
        scores = json.loads(lookonce("eval", test, "--predictions", out, "--protocol", "coco", "--json", cache=scratch))
        print(f"raccoon, {way[0]}: AP50 {scores['summary']['AP50']:.3f}")
        assert scores["summary"]["AP50"] >= 0.93


def main() -> None:
    torch.set_grad_enabled(False)
    photo = Image.open(SHARED / "data/raccoon/images/raccoon-2.jpg").convert("RGB")
    # lookonce takes these copies, so each model is downloaded once.
    download(*OWL)
    download(*DINO)
    with tempfile.TemporaryDirectory() as scratch:
        check_owl(photo, Path(scratch))
        check_dino(photo, Path(scratch))
        check_proposals(Path(scratch))


if __name__ == "__main__":
    main()
