"""What the `.pth` and `.egg-link` files of a `site-packages` add, as editable installs do."""

import ast
import os
from pathlib import Path

from dynamolint.project.environments.layout import names_in, text_of
from dynamolint.project.python_trees import tree_or_empty


class Additions:
    """The folders of `sys.path` that some sites lead to, and the modules that hooks provide."""

    def __init__(self) -> None:
        self.folders: list[Path] = []
        self.mapped: dict[str, Path] = {}
        """For a dotted name, its package's folder or its module's path without the suffix."""

    def add_site(self, site: Path) -> None:
        """Add a folder and all that it points to, in Python's order."""
        if not self._add_folder(site):
            return
        for name in names_in(site):
            if name.endswith(".egg-link"):
                self._add_folder(site / text_of(site / name).partition("\n")[0].strip())
            elif name.endswith(".pth") and not name.startswith("."):
                for line in text_of(site / name).splitlines():
                    if line.startswith(("import ", "import\t")):
                        self._add_hooks(site, line)
                    elif line.strip() and not line.startswith("#"):
                        self._add_folder(site / line.rstrip())

    def _add_folder(self, folder: Path) -> bool:
        folder = _normal(folder)
        is_new = folder not in self.folders and os.path.isdir(folder)  # noqa: PTH112 (it never raises)
        self.folders += [folder] * is_new
        return is_new

    def _add_hooks(self, site: Path, line: str) -> None:
        for node in ast.walk(tree_or_empty(line)):
            match node:
                case ast.Call(ast.Attribute(attr="addsitedir"), [ast.Constant(str(folder)), *_]):
                    self.add_site(site / folder)
                case ast.alias(name) if name.startswith("_"):
                    self._add_finder(site, text_of(site / f"{name}.py"))

    def _add_finder(self, site: Path, text: str) -> None:
        """Read the table of setuptools, or the calls that `editables` writes for hatch and PDM."""
        for node in (
            ast.walk(tree_or_empty(text)) if "MAPPING" in text or "map_module" in text else ()
        ):
            pairs: list[tuple[ast.expr | None, ast.expr]] = []
            match node:
                case ast.Assign([ast.Name("MAPPING")], ast.Dict(keys, values)) | ast.AnnAssign(
                    ast.Name("MAPPING"), _, ast.Dict(keys, values)
                ):
                    pairs += zip(keys, values, strict=True)
                case ast.Call(ast.Attribute(attr="map_module"), [key, value]):
                    pairs.append((key, value))
            for pair in pairs:
                match pair:
                    case ast.Constant(str(name)), ast.Constant(str(target)):
                        path = _normal(site / target.removesuffix(".py"))
                        path = path.parent if path.name == "__init__" else path
                        self.mapped.setdefault(name, path)


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))
