"""Remembering each root's result for as long as nothing that it depends on changes."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec

from dynamolint.analysis.domain.observations import Observations
from dynamolint.analysis.planning.plans import Plan, Root
from dynamolint.analysis.syntax.configs import Configs, searched_among
from dynamolint.analysis.syntax.indexes import Index
from dynamolint.analysis.syntax.inputs import Inputs
from dynamolint.analysis.syntax.outlines import Outline, exports_of, outline_of
from dynamolint.engine import stored
from dynamolint.engine.catalog import RULES_FOLDER
from dynamolint.engine.stored import Stored, StoredFile, StoredResult
from dynamolint.project import data_files
from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.hub_cache import hub_cache
from dynamolint.project.imports import listing_digest
from dynamolint.project.lookups import Lookups
from dynamolint.project.project import Project
from dynamolint.project.questions import Asked, Questioned, digest
from dynamolint.project.text import SETTLING_NANOSECONDS

FOLDER = ".dynamolint_cache"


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
        self._path = project.root / FOLDER / "results.msgpack" if is_on_disk else None
        self._stored = stored.load(self._path, self._key) if self._path else Stored()
        self._is_changed = False
        self.begin(project)

    def begin(self, project: Project) -> None:
        """Drop the results whose searches and questions have other answers in this project."""
        self._project = project
        self._texts: dict[Path, str] = {}
        self._unreadable: set[Path] = set()
        self._files: dict[str, StoredFile] = {}
        self._exports: dict[str, str] = {}
        self._buffers = {str(path) for path in project.buffers}
        environment = project.environment
        installed = digest(repr((environment.packages, project.releases))) if environment else ""
        if installed != self._stored.installed:
            self._stored = Stored(self._stored.files, installed=installed)
            self._is_changed = True
        modules = {name: self.digest_of(name) for name in map(str, project.modules)}
        self._review_searches(modules)
        self._review_layout(modules)
        self._review_configs()
        self._stored.modules = modules

    def _review_searches(self, modules: Mapping[str, str]) -> None:
        kept = self._stored
        edited = {name for name, _ in modules.items() ^ kept.modules.items()}
        if not edited:
            return
        self._is_changed = True
        kept.edited_since_plan |= edited
        present = [Path(name) for name in edited if name in modules] if kept.holders else []
        texts = {str(path): self.text(path) for path in present}
        texts.update((str(path), "") for path in self._unreadable.intersection(present))
        changed = {
            word
            for word, holders in kept.holders.items()
            if edited.intersection(holders) != {name for name in texts if word in texts[name]}
        }
        kept.holders = {word: held for word, held in kept.holders.items() if word not in changed}
        kept.results = {
            k: one for k, one in kept.results.items() if changed.isdisjoint(one.searched)
        }

    def _review_layout(self, modules: Mapping[str, str]) -> None:
        kept, environment = self._stored, self._project.environment
        neighbours = digest(repr((self._project.siblings, environment and environment.stamp)))
        if (
            modules.keys() == kept.modules.keys()
            and neighbours == kept.neighbours
            and all(listing_digest(folder) == seen for folder, seen in kept.listings.items())
        ):
            return
        self._forget_stale(modules)
        lookups = Lookups(self._project)
        kept.of_modules = self._asked_again(kept.of_modules, lookups)
        kept.neighbours, kept.listings, kept.plan = neighbours, lookups.listed, None

    def _review_configs(self) -> None:
        kept = self._stored
        if kept.of_configs and (present := self._configs_digest()) != kept.configs:
            kept.of_configs = self._asked_again(kept.of_configs, Configs(self._project))
            kept.configs = present

    def _asked_again(self, asked: Asked, questioned: Questioned) -> Asked:
        """Return the questions whose answers stand, and drop the results that rest on others."""
        kept = self._stored
        seals = {key: one.seals.split() for key, one in kept.results.items()}
        wanted = asked.keys() & set().union(*seals.values())
        changed = {seal for seal in wanted if not questioned.still_answers(asked[seal], seal)}
        kept.results = {key: kept.results[key] for key in seals if changed.isdisjoint(seals[key])}
        self._is_changed = True
        return {seal: asked[seal] for seal in wanted - changed}

    def _forget_stale(self, modules: Mapping[str, str]) -> None:
        """Without this, the cache would grow with every file that is renamed."""
        kept = self._stored
        kept.results = {key: one for key, one in kept.results.items() if self._is_fresh(one)}
        results = kept.results.values()
        kept.groups = {group: kept.groups[group] for one in results for group in one.skimmed}
        kept.holders = {word: kept.holders[word] for one in results for word in one.searched}
        used = set(modules).union(*(one.read for one in results), *kept.groups.values())
        kept.files = {name: self._file(name) for name in used}
        self._files = dict(kept.files)

    def _configs_digest(self) -> str:
        files = self._project.data_files
        searched = searched_among([path for path in files if path.suffix in data_files.JSON])
        searched += [path for path in files if path.suffix not in data_files.JSON]
        return digest("\n".join([*map(str, files), *map(self.digest_of, map(str, searched))]))

    def text(self, path: Path) -> str:
        if path.name.endswith(data_files.SUFFIXES) or path.parent.name == "refs":
            return data_files.state_of(path)
        if path not in self._texts:
            try:
                self._texts[path] = self._project.text(path)
            except UnreadableSourceError as error:
                self._texts[path] = f"\n# {error} ({error.line})\n"
                self._unreadable.add(path)
        return self._texts[path]

    def digest_of(self, name: str) -> str:
        return self._file(name).digest

    def _file(self, name: str) -> StoredFile:
        """Return what is stored about the present text of a file."""
        if name not in self._files:
            known, stamp = self._stored.files.get(name), self._stamp(name)
            if known is None or stamp is None or known.stamp != stamp:
                found = digest(self.text(Path(name)))
                known = known if known and known.digest == found else StoredFile(found)
                self._is_changed |= known.stamp != stamp
                known.stamp = stamp
            self._files[name] = self._stored.files[name] = known
        return self._files[name]

    def _stamp(self, name: str) -> tuple[int, int, int] | None:
        try:
            status = os.stat(name)  # noqa: PTH116 (a thousand paths are slow to make)
        except OSError:
            return None
        is_settled = time.time_ns() - status.st_ctime_ns > SETTLING_NANOSECONDS
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        return stamp if is_settled and name not in self._buffers else None

    def outline(self, path: Path) -> Outline:
        known = self._file(str(path))
        if known.outline is None:
            known.outline = outline_of(self.text(path), self._project.compile_words)
        return known.outline

    def index(self, path: Path) -> Index:
        known = self._file(str(path))
        if known.index:
            return msgspec.msgpack.decode(known.index, type=Index)
        from dynamolint.analysis.syntax.indexing import index_of  # a warm run parses nothing

        index = index_of(self.text(path), self._project.compile_words)
        known.index, self._is_changed = msgspec.msgpack.encode(index), True
        return index

    def plan(self, shape: str) -> tuple[Plan | None, set[Path]]:
        """Return the last plan if no outline has changed, and the files edited since."""
        kept = self._stored
        if kept.plan is None or kept.plan_shape != shape:
            return None, set()
        return kept.plan, set(map(Path, kept.edited_since_plan))

    def keep_plan(self, shape: str, plan: Plan) -> None:
        kept = self._stored
        kept.plan, kept.plan_shape, kept.edited_since_plan = plan, shape, set()
        kept.listings = plan.listed | kept.listings
        self._is_changed = True

    def result(self, root: Root) -> Observations | None:
        known = self._stored.results.get(root.key)
        return known.observed if known is not None and self._is_fresh(known) else None

    def _is_fresh(self, result: StoredResult) -> bool:
        return all(self._file(name).digest == seen for name, seen in result.read.items()) and all(
            self._exports_of(group) == seen for group, seen in result.skimmed.items()
        )

    def _exports_of(self, group: str) -> str:
        if group not in self._exports:
            files = self._stored.groups[group]
            self._exports[group] = digest("".join(map(self._exports_in, files)))
        return self._exports[group]

    def _exports_in(self, name: str) -> str:
        known = self._file(name)
        known.exports = known.exports or digest(exports_of(self.text(Path(name))))
        return known.exports

    def keep(self, root: Root, observed: Observations) -> None:
        kept, inputs = self._stored, observed.inputs
        if observed.failure is not None or inputs is None:
            return
        self._keep_answers(inputs)
        groups = {digest("\n".join(inputs.skimmed)): inputs.skimmed} if inputs.skimmed else {}
        kept.groups |= groups
        kept.results[root.key] = StoredResult(
            replace(observed, inputs=None),
            {name: self.digest_of(name) for name in inputs.read},
            {group: self._exports_of(group) for group in groups},
            list(inputs.searched),
            " ".join([*inputs.of_modules, *inputs.of_configs]),
        )
        self._is_changed = True

    def _keep_answers(self, inputs: Inputs) -> None:
        kept = self._stored
        if inputs.of_configs and not kept.of_configs:
            kept.configs = self._configs_digest()
        kept.of_modules |= inputs.of_modules
        kept.of_configs |= inputs.of_configs
        kept.holders |= inputs.searched
        # A folder that has changed since it was first seen must still look changed to the next run.
        for folder in inputs.listed.keys() - kept.listings.keys():
            kept.listings[folder] = inputs.listed[folder]

    def save(self) -> None:
        if self._path is not None and self._is_changed:
            stored.save(self._path, self._key, self._stored)
            self._is_changed = False
