"""Run scripts of benchmarks/fixes.py, each in a fork: `fixes_runs.py LIBRARY RESULTS SCRIPT...`.

A script leaves its `model` and its `result`. What it computes goes to a file in RESULTS.
"""

import importlib
import logging
import os
import sys
import traceback
import warnings
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # threads do not survive a fork

import torch
import torch._dynamo


def computed(script: str) -> dict[str, object]:
    program = importlib.import_module(script)
    output = program.result if isinstance(program.result, torch.Tensor) else program.result[0]
    if output.requires_grad:
        (output * torch.linspace(1, 2, output.numel()).view(output.shape)).sum().backward()
    inputs = [(name, one) for name, one in vars(program).items() if isinstance(one, torch.Tensor)]
    leaves = [
        (name, one) for name, one in (*program.model.named_parameters(), *inputs) if one.is_leaf
    ]
    gradients = {name: one.grad for name, one in leaves if one.grad is not None and one.grad.any()}
    graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
    return {"values": {"output": output.detach(), **gradients}, "graphs": graphs}


def run_in_fork(script: str, results: Path, *, is_eager: bool) -> None:
    if os.fork():
        os.wait()
        return
    try:
        torch._dynamo.config.disable = is_eager
        found = computed(script)
    except Exception:
        found = {"error": traceback.format_exc()}
    torch.save(found, results / f"{script}{'-eager' * is_eager}.pt")
    os._exit(0)


def main() -> None:
    library, results, *scripts = sys.argv[1:]
    warnings.simplefilter("ignore")
    logging.getLogger("torch._dynamo.variables.tensor").setLevel(logging.ERROR)
    sys.path.insert(0, "")
    importlib.import_module(library)
    importlib.import_module("torch._functorch.aot_autograd")
    if library == "transformers":
        importlib.import_module("transformers.modeling_utils")
    for script in scripts:
        run_in_fork(
            script.removesuffix("-eager"), Path(results), is_eager=script.endswith("-eager")
        )


if __name__ == "__main__":
    main()
