"""Regenerate the table of torch's operators from the type stubs of the installed torch."""

import ast
import importlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import torch

TABLE = Path(__file__).parent.parent / "src/dynamolint/analysis/models/torch/tables/torch_api.json"
STUBS = Path(torch.__file__).parent
_INTEGERS = re.compile(r"(\b(_int|int|SymInt|_size|_symsize|Size|Sequence|tuple|list|None)\b|\W)+")
_FLOAT = re.compile(r"(\b(_float|float|Number|_complex|PySymType|None)\b|\W)+")
_SCALARS = {"_int": "int", "_float": "float", "_bool": "bool", "None": "none", "Size": "size"}


def kind_of(annotation: ast.expr | None) -> str:
    text = ast.unparse(annotation) if annotation else ""
    if text in ("Tensor", "Self", "Tensor | None"):
        return "tensor"
    if "return_types" in text or re.match(r"(tuple|list)\[Tensor", text):
        return "tensors"
    return _SCALARS.get(text, "other")


def parameters(function: ast.FunctionDef, is_method: bool) -> Iterator[tuple[str, str]]:
    """Yield each way to pass an argument, by position or by name, with its annotation."""
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args][is_method:]
    named = [(parameter.arg, parameter) for parameter in (*positional, *signature.kwonlyargs)]
    rest = [(f"{len(positional)}+", signature.vararg)] if signature.vararg else []
    for place, parameter in (*((str(i), p) for i, p in enumerate(positional)), *named, *rest):
        yield place, ast.unparse(parameter.annotation) if parameter.annotation else "Any"


def describe(overloads: list[ast.FunctionDef], is_method: bool) -> str:
    kinds = {kind_of(overload.returns) for overload in overloads}
    kind = "mixed" if kinds == {"tensor", "tensors"} else min(kinds)
    accepted = defaultdict(list)
    for overload in overloads:
        for place, annotation in parameters(overload, is_method):
            accepted[place].append(annotation)
    sizes = [
        place
        for place, written in accepted.items()
        if not any("Tensor" in text for text in written)
        and any(_INTEGERS.fullmatch(text) and text != "None" for text in written)
    ]
    floats = [p for p, written in accepted.items() if all(map(_FLOAT.fullmatch, written))]
    return "; ".join([kind, " ".join(sizes), " ".join(floats)]).rstrip("; ")


def functions(body: list[ast.stmt], prefix: str) -> dict[str, str]:
    overloads = defaultdict(list)
    for node in body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            overloads[prefix + node.name].append(node)
    return {name: describe(found, prefix == "torch.Tensor.") for name, found in overloads.items()}


def stub(path: str) -> list[ast.stmt]:
    return ast.parse((STUBS / path).read_text("utf-8")).body


def numpy_functions() -> Iterator[str]:
    for part in ("", ".linalg", ".fft", ".random"):
        module = importlib.import_module(f"torch._numpy{part}")
        yield from (f"numpy{part}.{name}" for name in dir(module) if not name.startswith("_"))


def main() -> None:
    classes = {n.name: n for n in stub("_C/__init__.pyi") if isinstance(n, ast.ClassDef)}
    operators = {
        **functions(stub("_C/_VariableFunctions.pyi"), "torch."),
        **functions(stub("nn/functional.pyi"), "torch.nn.functional."),
        **functions(classes["TensorBase"].body, "torch.Tensor."),
    }
    table = {
        "operators": dict(sorted(operators.items())),
        "tensor_attributes": " ".join(sorted(dir(torch.Tensor))),
        "module_attributes": " ".join(sorted(dir(torch.nn.Module()))),
        "traceable_numpy": " ".join(sorted(numpy_functions())),
    }
    TABLE.write_text(json.dumps(table, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    main()
