"""The fenced blocks of the README and the docs, and a shell to run them in."""

import os
import re
import subprocess
import textwrap
from pathlib import Path
from typing import NamedTuple

from conftest import SMALTI

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


class Block(NamedTuple):
    page: Path
    line: int
    kind: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks(*kinds, pages=PAGES):
    found = []
    for page in pages:
        text = page.read_text()
        for match in re.finditer(r"^ *```(\S*)\n(.*?)^ *```", text, re.M | re.S):
            line = text.count("\n", 0, match.start(2)) + 1
            found.append(Block(page, line, match[1], textwrap.dedent(match[2])))
    return [block for block in found if block.kind in kinds]


def shell(script, folder):
    return subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": f"{SMALTI.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
