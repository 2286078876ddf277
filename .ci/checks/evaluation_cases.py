#!/usr/bin/env python
"""`lookonce eval` gives the reference figures of every evaluation case in the shared data, to 1e-6."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

DATA = Path(os.environ["SHARED"]) / "data"
Json = dict[str, Any]


def evaluate(truth: Path, predictions: Path, *options: str) -> Json:
    command = [os.environ["LOOKONCE"], "eval", str(truth), "--predictions", str(predictions), "--json", *options]
    result: Json = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return result


def assert_close(actual: float | None, expected: float | None, what: object) -> None:
    if expected is None or expected == -1:
        assert actual is None or actual == -1, f"{what}: {actual} where there are no labels"
    else:
        assert actual is not None and abs(actual - expected) < 1e-6, f"{what}: {actual}, not {expected}"


def check_coco(expected: Json, truth: Path, predictions: Path, *options: str) -> None:
    result = evaluate(truth, predictions, *options)
    assert list(result["summary"]) == list(expected["summary"])
    assert_close(result["map"], expected["summary"]["AP"], truth)
    for name, value in expected["summary"].items():
        assert_close(result["summary"][name], value, (truth, name))
    for name, figures in expected["per_class"].items():
        for figure in ("AP", "AP50", "AP75", "AR"):
            assert_close(
                result["classes"][name].get(figure.lower()), figures and figures[figure], (truth, name, figure)
            )


def check_voc(expected: Json, truth: Path, predictions: Path, *options: str) -> None:
    for protocol, suffix in (("voc", "all_point"), ("voc07", "11_point")):
        thresholds = ("--iou", str(expected["iou"]), "--confidence", "0")
        result = evaluate(truth, predictions, "--protocol", protocol, *thresholds, *options)
        assert_close(result["map"], expected[f"mAP_{suffix}"], (truth, protocol))
        for name, figures in expected["per_class"].items():
            own = result["classes"][name]
            assert_close(own["ap"], figures[f"AP_{suffix}"], (truth, protocol, name))
            assert [own["labels"], own["tp"], own["fp"]] == [figures[key] for key in ("ground_truth", "TP", "FP")], name


def cells(confusion: Json, names: list[str]) -> dict[tuple[str, str], int]:
    rows = zip(names, confusion["matrix"], strict=True)
    return {(row, column): count for row, counts in rows for column, count in zip(names, counts, strict=True) if count}


def check_confusion(expected: Json, truth: Path, predictions: Path, *options: str) -> None:
    own = evaluate(truth, predictions, *options)["confusion"]
    assert cells(own, own["classes"]) == cells(expected, [*expected["classes"], "background"]), truth


def expected_of(case: str) -> Json:
    expected: Json = json.loads((DATA / case / "expected.json").read_text())
    return expected


def main() -> None:
    for case, truth, predictions, layout in (
        ("eval-cartucho", "ground-truth", "detection-results", "corners"),
        ("eval-padilla7", "groundtruths", "detections", "xywh"),
    ):
        folder, expected = DATA / case, expected_of(case)
        as_text = (folder / truth, folder / predictions, "--box-layout", layout)
        as_coco = (folder / "coco/ground_truth.json", folder / "coco/detections.json", "--box-layout", "corners")
        for files in (as_text, as_coco):
            for voc in [expected["voc_with_curves"]] if "voc_with_curves" in expected else expected["voc"]:
                check_voc(voc, *files)
            check_coco(expected["coco"], *files, "--protocol", "coco")
            check_confusion(expected["confusion_matrix"], *files)
    for case, truth, predictions, protocol in (
        ("eval-coco100", "instances_val2014_100.json", "instances_val2014_fakebbox100_results.json", "coco"),
        ("eval-keypoints", "example_coco_val.json", "example_coco_preds.json", "coco-keypoints"),
    ):
        check_coco(expected_of(case)["coco"], DATA / case / truth, DATA / case / predictions, "--protocol", protocol)
    print("every evaluation case matches its reference")


if __name__ == "__main__":
    main()
