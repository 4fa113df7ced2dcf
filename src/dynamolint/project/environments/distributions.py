"""What the installers recorded of each distribution."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dynamolint.project.environments.layout import names_in, text_of

RECORDS = (".dist-info", ".egg-info")

_NEEDS_TORCH = re.compile(r"(?i)^Requires-Dist: *torch(?![\w.-])(?!.*\bextra\b)", re.MULTILINE)
_TOP_OF_FILE = re.compile(r"^([^\W\d]\w*)(?:/[^,\n]*)?(?:\.[\w-]+)?\.(?:py|so|pyd),", re.MULTILINE)


def canonical(name: str) -> str:
    """Return the spelling in which the names of distributions are compared."""
    return re.sub(r"[-_.]+", "-", name).lower()


@dataclass
class Distribution:
    """One `.dist-info` or `.egg-info`. Its files are read when they are first needed."""

    path: Path

    @cached_property
    def _headers(self) -> str:
        files = (self.path / "METADATA", self.path / "PKG-INFO", self.path)
        return next(filter(None, map(text_of, files)), "").partition("\n\n")[0]

    def _header(self, name: str) -> str:
        found = re.search(rf"(?im)^{name}:(.*)", self._headers)
        return found[1].strip() if found else ""

    @property
    def name(self) -> str:
        """Its name as it spells it."""
        return self._header("Name") or self.path.stem.partition("-")[0]

    @property
    def version(self) -> str:
        """Its version, which is empty if the record is broken."""
        return self._header("Version")

    @property
    def needs_torch(self) -> bool:
        """Whether it requires torch, and not only for an extra."""
        return _NEEDS_TORCH.search(self._headers) is not None

    @cached_property
    def top_names(self) -> list[str]:
        """The names under which it is imported."""
        declared = text_of(self.path / "top_level.txt").split()
        return declared or sorted(set(_TOP_OF_FILE.findall(text_of(self.path / "RECORD"))))


def distributions_in(folder: Path) -> Iterator[tuple[str, Distribution]]:
    """Yield the distributions of a folder of `sys.path`, each with its canonical name."""
    for name in names_in(folder):
        if name.endswith(RECORDS):
            yield canonical(name.rpartition(".")[0].partition("-")[0]), Distribution(folder / name)
