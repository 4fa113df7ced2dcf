"""Which module an import names, in a project whose notebooks write modules."""

from pathlib import Path

from dynamolint.project.imports import ImportResolver
from dynamolint.project.notebooks import name_in_notebook
from dynamolint.project.project import Project


def resolver_for(project: Project) -> ImportResolver:
    if project.notebooks.written:
        return _LayeredResolver(project)
    return ImportResolver(
        project.root, project.files, project.search_paths, project.siblings, project.environment
    )


class _LayeredResolver(ImportResolver):
    """Lays the modules that each notebook writes over the folder that the notebook is in."""

    def __init__(self, project: Project) -> None:
        super().__init__(
            project.root, project.files, project.search_paths, project.siblings, project.environment
        )
        written = project.notebooks.written
        self._notebook_of = dict(written)
        for module, notebook in written.items():
            for entry in (module, *module.parents)[: len(module.parts) - len(notebook.parts)]:
                self._notebook_of[entry.parent] = notebook
                names = self._listings.get(entry.parent, frozenset())
                self._listings[entry.parent] = names | {entry.name}
        self._folders = [f for f in self._listings if self._as_written(f) == f]

    def relative(self, name: str, level: int, importer: Path) -> Path | None:
        if importer.parent not in self._notebook_of:
            return super().relative(name, level, importer)
        written = self._as_written(importer)
        is_inside = level <= len(written.parts) - len(self._notebook_of[importer].parts)
        found = super().relative(name, level, written) if is_inside else None
        return found or super().relative(name, level, self._on_disk(importer))

    def submodule(self, module: Path, name: str) -> Path | None:
        found = super().submodule(module, name)
        if found or (module.suffix == ".py" and module.name != "__init__.py"):
            return found
        folder = self._on_disk(module.parent if module.suffix == ".py" else module)
        layers = [folder, *(f for f in self._folders if self._on_disk(f) == folder)]
        return next(filter(None, (self._descend(layer, [name]) for layer in layers)), None)

    def module_names(self, path: Path) -> list[str]:
        if path.parent not in self._notebook_of:
            return super().module_names(path)
        *folders, name = name_in_notebook(path, self._notebook_of[path])
        own = ".".join([*folders, name.removesuffix(".py")]).removesuffix(".__init__")
        return list(dict.fromkeys([own, *super().module_names(self._on_disk(path))]))

    def _bases_of(self, importer: Path, may_be_script: bool) -> list[Path]:
        notebook = self._notebook_of.get(importer)
        if notebook is None:
            return super()._bases_of(importer, may_be_script)
        own = notebook if importer == notebook else self._as_written(importer.parent)
        near = [notebook] if "__init__.py" in self._list(own) else [own, notebook]
        on_disk = self._import_bases(self._on_disk(own), may_be_script)
        # `%cd`, `sys.path` or an absolute target can put any of its folders on the path.
        far = [folder for folder in self._folders if self._notebook_of[folder] == notebook]
        return list(dict.fromkeys([*near, *on_disk, *far]))

    def _package(self, folder: Path) -> Path | None:
        return super()._package(folder) or (folder if folder in self._notebook_of else None)

    def _as_written(self, path: Path) -> Path:
        notebook = self._notebook_of[path]
        return notebook.joinpath(*name_in_notebook(path, notebook))

    def _on_disk(self, path: Path) -> Path:
        notebook = self._notebook_of.get(path)
        return notebook.parent.joinpath(*name_in_notebook(path, notebook)) if notebook else path
