#!/usr/bin/env python3
"""Runs `lookonce propose` on each NAME-test.json in a folder, and scores it by the COCO protocol.

proposal_table.py SPLITS [--lookonce BINARY] [--no-detector] [NAME ...]

It goes by the class names, and learns from NAME-few1.json, NAME-few3.json and NAME-train.json. The small detector
trains for 20 seconds on the few, and for 60 on all.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

SECONDS = {"few1": 20, "few3": 20, "train": 60}


def score(binary: str, test: Path, options: list[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        out = f"{scratch}/out.json"
        subprocess.run([binary, "propose", test, *options, "--confidence", "0.001", "--out", out], stdout=2, check=True)
        scoring = ["eval", str(test), "--predictions", out, "--protocol", "coco", "--json"]
        summary = json.loads(subprocess.check_output([binary, *scoring]))["summary"]
    return f"{summary['AP50']:.3f} / {summary['AP']:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("splits", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--lookonce", default="target/release/lookonce")
    parser.add_argument("--no-detector", action="store_true")
    arguments = parser.parse_intermixed_args()
    found = sorted(path.name.removesuffix("-test.json") for path in arguments.splits.glob("*-test.json"))
    for name in arguments.names or found:
        test = arguments.splits / f"{name}-test.json"
        print(f"{name}, by name: {score(arguments.lookonce, test, ['--by-name'])}", flush=True)
        for part, seconds in SECONDS.items():
            examples = str(arguments.splits / f"{name}-{part}.json")
            options = ["--examples", examples, "--seconds", str(0 if arguments.no_detector else seconds)]
            print(f"{name}, {part}: {score(arguments.lookonce, test, options)}", flush=True)


if __name__ == "__main__":
    main()
