"""pip's requirements files, with the files that they include."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from dynamolint.project.config_files import read_config_text
from dynamolint.project.declarations.model import Declaration, RequirementList, Role
from dynamolint.project.declarations.spellings import from_conda, from_pip
from dynamolint.project.project import absolute, shown_path

_COMMENT = re.compile(r"(^|[ \t])#.*", re.MULTILINE)
_INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[\s=]*(.+)")
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]*")
_OPTIONS = re.compile(r"(?:^|\s)--?[a-zA-Z].*")
_CONDA_EXPORT = re.compile(r"[\w.-]+=[\w.+]+=\w[\w.]*")
_PYTHON_RANGE = re.compile(r"; *\(*python_\w*version *[>=]=")


@dataclass
class PipFiles:
    """Reads requirements files, and remembers which, so that an included one is not a list too."""

    notices: list[str]
    seen: set[Path] = field(default_factory=set)

    def read(self, role: Role, path: Path) -> RequirementList:
        return RequirementList.of(role, self._in_file(path, set()))

    def read_lines(self, role: Role, path: Path, lines: Iterable[str]) -> RequirementList:
        """Read lines that another kind of file holds."""
        return RequirementList.of(role, self._in_lines(path, "\n".join(lines), set()))

    def read_named(self, role: Role, path: Path, names: Iterable[str]) -> RequirementList:
        return self.read_lines(role, path, (f"-r {name}" for name in names))

    def _in_file(self, path: Path, visited: set[Path]) -> Iterator[Declaration | None]:
        if path.resolve() not in visited:
            visited.add(path.resolve())
            self.seen.add(path)
            yield from self._in_lines(path, read_config_text(path), visited)

    def _in_lines(self, path: Path, text: str, visited: set[Path]) -> Iterator[Declaration | None]:
        joined = re.sub(r"\\[ \t]*(\n|$)", "", _COMMENT.sub("", text))
        lines = [line.strip() for line in joined.splitlines()]
        texts = [_OPTIONS.sub("", _EDITABLE.sub("", line)) for line in lines]
        is_export = _repeats_python_range([*filter(None, texts)])
        for line, requirement in zip(lines, texts, strict=True):
            if include := _INCLUDE.match(line):
                yield from self._in_included(path, include[1].strip("\"'"), visited)
            elif _CONDA_EXPORT.fullmatch(requirement):
                yield from_conda(path, requirement)
            elif found := from_pip(path, requirement):
                yield _for_every_python(found) if is_export else found

    def _in_included(
        self, path: Path, name: str, visited: set[Path]
    ) -> Iterator[Declaration | None]:
        included = absolute(path.parent / name.removeprefix("file:").replace("\\", "/"))
        if is_file(included):
            yield from self._in_file(included, visited)
        else:
            self.notices.append(
                f"{shown_path(path)} includes `{name}`, which is not a file here, "
                "so what that says about torch was not read"
            )


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, say no to a name that is too long to be one."""
    try:
        return path.is_file()
    except OSError:
        return False


def _repeats_python_range(requirements: list[str]) -> bool:
    """`poetry export` puts the project's own range of Pythons on every line."""
    is_telling = len(requirements) > 1 or any(" and python_" in text for text in requirements)
    names = [re.split(r"[^\w.-]", text)[0] for text in requirements]
    is_forked = names.count("torch") > 1
    return is_telling and not is_forked and all(map(_PYTHON_RANGE.search, requirements))


def _for_every_python(found: Declaration) -> Declaration:
    is_for_platform = re.search(r"platform|os_name|extra", found.marker)
    return found if is_for_platform else replace(found, marker="")
