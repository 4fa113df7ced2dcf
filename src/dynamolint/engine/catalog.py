"""The rules, as found by walking their package. Nothing here imports a rule's code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path

from dynamolint.engine.measurements import TWIN_SUFFIX, Measurements
from dynamolint.project.errors import unknown_choice
from dynamolint.project.releases import Release

_PACKAGE = find_spec("dynamolint.rules")
_FOLDERS = _PACKAGE and _PACKAGE.submodule_search_locations
# The tables can be read and measured in a checkout that is not installed.
RULES_FOLDER = Path(next(iter(_FOLDERS))) if _FOLDERS else Path(__file__).parents[3] / "rules"
UNREADABLE, UNUSED_SUPPRESSION = "unreadable-file", "unused-suppression"

_HEADING = re.compile(r"# (DYN\d{3}) ([a-z-]+)\n\n(.+?)\n\n", re.DOTALL)


@dataclass(frozen=True)
class RulePage:
    code: str
    name: str
    summary: str
    folder: Path

    @property
    def text(self) -> str:
        return (self.folder / "README.md").read_text("utf-8")

    @cached_property
    def measurements(self) -> Measurements:
        return Measurements(self.folder)

    @property
    def programs(self) -> list[Path]:
        """Each witness, followed by its mended twin."""
        return sorted(self.folder.glob("witnesses/*.py"), key=lambda path: path.stem)

    @property
    def witnesses(self) -> list[Path]:
        return [path for path in self.programs if not path.stem.endswith(TWIN_SUFFIX)]


@cache
def all_rules() -> dict[str, RulePage]:
    """Return the rules by name, in the order of their codes."""
    pages = []
    for page in RULES_FOLDER.glob("*/README.md"):
        heading = _HEADING.match(page.read_text("utf-8"))
        if heading is None:
            raise ValueError(f"{page} must begin with `# CODE name` and a summary")
        pages.append(RulePage(heading[1], heading[2], " ".join(heading[3].split()), page.parent))
    return {page.name: page for page in sorted(pages, key=lambda page: page.code)}


def matching(selector: str) -> list[RulePage]:
    """Return the rules that a code, the start of a code, or a name stands for."""
    is_code = selector.upper().startswith("DYN")
    return [
        rule
        for rule in all_rules().values()
        if rule.name == selector or (is_code and rule.code.startswith(selector.upper()))
    ]


def resolve(selectors: Iterable[str]) -> list[RulePage]:
    found = []
    for selector in selectors:
        rules = matching(selector)
        if not rules and re.fullmatch(r"(?i)DYN\d{3}", selector):
            codes = (rule.code for rule in all_rules().values())
            closest = min(codes, key=lambda code: abs(int(code[3:]) - int(selector[3:])))
            raise unknown_choice("rule", selector, [closest])
        if not rules:
            choices = [word for rule in all_rules().values() for word in (rule.code, rule.name)]
            raise unknown_choice("rule", selector, choices)
        found += rules
    return list(dict.fromkeys(found))


@cache
def measured_releases() -> tuple[Release, ...]:
    """Return the releases on which the witnesses have been run. All rules share them."""
    rule = next(rule for rule in all_rules().values() if rule.programs)
    rows = (rule.measurements.outcomes(program.stem) for program in rule.programs)
    return tuple(sorted(set().union(*rows)))
