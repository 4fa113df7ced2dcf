"""Fixes as a unified diff."""

import difflib
from collections.abc import Iterator

from dynamolint.engine.fixing import Fixing
from dynamolint.output.terminal import Painter
from dynamolint.project.project import shown_path
from dynamolint.project.text import decode

_STYLES = {"+": "good", "-": "error", "@": "note"}


def render(fixing: Fixing, paint: Painter) -> Iterator[str]:
    for path in sorted(fixing.after):
        old, new = (decode(side[path]).split("\n")[:-1] for side in (fixing.before, fixing.after))
        names = (f"a/{shown_path(path)}", f"b/{shown_path(path)}")
        for line in difflib.unified_diff(old, new, *names, lineterm=""):
            yield paint(line, _STYLES.get(line[0], ""))
