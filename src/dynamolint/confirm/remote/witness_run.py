"""One run of one witness in this process, and what its outcome is called.

As a script, it takes the JSON of an order (see `answer`).
"""

from __future__ import annotations

import functools
import importlib.util
import json
import math
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import torch._dynamo
import torch._inductor.config

# Inductor's workers do not survive a fork, and 2.0 does not read this from the environment.
torch._inductor.config.compile_threads = 1

RECOMPILE_THRESHOLD = 5
TOLERANCE = 1e-4
Json = dict[str, Any]
# Flex attention makes a graph even in eager code, so only its warning shows that nothing is fused.
_FLEX, _UNFUSED = "torch.nn.attention.flex_attention", {"flex_attention_performance"}

# Inductor wraps errors, and quotes those of its compilers, so only their text tells them apart.
_MACHINE_FAULT = re.compile(
    r"MemoryError|out of memory|allocate memory|memory exhausted|bad_alloc|_ALLOC_FAILED"
    r"|No space left|quota exceeded|File too large|Too many open files|Killed signal"
    r"|Resource temporarily unavailable|busy or unavailable|re-initialize CUDA"
    r"|InvalidCxxCompiler|TritonMissing|working triton installation|Failed to find C compiler"
)
# Giving up at the recompile limit is counted as a break, though the fault is the recompiling.
_AT_THE_LIMIT = re.compile(r"(?i)(recompile|cache.size).?limit")
_MAY_BE_THE_MACHINE = re.compile(
    r"CppCompileError|CalledProcessError|OSError|ImportError|FileNotFoundError|CUDA error"
)


def as_json(result: object) -> object:
    if hasattr(result, "tolist"):
        return result.tolist()
    if isinstance(result, Mapping):
        return [[str(key), as_json(result[key])] for key in sorted(result, key=str)]
    if isinstance(result, list | tuple):
        return [as_json(part) for part in result]
    return result if isinstance(result, int | float | str | None) else type(result).__name__


