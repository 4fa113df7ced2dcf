"""Try the probes on this torch. Run in a scratch folder, with a pattern that picks their names.

If that holds `wanted.json`, only its names are tried, each `fully`, or with its first arguments in
`both modes` or the `default mode`.
Each line of `journal` says that a probe begins, or what came of it. A run goes on after the last
line, so a probe that kills the process is lost and no other.
"""

import faulthandler
import gc
import json
import logging
import re
import shutil
import sys
import types
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy
import torch
import torch._dynamo
from tools.probing import arguments
from tools.probing.fence import refuse_side_effects
from tools.probing.probes import Probe, all_probes

WAYS = 8
"""A call that fails gets up to this many lists of arguments, to see whether those are to blame."""
SECONDS_FOR_A_PROBE = 120
_MARK = 12345
_UNKNOWN_FUNCTION = re.compile(r"find numpy function|function marked as skipped|in skipfiles")
_PROGRAM = """
def probe_{number}(y):
    y = y + 1
    {statement}
    return y * {mark}
"""
_FRESH_DATA = compile(arguments.DATA, "data", "exec")
_CONTROL = Probe("", "", [])
_numbers = count()


class Traced(BaseException):
    """Ends a compilation at its first graph, which saves making guards and further graphs."""


def _stop(graph: Any, inputs: object) -> None:
    numbers = (one for node in graph.graph.nodes for one in node.args if type(one) is int)
    raise Traced(_MARK in numbers)


def lay_out_files() -> None:
    for path in map(Path, ("new", "folder")):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
    Path("folder").mkdir()
    Path("file").write_text("1\n")


def prepared(probe: Probe, statement: str, names: dict[str, Any]) -> Any:
    """Return a new function that runs the statement, on fresh objects."""
    if probe.topic == "file" or "'new'" in statement:
        lay_out_files()
    if "layer" in statement:
        names["layer"] = eval(arguments.LAYER, names)
    names["held"] = eval(probe.held, names)
    number = next(_numbers)
    # Dynamo calls code without a file through a wrapper, whose failures it would remember.
    text = _PROGRAM.format(number=number, statement=statement, mark=_MARK)
    exec(compile(text, Path("probed.py").absolute(), "exec"), names)
    return names[f"probe_{number}"]


def statements(probe: Probe, names: dict[str, Any]) -> Iterator[str]:
    """Yield those that run in eager code. A context manager is entered."""
    exec(_FRESH_DATA, names)
    for expression in probe.expressions:
        try:
            prepared(probe, f"global result; result = {expression}", names)(names["x"])
            exec(_FRESH_DATA, names)
            statement = f"result = {expression}"
            if probe.may_be_entered and hasattr(names["result"], "__enter__"):
                statement = f"with {expression}: y = y + 1"
                prepared(probe, statement, names)(names["x"])
        except Exception:
            continue
        yield statement


def outcome(
    probe: Probe, statement: str, names: dict[str, Any], *, fullgraph: bool = False
) -> tuple[str, str]:
    """Return a letter of the table's legend, and what torch raised."""
    function = torch.compile(prepared(probe, statement, names), backend=_stop, fullgraph=fullgraph)
    try:
        function(names["x"])
    except Traced as end:
        return "." if end.args[0] else "b", ""
    except Exception as error:
        return "b" if fullgraph else "?", str(error)
    return "b", ""


def measure(probe: Probe, names: dict[str, Any], how: str) -> dict[str, str]:
    """Return what happens on this release, or nothing if no arguments were found."""
    accepted = statements(probe, names)
    first = next(accepted, None)
    if first is None:
        return {}
    default = fullgraph = outcome(probe, first, names)[0]
    ways = WAYS if how == "fully" else 1
    if how == "default mode":
        fullgraph = "_"
    elif default == "b":
        fullgraph, reason = outcome(probe, first, names, fullgraph=True)
        if _UNKNOWN_FUNCTION.search(reason):  # no arguments can help with that
            ways = min(ways, 2)
    if default == "b" or probe.topic == "attribute":
        others = (outcome(probe, one, names)[0] for one in islice(accepted, ways - 1))
        if any((other == ".") != (default == ".") for other in others):
            default = fullgraph = "a"
    return {"topic": probe.topic, "probe": first, "default": default, "fullgraph": fullgraph}


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable()
    torch._dynamo.config.suppress_errors = False
    names = vars(sys.modules.setdefault("probed", types.ModuleType("probed")))
    exec(arguments.PRELUDE + arguments.DATA, names)
    probes, wanted = all_probes(names), {}
    if (chosen := Path("wanted.json")).exists():
        wanted = json.loads(chosen.read_text())
        probes = [probe for probe in probes if probe.name in wanted]
    probes = [probe for probe in probes if re.search(sys.argv[1], probe.name)]
    Path("probed.py").touch()
    torch.save(names["x"], "tensor")
    numpy.save("array.npy", names["a"])
    # The first compilation imports much, and may ask the system about itself.
    torch.compile(lambda x: x + 1, backend="eager")(names["x"])
    gc.freeze()
    sys.addaudithook(partial(refuse_side_effects, Path.cwd().resolve()))
    with Path("journal").open("a+", buffering=1) as journal:
        journal.seek(0)
        begun = {json.loads(line)[0] for line in journal}
        print(
            json.dumps(["", {"torch": torch.__version__, "numpy": numpy.__version__}]), file=journal
        )
        for probe in (probe for probe in probes if probe.name not in begun):
            print(json.dumps([probe.name, {}]), file=journal)
            faulthandler.dump_traceback_later(SECONDS_FOR_A_PROBE, exit=True)
            result = measure(probe, names, wanted.get(probe.name, "fully"))
            print(json.dumps([probe.name, result]), file=journal)
            torch.set_grad_enabled(True)
    faulthandler.cancel_dump_traceback_later()
    if outcome(_CONTROL, "pass", names)[0] != ".":
        Path("journal").unlink()
        sys.exit("a probe has left Dynamo unable to trace, so the results are void")


if __name__ == "__main__":
    main()
