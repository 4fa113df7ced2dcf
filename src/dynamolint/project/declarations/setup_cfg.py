"""The requirements in setup.cfg."""

import re
from collections.abc import Iterator
from pathlib import Path

from dynamolint.project.config_files import read_ini
from dynamolint.project.declarations.model import RequirementList, Role, role_of_extra
from dynamolint.project.declarations.pip_files import PipFiles

# A semicolon parts two requirements, unless a marker follows it.
_SEPARATOR = re.compile(
    r"""\n|;(?![\s(]*(["']|(python_|sys_|os_|platform_|implementation_)\w+\s*([<>=!~]=?=?|not|in)"""
    r"""[\sin]*["']|extra\s*[=!]=))"""
)


def setup_cfg_lists(path: Path, files: PipFiles) -> Iterator[RequirementList]:
    sections = read_ini(path)
    options = sections.get("options", {})
    values = [(Role.MAIN, options.get(key, "")) for key in ("install_requires", "install-requires")]
    for name, value in sections.get("options.extras_require", {}).items():
        values.append((role_of_extra(name), value))
    for role, value in values:
        if value.strip().startswith("file:"):
            names = value.strip().removeprefix("file:").split(",")
            yield files.read_named(role, path, filter(None, map(str.strip, names)))
        elif value.strip():
            yield files.read_lines(role, path, _SEPARATOR.sub("\n", value).splitlines())
