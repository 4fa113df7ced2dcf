"""What the dotted names in packages without source stand for."""

from __future__ import annotations

from pathlib import Path

from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import FALSE, FLOAT, RECENT_VERSION, UNKNOWN, External, Value
from dynamolint.analysis.interpreter import modules
from dynamolint.analysis.interpreter.classes import library_class
from dynamolint.analysis.models.python.introspection import KINDS
from dynamolint.analysis.models.registry import CLASSES, MODELS, READ_IF_PRESENT, RENAMES, UNREAD
from dynamolint.analysis.models.torch.tables.names import canonical, is_module_class

# Each of these files is interpreted as if it were the source of its package.
_STAND_INS = {path.stem: path for path in (Path(__file__).parent / "stand_ins").glob("*.pyi")}
_KNOWN_CONSTANTS = {"torch.__version__": RECENT_VERSION, "typing.TYPE_CHECKING": FALSE} | {
    f"{package}.{name}": FLOAT
    for package in ("math", "numpy", "torch")
    for name in ("pi", "e", "inf", "nan")
}
_KNOWN_CONSTANTS |= {f"inspect.Parameter.{name}": kind for name, kind in KINDS.items()}


def named(run: Run, name: str) -> Value:
    """Return what a dotted name stands for."""
    name = _renamed(name)
    package = name.partition(".")[0]
    if package in _STAND_INS and package != name:
        stand_in = modules.load(run, _STAND_INS[package])
        if known := modules.global_value(run, stand_in, name.rpartition(".")[2]):
            return known
    if is_module_class(name) or name in CLASSES:
        return library_class(run, name)
    if name.startswith("torch.version."):  # such as `hip`, which most builds lack
        return UNKNOWN
    return _KNOWN_CONSTANTS.get(name) or External(name)


def _renamed(name: str) -> str:
    name = canonical(name)
    for pattern, renamed in RENAMES:
        if match := pattern.fullmatch(name):
            name = match.expand(renamed)
    return name


def is_modelled(name: str) -> bool:
    """Whether a class or a function has a model, which says more than a walk of its source."""
    name = _renamed(name)
    if name in CLASSES or name in MODELS:
        return name not in READ_IF_PRESENT
    return any(one.fullmatch(name) for one in UNREAD)


def is_starred(package: str, name: str) -> bool:
    """Whether `import *` of a package without source is likely to bind a name."""
    return package == "torch.func" or (package in ("torch.nn", "typing") and name[:1].isupper())
