#!/usr/bin/env python3
"""Files as users bring them give the right boxes, and those in formats that are not read are named as such."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SHARED = Path(os.environ["SHARED"])
CASES = SHARED / "data" / "field"
NOT_READ = {
    "kitti": "KITTI",
    "makesense-csv": "makesense.ai",
    "mot": "MOT",
    "openimages-csv": "Open Images",
    "toplogo10": "TopLogo-10",
    "via-json": "VIA",
    "visdrone": "VisDrone",
    "widerface": "WIDER FACE",
}


def lookonce(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([os.environ["LOOKONCE"], *map(str, arguments)], capture_output=True, text=True, check=False)


def check_not_read(dataset: Path, name: str) -> None:
    wanted = f"looks like {name} labels, which lookonce does not read"
    problems = json.loads(lookonce("check", dataset, "--json").stdout)["problems"]
    assert {problem["message"] for problem in problems} == {wanted}, problems
    with tempfile.TemporaryDirectory() as out:
        done = lookonce("convert", dataset, "--to", "coco", "--out", out)
        assert wanted in done.stderr and done.returncode != 0, done.stdout + done.stderr


def main() -> int:
    cases = sorted(file.parent.name for file in CASES.glob("*/expected.json") if file.parent.name not in NOT_READ)
    tool = [sys.executable, str(SHARED / "tools" / "field_cases.py"), "--lookonce", os.environ["LOOKONCE"]]
    failures = subprocess.run([*tool, str(CASES), *cases], check=False).returncode
    for case, name in NOT_READ.items():
        try:
            check_not_read(CASES / case / "data", name)
        except (AssertionError, ValueError) as error:
            failures += 1
            print(f"{case}: {error!r}")
    return int(failures != 0)


if __name__ == "__main__":
    sys.exit(main())
