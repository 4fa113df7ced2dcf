"""The switches that say whether compiled objects compile at all, and how strictly."""

from __future__ import annotations

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.values import NONE, Constant, Switch, Value
from dynamolint.analysis.domain.wrappers import Switcher
from dynamolint.analysis.models.registry import Call, models
from dynamolint.analysis.models.torch import switches
from dynamolint.analysis.models.torch.flags import DYNAMO

STANCE = "torch.compiler.set_stance"
ERROR_ON_BREAK = "torch._dynamo.error_on_graph_break"
DEFAULT_BACKEND = "torch.compiler.set_default_backend"


def stays_eager(frame: Frame) -> bool:
    """Whether a call of a compiled object surely traces nothing."""
    is_disabled = bool(switches.sure_value(frame, f"{DYNAMO}disable"))
    return is_disabled or switches.sure_value(frame, STANCE) in (
        "force_eager",
        "eager_on_recompile",
    )


def against_recompiling(frame: Frame) -> str:
    """Return the switch that surely makes it an error to compile again and again, if one does."""
    if switches.sure_value(frame, STANCE) == "fail_on_recompile":
        return "fail_on_recompile"
    names = ("error_on_recompile", "fail_on_recompile_limit_hit")
    return next((name for name in names if switches.sure_value(frame, DYNAMO + name)), "")


@models("torch.compiler", "set_stance")
def _set_stance(call: Call) -> Value:
    """It is a plain call, a context manager and a decorator in one."""
    frame, site = call.frame, call.frame.site(call.node)
    switch = Switch(call.arguments.get(0, "stance") or Constant("default"), site)
    undone = {name: one for name, one in frame.run.switches.items() if name == STANCE}
    switches.put(frame, STANCE, switch)
    return Switcher({STANCE: switch}, made_by=call.name, site=site, undone=undone)


@models("torch._dynamo", "error_on_graph_break")
def _error_on_break(call: Call) -> Value:
    mode = call.argument(0, "error_on_graph_break")
    return Switcher({ERROR_ON_BREAK: Switch(mode, call.frame.site(call.node))})


@models("torch.compiler", "set_default_backend")
def _set_default_backend(call: Call) -> Value:
    switch = Switch(call.argument(0, "backend"), call.frame.site(call.node))
    switches.put(call.frame, DEFAULT_BACKEND, switch)
    return NONE


@models("torch._dynamo", "run")
def _run_without_compiling(call: Call) -> Value:
    stance = Switch(Constant("eager_on_recompile"), call.frame.site(call.node))
    return Switcher({STANCE: stance}, call.arguments.get(0, "fn"))
