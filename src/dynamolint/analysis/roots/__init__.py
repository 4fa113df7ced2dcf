"""Walking one root."""

import json

from dynamolint.analysis import policy
from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import Constant, Switch
from dynamolint.analysis.interpreter import modules
from dynamolint.analysis.planning.plans import Root
from dynamolint.analysis.roots.assumed import walk_assumed
from dynamolint.analysis.roots.declared import walk_declared
from dynamolint.analysis.roots.units import walk_unit


def walk_root(run: Run, root: Root) -> None:
    """Walk a root, leaving all that is found in the run and with its observers."""
    if root.kind == "declared":
        walk_declared(run, root.name, dict([*map(json.loads, root.words), *root.flags]))
        return
    for path in (root.path, *root.companions):
        module = modules.load(run, path)
        if module.source is not None:
            frame = Frame(run, module, module.source, module.scope)
            run.budget.left, run.budget.extensions = policy.STATEMENT_BUDGET, 0
            top = frame.site(module.source.syntax.tree)
            flags = {name: Switch(Constant(value), top) for name, value in root.flags}
            run.switches = {**run.switches, **flags}
            if root.kind == "assumed":
                walk_assumed(frame)
            else:
                walk_unit(frame, root)
