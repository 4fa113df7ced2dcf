"""Comments that silence a finding on their line."""

import re
from collections.abc import Collection
from typing import NamedTuple

from dynamolint.engine.catalog import UNUSED_SUPPRESSION, matching
from dynamolint.project.text import code_only, strings_and_comments

_NOQA = re.compile(r"#\s*noqa\b(?:\s*:\s*(?P<rules>[A-Z]+\d*(?:[,\s]+[A-Z]+\d+)*))?", re.IGNORECASE)
_IGNORE = re.compile(r"#\s*dynamolint\s*:\s*ignore\b(?:\s*\[(?P<rules>[^\]]*)\]?)?")


class Suppression(NamedTuple):
    line: int
    column: int
    end_column: int
    selectors: tuple[str, ...] | None
    """None where the comment names no rule, and so covers all."""
    is_own: bool
    """It is in dynamolint's own syntax, so no other tool reads it."""

    def covers(self, rule: str) -> bool:
        return self.selectors is None or any(
            page.name == rule for selector in self.selectors for page in matching(selector)
        )

    def unused(self, found: Collection[str]) -> list[str]:
        """Return the parts of it that cover none of these rules, and that are dynamolint's."""
        if self.selectors is None:
            return ["this comment"] if self.is_own and not found else []
        ours = [s for s in self.selectors if self.is_own or s.upper().startswith("DYN")]
        used = {*found, UNUSED_SUPPRESSION}
        return [f"`{s}`" for s in ours if not any(page.name in used for page in matching(s))]


def suppressions(text: str) -> list[Suppression]:
    if "noqa" not in text.lower() and "dynamolint" not in text:
        return []
    found = []
    line, counted = 1, 0
    for comment in strings_and_comments(text):
        if not comment[0].startswith("#"):
            continue
        for match in (*_NOQA.finditer(comment[0]), *_IGNORE.finditer(comment[0])):
            line, counted = line + text.count("\n", counted, comment.start()), comment.start()
            column = comment.start() - text.rfind("\n", 0, comment.start())
            written = match["rules"]
            selectors = None if written is None else tuple(written.replace(",", " ").split())
            span = (column + match.start(), column + match.end())
            found.append(Suppression(line, *span, selectors, match.re is _IGNORE))
    return found


def with_suppression(line: str, rule: str) -> str | None:
    """Return the line with a comment that suppresses a rule, if it can take a comment."""
    code = code_only(line)
    if code.rstrip().endswith("\\") or '"""' in code or "'''" in code:
        return None
    listed = _IGNORE.search(line)
    if listed is not None and listed["rules"] is not None:
        return f"{line[: listed.end('rules')]}, {rule}{line[listed.end('rules') :]}"
    return f"{line.rstrip()}  # dynamolint: ignore[{rule}]"
