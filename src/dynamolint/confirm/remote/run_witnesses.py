"""Run witness programs on the torch of this interpreter, and print one JSON line for each.

This is a script for another environment: Python 3.10, torch 2.0 and nothing else must suffice.
Its one argument is a JSON request with the keys `device`, `backend` and `timeout`, and its input
is a JSON list of the programs.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib.util
import json
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# A thread pool does not survive a fork, and torch.set_num_threads aborts the child on 2.16.
os.environ["OMP_NUM_THREADS"] = "1"

import torch
import torch._dynamo

RECOMPILE_THRESHOLD = 5
TOLERANCE = 1e-4
Json = dict[str, Any]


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
    original = torch.compile

    def steered(model: Any = None, **options: Any) -> Any:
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
            if cause.startswith("generic_jump"):
                self._branches.append(cause)
            return end_graph(*args, **kwargs)

        frames._compile, graph.compile_subgraph = counting, listening

    def breaks(self) -> list[str]:
        counters = torch._dynamo.utils.counters
        return [*counters["graph_break"], *counters["unimplemented"], *self._branches]


def run_here(program: str, mode: str, request: Json) -> Json:
    steer_compile(mode, request["backend"])
    watch = DynamoWatch(program)
    torch.manual_seed(0)
    random.seed(0)
    # Dynamo looks a traced function's module up by name, so the program needs a real import.
    spec = importlib.util.spec_from_file_location("witness", program)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        result = as_json(module.main(request["device"]))
    except Exception as error:
        return {"failure": "crash", "reason": f"{type(error).__name__}: {headline(error)}"}
    return {
        "result": result,
        "breaks": [headline(reason) for reason in watch.breaks()],
        "compilations": max(watch.compilations.values(), default=0),
        "skipped_cuda_graphs": torch._dynamo.utils.counters["inductor"]["cudagraph_skips"],
        "graphs": torch._dynamo.utils.counters["stats"]["unique_graphs"],
    }


def can_fork(request: Json) -> bool:
    return bool(sys.platform == "linux" and request["device"] == "cpu")


def run_isolated(program: str, mode: str, request: Json) -> Json:
    """Run in a new process, so that a crash or a hang is a result like any other."""
    hang = {"failure": "hang", "reason": f"no result after {request['timeout']} seconds"}
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        single = {**request, "program": program, "mode": mode, "answer": str(answer)}
        if not can_fork(request):
            command = [sys.executable, __file__, json.dumps(single)]
            try:
                status = subprocess.run(
                    command, timeout=request["timeout"], capture_output=True, check=False
                ).returncode
            except subprocess.TimeoutExpired:
                return hang
        elif child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status == -signal.SIGALRM:
                return hang
        else:
            try:
                signal.setitimer(signal.ITIMER_REAL, request["timeout"])
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                answer_single(single)
            finally:
                os._exit(0)
        with contextlib.suppress(OSError, ValueError):
            return dict(json.loads(answer.read_text()))
    return {"failure": "crash", "reason": f"the process ended with status {status}"}


def answer_single(request: Json) -> None:
    observed = run_here(request["program"], request["mode"], request)
    Path(request["answer"]).write_text(json.dumps(observed))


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
    return ("clean", "") if compiled["graphs"] else ("no-effect", "no graph was made")


def measure(program: str, request: Json) -> Json:
    eager = run_isolated(program, "eager", request)
    if "failure" in eager:
        return {"default": "invalid", "fullgraph": "invalid", "reason": eager["reason"]}
    default, reason = classify(run_isolated(program, "default", request), eager)
    fullgraph, strict_reason = classify(run_isolated(program, "fullgraph", request), eager)
    return {"default": default, "fullgraph": fullgraph, "reason": reason or strict_reason}


def warm_up(backend: str) -> None:
    """Pay for Dynamo's lazy imports before the forks. Inductor's workers must not be forked."""
    if backend != "inductor":
        layer = torch.nn.Linear(2, 2)
        with torch.no_grad():  # autograd's threads, once started, do not survive a fork
            torch.compile(lambda x: layer(x).cos(), backend="aot_eager")(torch.zeros(2))
        torch.optim.SGD(layer.parameters(), lr=0.1).step()
        failing = torch.compile(lambda x: x + 1 if x.sum() else x, fullgraph=True)  # noqa: DYN201
        with contextlib.suppress(Exception):  # reporting a break has lazy imports of its own
            failing(torch.zeros(2))
        torch._dynamo.reset()
        torch._dynamo.utils.counters.clear()
    gc.freeze()


def main() -> None:
    sys.dont_write_bytecode = True
    request = json.loads(sys.argv[1])
    if "answer" in request:
        answer_single(request)
        return
    if request["backend"] not in torch._dynamo.list_backends(exclude_tags=()):
        sys.exit(f"torch {torch.__version__} has no backend `{request['backend']}`")
    if can_fork(request):
        warm_up(request["backend"])
    for program in json.load(sys.stdin):
        print(json.dumps({"program": program, **measure(program, request)}), flush=True)


if __name__ == "__main__":
    main()