def agree(expected: object, actual: object) -> bool:
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(agree, expected, actual))
    if isinstance(expected, float) and isinstance(actual, float):
        both_nan = math.isnan(expected) and math.isnan(actual)
        return both_nan or math.isclose(expected, actual, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return expected == actual


def headline(text: object) -> str:
    return str(text).strip().partition("\n")[0][:160]


def steer_compile(mode: str, backend: str) -> None:
    """Make `torch.compile` follow the mode. A backend that the witness names is kept."""
    original, public = torch.compile, getattr(torch, "compiler", None)
    is_compiling = getattr(public, "is_compiling", None) or torch._dynamo.is_compiling

    def steered(model: Any = None, **options: Any) -> Any:
        if model is None and is_compiling():
            return original(**options)  # Dynamo is to see what the witness wrote
        if model is None:
            return functools.partial(steered, **options)
        if mode == "eager":
            return model
        if options.setdefault("backend", backend) != "inductor":
            options.pop("mode", None)
        if mode == "fullgraph":
            options["fullgraph"] = True
        return original(model, **options)

    torch.compile = steered


class DynamoWatch:
    """Graph breaks and compilations, including those that Dynamo's counters leave out."""

    def __init__(self, program: str) -> None:
        self.compilations: Counter[object] = Counter()
        self._branches: list[str] = []
        frames = torch._dynamo.convert_frame
        graph = torch._dynamo.output_graph.OutputGraph
        compile_frame, end_graph = frames._compile, graph.compile_subgraph

        def counting(code: Any, *args: Any, **kwargs: Any) -> Any:
            if code.co_filename == program:
                self.compilations[code] += 1
            return compile_frame(code, *args, **kwargs)

        def listening(*args: Any, **kwargs: Any) -> Any:
            # Old releases do not count a branch on a tensor in the outermost frame.
            cause = getattr(kwargs.get("reason"), "reason", "")
            # No release counts an operation that needs the value of a size from the data.
            if cause.startswith("generic_jump") or "data-dependent expression" in cause:
                self._branches.append(cause)
            return end_graph(*args, **kwargs)

        frames._compile, graph.compile_subgraph = counting, listening

    def breaks(self) -> list[str]:
        counters = torch._dynamo.utils.counters
        reasons = [*counters["graph_break"], *counters["unimplemented"], *self._branches]
        return [reason for reason in reasons if not _AT_THE_LIMIT.search(reason)]


def isolate_inductor(folder: Path) -> None:
    """Leave Inductor's caches of graphs on, as users have them, but begin with empty ones.

    A hit in them can change a result. Kernels are found by their source, and stay shared.
    """
    importlib.import_module("torch._inductor.compile_fx")
    torch._inductor.config.fallback_random = True  # its own random numbers differ by design
    for module, name in (
        ("torch._inductor.codecache", "FxGraphCache"),
        ("torch._functorch._aot_autograd.autograd_cache", "AOTAutogradCache"),
    ):
        cache: Any = getattr(sys.modules.get(module), name, None)
        if cache is not None:
            cache._get_tmp_dir = staticmethod(functools.partial(str, folder / name))


def with_causes(error: BaseException) -> list[str]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return [f"{type(link).__name__}: {link}" for link in chain]


def describe_crash(error: Exception) -> Json:
    causes = with_causes(error)
    lines = "\n".join(causes).splitlines()
    fault = next(filter(_MACHINE_FAULT.search, lines), None)
    return {
        "failure": "crash",
        "reason": f"{type(error).__name__}: {headline(error)}",
        "machine_fault": fault and headline(fault),
        "is_doubtful": bool(fault) or any(map(_MAY_BE_THE_MACHINE.search, lines)),
        "details": headline(next((line for line in lines if "error: " in line), causes[-1])),
    }


def run_here(order: Json) -> Json:
    steer_compile(order["mode"], order["backend"])
    program = order["program"]
    watch = DynamoWatch(program)
    torch.manual_seed(0)
    random.seed(0)
    # Dynamo looks a traced function's module up by name, so the program needs a real import.
    spec = importlib.util.spec_from_file_location("witness", program)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        if order["backend"] == "inductor" and order["mode"] != "eager":
            isolate_inductor(Path(order["folder"]))
        # Not `exec_module`, which would leave bytecode beside the witness.
        exec(compile(Path(program).read_bytes(), program, "exec", dont_inherit=True), vars(module))
        result = as_json(module.main(order["device"]))
    except Exception as error:
        return describe_crash(error)
    return {
        "result": result,
        "breaks": [headline(reason) for reason in watch.breaks()],
        "compilations": max(watch.compilations.values(), default=0),
        "skipped_cuda_graphs": torch._dynamo.utils.counters["inductor"]["cudagraph_skips"],
        "is_unfused": bool(getattr(sys.modules.get(_FLEX), "_WARNINGS_SHOWN", set()) & _UNFUSED),
        "graphs": torch._dynamo.utils.counters["stats"]["unique_graphs"],
    }


def answer(order: Json) -> None:
    """Run a `program` in a `mode`, with a `device` and a `backend`, in an empty `folder`."""
    folder = Path(order["folder"])
    os.chdir(folder)
    (folder / "answer.json").write_text(json.dumps(run_here(order)))


def classify(compiled: Json, eager: Json) -> tuple[str, str]:
    if "failure" in compiled:
        return compiled["failure"], compiled["reason"]
    if not agree(eager["result"], compiled["result"]):
        return "wrong-result", "the result differs from the one without torch.compile"
    if compiled["breaks"]:
        return "graph-break", compiled["breaks"][0]
    if compiled["compilations"] >= RECOMPILE_THRESHOLD:
        return "recompile", f"one function was compiled {compiled['compilations']} times"
    if compiled["skipped_cuda_graphs"]:
        return "no-effect", "CUDA graphs were skipped"
    if compiled["is_unfused"]:
        return "no-effect", "flex attention ran unfused"
    return ("clean", "") if compiled["graphs"] else ("no-effect", "no graph was made")


if __name__ == "__main__":
    answer(json.loads(sys.argv[1]))
