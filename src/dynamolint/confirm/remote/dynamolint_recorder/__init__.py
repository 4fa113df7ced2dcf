"""Write down what Dynamo does in this process, as one JSON line for each event.

This runs inside the user's program: Python 3.10, torch 2.0 and nothing else must suffice. It
watches Dynamo's own methods, because the logs and counters miss breaks, and differ by release.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Callable
from typing import Any

from . import calls, crashes, tracing
from .journal import around, callers, write

_BACKEND = os.environ.get("DYNAMOLINT_BACKEND")


def after_dynamo(dynamo: Any) -> None:
    for name in ("convert_frame", "eval_frame", "exc", "output_graph", "symbolic_convert"):
        importlib.import_module(f"torch._dynamo.{name}")
    tracing.watch(dynamo)
    calls.watch(dynamo)


def after_torch(torch: Any) -> None:
    write("torch", reason=str(torch.__version__))
    if _BACKEND:

        @around(torch, "compile")
        def with_backend(original: Any, *args: Any, **kwargs: Any) -> Any:
            if calls.is_asked_by_torch():  # its operators depend on the backend that they name
                return original(*args, **kwargs)
            if _BACKEND != "inductor":
                kwargs.update(mode=None, options=None)
            return original(*args, **{**kwargs, "backend": _BACKEND})


def after_flex_attention(module: Any) -> None:
    if not hasattr(module, "_warn_once"):
        return
    seen: set[object] = set()

    @around(module, "_warn_once")
    def note_unfused(original: Any, *args: Any, **kwargs: Any) -> None:
        if "flex_attention_performance" in (*args, *kwargs.values()):
            stack = callers()
            if tuple(stack) not in seen:
                seen.add(tuple(stack))
                write("unfused", stack=stack, reason="flex attention ran unfused")
        original(*args, **kwargs)


class ImportWatcher:
    """Calls a function once a module has been imported, so that torch is never imported early."""

    def __init__(self, waiting: dict[str, Callable[[Any], None]]) -> None:
        self._waiting = waiting
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name not in self._waiting or name in self._finding:
            return None
        self._finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.discard(name)
        if spec is not None and spec.loader is not None:

            @around(spec.loader, "exec_module")
            def execute(original: Any, module: Any) -> None:
                original(module)
                try:  # one loader may serve many modules
                    self._waiting.pop(module.__name__, id)(module)
                except Exception as error:  # never take the user's program down
                    write("blind", reason=f"{type(error).__name__}: {error}")

        return spec


def install() -> None:
    write("start")
    waiting = {"torch": after_torch, "torch._dynamo": after_dynamo, "pytest": crashes.watch_pytest}
    waiting["torch.nn.attention.flex_attention"] = after_flex_attention
    sys.meta_path.insert(0, ImportWatcher(waiting))
    crashes.watch()
