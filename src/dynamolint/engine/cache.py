"""Remembering each root's result with the files that it read. The cache is plain JSON."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from dynamolint.analysis.domain.observations import Observations
from dynamolint.analysis.planning.plans import Plan, Root
from dynamolint.analysis.syntax.indexes import Index
from dynamolint.analysis.syntax.outlines import Outline, exports_of, outline_of
from dynamolint.engine.catalog import RULES_FOLDER
from dynamolint.project import data_files
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.hub_cache import hub_cache
from dynamolint.project.imports import importable_names
from dynamolint.project.project import Project
from dynamolint.project.text import SETTLING_NANOSECONDS
from dynamolint.project.writing import write_atomically

FOLDER = ".dynamolint_cache"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


@cache
def _tool_stamp() -> str:
    """It changes with the code of dynamolint, of its rules and of LibCST."""
    from importlib.util import find_spec

    def stamps(folder: str) -> Iterator[object]:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name.endswith((".py", ".pyi", "api.json")):
                yield entry.name, entry.stat().st_mtime_ns, entry.stat().st_size
            elif entry.is_dir() and entry.name not in ("witnesses", "__pycache__"):
                yield from stamps(entry.path)

    parser = find_spec("libcst")
    installed = Path(parser.origin).stat().st_mtime_ns if parser and parser.origin else None
    own = [*stamps(str(Path(__file__).parent.parent)), *stamps(str(RULES_FOLDER))]
    return digest(repr((own, installed, sys.version_info[:2])))


class Cache:
    """It can outlive a check, as in the editor: call `begin` before each."""

    def __init__(self, project: Project, *, is_on_disk: bool) -> None:
        settings = project.settings
        shaping = (settings.entry_points, settings.compile_functions, project.search_paths)
        self._key = digest(
            repr((_tool_stamp(), project.root, project.is_isolated, shaping, hub_cache()))
        )
        self._path = project.root / FOLDER / "results.json" if is_on_disk else None
        self._stored: dict[str, Any] = self._load()
        self._is_changed = False
        self.begin(project)

    def _load(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError, RecursionError):
            if self._path is not None and self._path.is_file():
                check, _, body = self._path.read_text("ascii").partition("\n")
                if check == digest(self._key + body):
                    return dict(json.loads(body))
        return {"files": {}, "roots": {}, "listings": {}, "groups": {}, "layout": "", "plan": None}

    def begin(self, project: Project) -> None:
        self._project = project
        self._texts: dict[Path, str] = {}
        self._digests: dict[str, str] = {}
        self._exports: dict[str, str] = {}
        self._buffers = {str(path) for path in project.buffers}
        installed = [project.environment.stamp, project.releases] if project.environment else []
        layout = digest("\n".join(map(str, [*project.modules, *project.siblings, *installed])))
        listings = self._stored["listings"].items()
        # Any new or lost module can change what an import means.
        if layout != self._stored["layout"] or any(_listing(f) != seen for f, seen in listings):
            self._stored.update(roots={}, listings={}, groups={}, layout=layout, plan=None)
            self._is_changed = True

    def text(self, path: Path) -> str:
        if path.name == data_files.LISTING:
            return "\n".join(map(str, self._project.data_files))
        if path.name.endswith(data_files.SUFFIXES) or path.parent.name == "refs":
            return data_files.state_of(path)
        if path not in self._texts:
            try:
                self._texts[path] = self._project.text(path)
            except UnreadableSourceError as error:
                self._texts[path] = f"\n# {error} ({error.line})\n"
        return self._texts[path]

    def digest_of(self, name: str) -> str:
        if name not in self._digests:
            known, stamp = self._stored["files"].get(name), self._stamp(name)
            if known is None or stamp is None or known["stamp"] != stamp:
                found = digest(self.text(Path(name)))
                known = known if known and known["digest"] == found else {"digest": found}
                self._is_changed |= known.get("stamp", "") != stamp
                self._stored["files"][name] = known = {**known, "stamp": stamp}
            self._digests[name] = known["digest"]
        return self._digests[name]

    def _stamp(self, name: str) -> list[int] | None:
        try:
            status = os.stat(name)  # noqa: PTH116 (a thousand paths are slow to make)
        except OSError:
            return None
        is_settled = time.time_ns() - status.st_ctime_ns > SETTLING_NANOSECONDS
        stamp = [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
        return stamp if is_settled and name not in self._buffers else None

    def _facts_of(self, name: str) -> dict[str, Any]:
        """Return what is stored about the present text of a file."""
        self.digest_of(name)
        known: dict[str, Any] = self._stored["files"][name]
        return known

    def outline(self, path: Path) -> Outline:
        known = self._facts_of(str(path))
        if "outline" not in known:
            known["outline"] = outline_of(self.text(path), self._project.compile_words)
        return Outline(*known["outline"])

    def index(self, path: Path) -> Index:
        """Return a file's index. It is stored as one string, which a warm run need not decode."""
        known = self._facts_of(str(path))
        if "index" in known:
            return Index.from_json(json.loads(known["index"]))
        from dynamolint.analysis.syntax.indexing import index_of  # a warm run parses nothing

        index = index_of(self.text(path), self._project.compile_words)
        known["index"], self._is_changed = json.dumps(index, separators=(",", ":")), True
        return index

    def _is_fresh(self, read: dict[str, str]) -> bool:
        return all(self.digest_of(name) == seen for name, seen in read.items())

    def plan(self, shape: str) -> tuple[Plan | None, set[Path]]:
        """Return the last plan if no outline has changed, and the files edited since."""
        known = self._stored["plan"]
        if known is None or known["shape"] != shape:
            return None, set()
        pairs = zip(self._project.modules, known["digests"], strict=True)
        edited = {path for path, seen in pairs if self.digest_of(str(path)) != seen}
        return Plan.from_json(known["plan"]), edited

    def keep_plan(self, shape: str, plan: Plan) -> None:
        digests = [self.digest_of(str(path)) for path in self._project.modules]
        self._stored["plan"] = {"shape": shape, "digests": digests, "plan": plan.to_json()}
        self._is_changed = True

    def has_result(self, root: Root) -> bool:
        known = self._stored["roots"].get(root.key)
        if known is None or not self._is_fresh(known["read"]):
            return False
        if any(self._exports_of(group) != seen for group, seen in known["skimmed"].items()):
            return False
        searched = known["observed"].get("searched", ())
        if not searched or known["everything"] == self._everything():
            return True
        texts = [self.text(path) for path in self._project.modules]
        return all(sum(word in text for text in texts) == was for word, was in searched)

    def result(self, root: Root) -> Observations | None:
        if not self.has_result(root):
            return None
        return Observations.from_json(self._stored["roots"][root.key]["observed"])

    def _exports_of(self, group: str) -> str:
        """Many roots skim the same thousand files, so such a list is stored once, by its digest."""
        if group not in self._exports:
            self._exports[group] = digest(
                "".join(map(self._exports_in, self._stored["groups"][group]))
            )
        return self._exports[group]

    def _exports_in(self, name: str) -> str:
        known = self._facts_of(name)
        if "exports" not in known:
            known["exports"] = digest(exports_of(self.text(Path(name))))
        return str(known["exports"])

    def _everything(self) -> str:
        return digest("".join(self.digest_of(str(path)) for path in self._project.modules))

    def keep(self, root: Root, observed: Observations) -> None:
        self._stored["listings"].update((folder, _listing(folder)) for folder in observed.listed)
        if observed.failure is None:
            self._is_changed = True
            groups = (
                {digest("\n".join(observed.skimmed)): observed.skimmed} if observed.skimmed else {}
            )
            self._stored["groups"].update(groups)
            self._stored["roots"][root.key] = {
                "skimmed": {group: self._exports_of(group) for group in groups},
                "read": {name: self.digest_of(name) for name in observed.read},
                "everything": self._everything() if observed.searched else "",
                "observed": observed.to_json(),
            }

    def save(self) -> None:
        """A cache that cannot be written only costs time."""
        if self._path is None or not self._is_changed or self._path.parent.is_symlink():
            return
        body = json.dumps(self._stored, separators=(",", ":"))
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            for path, text in (
                (self._path.with_name(".gitignore"), "*\n"),
                (self._path, f"{digest(self._key + body)}\n{body}"),
            ):
                if not path.is_symlink():  # a checkout can bring links that lead anywhere
                    write_atomically(path, text.encode("ascii"), is_durable=False)
        self._is_changed = False


def _listing(folder: str) -> str:
    return digest(" ".join(sorted(importable_names(folder))))
