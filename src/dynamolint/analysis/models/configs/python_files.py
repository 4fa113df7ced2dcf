"""mmengine's configs, which are Python files of dicts, as plain data. Nothing in them is run."""

from __future__ import annotations

import ast
import os
from pathlib import Path

from dynamolint.analysis import policy
from dynamolint.analysis.syntax.newer_syntax import statements_in
from dynamolint.analysis.syntax.sources import Sources
from dynamolint.project.config_files import strings

_BASES, _REPLACES = "_base_", "_delete_"


class PythonConfig:
    """One config with all that it inherits. `...` stands for a value that only a run can tell."""

    def __init__(self, sources: Sources, path: Path) -> None:
        self._sources, self._left = sources, policy.CONFIG_VALUES
        self.data = self._read(path, ())

    def _read(self, path: Path, heirs: tuple[Path, ...]) -> dict[str, object]:
        if path in heirs or self._left < 0 or not self._sources.is_own(path):
            return {}
        own: dict[str, object] = {}
        for statement in statements_in(self._sources.text(path)):
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    own[name] = self._value(value, own)
        inherited: dict[str, object] = {}
        for name in strings(own.pop(_BASES, None)):
            inherited |= self._read(Path(os.path.normpath(path.parent / name)), (*heirs, path))
        return self._merged(inherited, own)

    def _value(self, node: ast.expr, known: dict[str, object]) -> object:
        self._left -= 1
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return known.get(name, ...)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self._value(item, known) for item in items]
            case ast.Call(func=ast.Name(id="dict"), args=[], keywords=given):
                return {one.arg: self._value(one.value, known) for one in given if one.arg}
            case ast.Dict(keys=keys, values=values):
                pairs = zip(keys, values, strict=True)
                return {k.value: self._value(v, known) for k, v in pairs if type(k) is ast.Constant}
        return ...

    def _merged(self, old: object, new: dict[str, object]) -> dict[str, object]:
        below = old if isinstance(old, dict) and not new.get(_REPLACES) else {}
        result = dict(below)
        for key, value in new.items():
            self._left -= 1
            is_section = isinstance(value, dict) and self._left > 0
            result[key] = self._merged(below.get(key), value) if is_section else value  # type: ignore[arg-type]
        result.pop(_REPLACES, None)
        return result
