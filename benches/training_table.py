#!/usr/bin/env python3
"""Trains with default settings on each NAME-train.json in a folder, and scores NAME-test.json by the COCO protocol.

training_table.py SPLITS [--lookonce BINARY] [--seconds N] [NAME ...] [--seeds N ...]

Prints each run, and for several seeds their mean.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import fmean


def measure(binary: str, splits: Path, name: str, seconds: int, seed: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        model = f"{scratch}/model.safetensors"
        options = ["--out", model, "--seconds", str(seconds), "--seed", str(seed)]
        start = time.perf_counter()
        training = subprocess.Popen([binary, "train", splits / f"{name}-train.json", *options], stdout=2)
        _, status, usage = os.wait4(training.pid, 0)
        elapsed = time.perf_counter() - start
        if status != 0:
            raise SystemExit(f"training on {name} failed")
        scoring = ["eval", str(splits / f"{name}-test.json"), "--model", model, "--protocol", "coco", "--json"]
        summary = json.loads(subprocess.check_output([binary, *scoring]))["summary"]
    scores = f"AP50 {summary['AP50']:.3f}, AP {summary['AP']:.3f}"
    print(f"{name}, seed {seed}: {scores} after {elapsed:.1f} s, in {usage.ru_maxrss // 1024} MiB", flush=True)
    return summary["AP50"], summary["AP"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("splits", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--lookonce", default="target/release/lookonce")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_intermixed_args()
    found = sorted(path.name.removesuffix("-train.json") for path in arguments.splits.glob("*-train.json"))
    for name in arguments.names or found:
        runs = [
            measure(arguments.lookonce, arguments.splits, name, arguments.seconds, seed) for seed in arguments.seeds
        ]
        if len(runs) > 1:
            print(f"{name}, mean: AP50 {fmean(run[0] for run in runs):.3f}, AP {fmean(run[1] for run in runs):.3f}")


if __name__ == "__main__":
    main()
