#!/usr/bin/env python3
"""Files as users bring them give the right boxes."""

import os
import subprocess
import sys
from pathlib import Path

SHARED = Path(os.environ["SHARED"])


def main() -> int:
    tool = [sys.executable, str(SHARED / "tools" / "field_cases.py"), "--lookonce", os.environ["LOOKONCE"]]
    return subprocess.run([*tool, str(SHARED / "data" / "field")], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
