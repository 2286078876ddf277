#!/usr/bin/env python3
"""Prints the licences of the crates and fonts that a build holds: packaging/notices.py TARGET...

Fails on a crate whose terms are unknown, so that somebody reads them before it is passed on.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# These ask for no more than their text and, in MPL's case, a pointer to the source.
ACCEPTED = {
    *("0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0", "CC0-1.0", "CDLA-Permissive-2.0", "ISC", "MIT"),
    *("MIT-0", "MPL-2.0", "OFL-1.1", "Ubuntu-font-1.0", "Unicode-3.0", "Unlicense", "Zlib"),
}
LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice|^fonts/.*\.txt$", re.IGNORECASE)
NOT_BUILT_IN = re.compile(r"\.(rs|c|h)$|^(tests|examples|benches|assets)/")
PREFACE = """\
lookonce holds the works below. The source of each crate is at https://crates.io/crates/NAME/VERSION.
Where a crate offers a choice of licences and brings no text, it is used under Apache-2.0, as in LICENSE-APACHE.
This software is based in part on the work of the Independent JPEG Group.
"""


@dataclass
class Crate:
    name: str
    licence: str
    authors: list[str]
    folder: Path


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def crates_in(target: str) -> list[Crate]:
    tree = cargo("tree", "--edges", "normal,no-proc-macro", "--prefix", "none", "--target", target)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    packages = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", target))["packages"]
    return [
        Crate(
            f"{own['name']} {own['version']}", own["license"] or "", own["authors"], Path(own["manifest_path"]).parent
        )
        for own in packages
        if own["source"] and (own["name"], f"v{own['version']}") in linked
    ]


def is_accepted(expression: str) -> bool:
    """Whether one of the choices is, in each part of an SPDX expression."""
    return all(ACCEPTED & set(re.split(r"[\s/()]+", part)) for part in expression.split(" AND "))


def texts_of(crate: Crate) -> list[str]:
    names = sorted(file.relative_to(crate.folder).as_posix() for file in crate.folder.rglob("*") if file.is_file())
    files = [crate.folder / name for name in names if LICENCE_FILE.search(name) and not NOT_BUILT_IN.search(name)]
    if files:
        return [file.read_text("utf-8", "replace") for file in files]
    # Boost's licence asks nothing of a compiled program.
    if "Apache-2.0" in crate.licence or crate.licence == "BSL-1.0":
        return []
    if "MIT" not in crate.licence:
        sys.exit(f"{crate.name} brings no text of its licence, {crate.licence}")
    terms = (ROOT / "LICENSE-MIT").read_text("utf-8")
    holders = ", ".join(crate.authors) or f"the authors of {crate.name.split()[0]}"
    return [f"Copyright (c) {holders}\n\n{terms[terms.index('Permission is') :]}"]


def main(targets: list[str]) -> None:
    crates = {crate.name: crate for target in targets for crate in crates_in(target)}
    works: defaultdict[str, list[str]] = defaultdict(list)
    for font, file in (("the Inter font", "OFL.txt"), ("the Lucide icons", "Lucide.txt")):
        works[(ROOT / "assets/fonts" / file).read_text("utf-8").strip()].append(font)
    lines = [PREFACE]
    for name, crate in sorted(crates.items()):
        if not is_accepted(crate.licence):
            sys.exit(f"{name} is under {crate.licence or 'no stated licence'}; read it, and add it to ACCEPTED")
        lines.append(f"{name}: {crate.licence}")
        for text in dict.fromkeys(text.strip() for text in texts_of(crate)):
            works[text].append(name)
    for text, names in works.items():
        lines += ["", "=" * 80, f"For {', '.join(names)}:", "", text]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
