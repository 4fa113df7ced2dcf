"""From the chosen modules to statements that may be tried."""

import importlib
import inspect
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tools.probing import arguments, subjects

_LINE = re.compile(r"(\S+): ([\w ]+)(.*)")
_MADE_IN_PLACE = ("torch.Tensor", "numpy.ndarray")


class Probe(NamedTuple):
    name: str
    topic: str
    expressions: list[str]
    """Each calls it in another way. Most are refused by eager code."""
    held: str = "None"
    """What `held` stands for in them, which is made before the compiled call."""
    may_be_entered: bool = False
    """If it gives a context manager, that is what it is for."""


def import_into(names: dict[str, Any], dotted: str) -> None:
    """Import as much of a dotted name as is a module on this release."""
    parts = dotted.split(".")
    for length in range(1, len(parts) + 1):
        try:
            importlib.import_module(".".join(parts[:length]))
        except ImportError:
            return
        names[parts[0]] = importlib.import_module(parts[0])


def _public(owner: object, prefix: str) -> Iterator[tuple[str, Any]]:
    for name in sorted(dir(owner)):
        if not name.startswith("_") and not subjects.LEFT_OUT.fullmatch(f"{prefix}.{name}"):
            yield name, getattr(owner, name, None)


def _is_offered(module: Any, name: str, value: object) -> bool:
    """Leave out what a module only imports, and torch's undocumented kernels."""
    if not callable(value) or (inspect.isclass(value) and issubclass(value, BaseException)):
        return False
    if module.__name__.startswith("torch"):
        is_own = (getattr(value, "__module__", None) or "torch").startswith("torch")
        is_described = bool(value.__doc__) or name.startswith(("is_", "get_"))
        return is_own and is_described and not inspect.isclass(value)
    return name in getattr(module, "__all__", [name])


def _of_modules(names: dict[str, Any]) -> Iterator[Probe]:
    for modules, lists in (
        (subjects.TORCH_MODULES, arguments.TENSORS),
        (subjects.NUMPY_MODULES, arguments.ARRAYS),
        (subjects.PYTHON_MODULES, arguments.PLAIN),
    ):
        for dotted in modules:
            import_into(names, dotted)
            try:
                module = importlib.import_module(dotted)
            except ImportError:
                continue
            for name, value in _public(module, dotted):
                if _is_offered(module, name, value):
                    calls = [f"{dotted}.{name}({given})" for given in (*lists, "")]
                    yield Probe(f"{dotted}.{name}", "", calls)


def _as_method(name: str, given: str) -> str:
    receiver, _, others = given.partition(", ")
    return f"{receiver}.{name}({others})"


def _of_objects(names: dict[str, Any]) -> Iterator[Probe]:
    for owner, maker in subjects.OBJECTS.items():
        import_into(names, owner.removesuffix("()"))
        for name, value in _public(type(eval(maker, names)), owner):
            if owner in _MADE_IN_PLACE and not callable(value):
                reads = [f"{one}.{name}" for one in (maker, "(w * 2)")[: 1 + ("torch" in owner)]]
                yield Probe(f"{owner}.{name}", "attribute", reads)
            elif owner in _MADE_IN_PLACE:
                lists = arguments.TENSORS if "torch" in owner else arguments.ARRAYS
                copies = (one for one in lists if re.match(r"\w\.(clone|copy)\(\)(,|$)", one))
                yield Probe(f"{owner}.{name}", "", [_as_method(name, one) for one in copies])
            elif callable(value):
                lists = arguments.MODULES if owner == "torch.nn.Module" else arguments.PLAIN
                calls = [f"held.{name}({given})" for given in ("", *lists)]
                yield Probe(f"{owner}.{name}", "", calls, maker)


def _written_out(names: dict[str, Any]) -> Iterator[Probe]:
    makers = subjects.OBJECTS | subjects.HOLDERS
    for topic, text in subjects.WRITTEN_OUT.items():
        for owner, functions, rest in _LINE.findall(text):
            import_into(names, owner.removesuffix("()"))
            lists = re.split(r"(?<=\)) (?=\()", rest or "()")
            # Dynamo may follow an object that it saw being made, and not one that it is given.
            starts = ["held.", f"{makers[owner]}."] if owner in makers else [f"{owner}."]
            for name in functions.split():
                calls = [f"{start}{name}{given}" for given in lists for start in starts]
                calls = [call.removeprefix("builtins.") for call in calls]
                is_data = topic == "file" or owner in ("io", "builtins", "pathlib", "logging")
                yield Probe(f"{owner}.{name}", topic, calls, makers.get(owner, "None"), not is_data)
    for owner, maker in subjects.HOLDERS.items():
        if owner.startswith(("threading.", "torch.")):
            yield Probe(owner, "", ["held"], maker, may_be_entered=True)


def all_probes(names: dict[str, Any]) -> list[Probe]:
    """Return a probe for each name, and import what they need into these globals."""
    forms = (Probe(name, "form", [code]) for name, code in subjects.FORMS.items())
    found = (*_of_modules(names), *_of_objects(names), *_written_out(names), *forms)
    return list({probe.name: probe for probe in found}.values())
