"""Where the program compiles, and each call of what it has compiled."""

from __future__ import annotations

import re
import sys
import traceback
from collections import Counter
from collections.abc import Iterator
from typing import Any

from . import crashes, steps
from .journal import RECORDER_FOLDER, Line, around, callers, torch_folder, write

_CALLS_WORTH_COUNTING = 16
_ON_THE_WAY_TO_DYNAMO = ("__init__.py", "_dynamo/eval_frame.py", "nn/modules/module.py")
_WRAPPERS = ("_fn", "compile_wrapper")

_calls: Counter[tuple[Line, ...]] = Counter()
_seen: set[object] = set()


def is_asked_by_torch() -> bool:
    """Whether torch is compiling for its own ends, as its control-flow operators do."""
    folder = torch_folder()
    for frame, _ in traceback.walk_stack(sys._getframe()):
        path = frame.f_code.co_filename
        if not path.startswith((RECORDER_FOLDER, folder)):
            break
        inside = path.removeprefix(folder).replace("\\", "/")
        if path.startswith(folder) and inside not in _ON_THE_WAY_TO_DYNAMO:
            return True
    return False


def name_of(target: Any) -> str | None:
    """Return the name under which the settings can declare what was compiled."""
    owner = getattr(target, "__self__", None)
    if owner is not None and getattr(target, "__name__", "").endswith(("_call_impl", "__call__")):
        target = owner
    named = target if hasattr(target, "__qualname__") else type(target)
    module = getattr(named, "__module__", None) or ""
    if module == "__main__":
        script = getattr(sys.modules[module], "__file__", "")
        module = re.split(r"[\\/]", script)[-1].removesuffix(".py")
    return None if "<" in named.__qualname__ else f"{module}.{named.__qualname__}"


def _running() -> Iterator[Site]:
    """Yield the sites of the compiled calls that are under way, innermost first."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_code.co_name in _WRAPPERS and frame.f_code.co_filename.endswith("eval_frame.py"):
            site = getattr(frame.f_locals.get("self"), "dynamolint_site", None)
            if site is not None:
                yield site


def running_site() -> tuple[Line, ...]:
    return next((site.stack for site in _running()), ())


def _write_once(kind: str, **fields: Any) -> None:
    if (key := (kind, *fields.values())) not in _seen:
        _seen.add(key)
        write(kind, **fields)


class Site:
    """One use of `torch.compile`."""

    def __init__(self) -> None:
        self.stack = tuple(callers())
        self._steps: steps.StepCounter | None = None

    def wrap(self, target: Any) -> None:
        if self._steps is None:
            self._steps = steps.StepCounter(self.stack, target)
            _write_once("site", site=self.stack, target=name_of(target))

    def begin_call(self) -> None:
        # What a compiled callable calls is a part of its step.
        if steps.LIMIT and self._steps is not None and len(list(_running())) == 1:
            self._steps.count()
        _calls[self.stack] += 1
        if _calls[self.stack] <= _CALLS_WORTH_COUNTING:
            write("call", site=self.stack, callers=callers(), count=_calls[self.stack])

    def end_call(self, error: BaseException | None, skipped_graphs: int) -> None:
        if error is not None:
            crashes.note("raised", error, site=self.stack, callers=callers())
        if sys.modules["torch"].cuda.is_initialized():
            _write_once("cuda")
        if skipped_graphs:
            _write_once("cuda-graphs-skipped", site=self.stack, reason="CUDA graphs were skipped")


class Call:
    """It wraps the backend's context, which every release enters around a compiled call."""

    def __init__(self, site: Site, inner: Any, dynamo: Any) -> None:
        self._site, self._inner, self._dynamo = site, inner, dynamo

    def __enter__(self) -> None:
        self._handled = sys.exc_info()[1]
        tracer = self._dynamo.eval_frame.set_eval_frame(None)
        try:
            self._skipped = self._skipped_graphs()
            self._site.begin_call()
        finally:
            self._dynamo.eval_frame.set_eval_frame(tracer)
        self._inner.__enter__()

    def __exit__(self, *ending: object) -> None:
        self._inner.__exit__(*ending)
        error = sys.exc_info()[1]  # Dynamo passes none, but calls this from a `finally`
        tracer = self._dynamo.eval_frame.set_eval_frame(None)
        try:
            skipped = self._skipped_graphs() - self._skipped
            self._site.end_call(None if error is self._handled else error, skipped)
        finally:
            self._dynamo.eval_frame.set_eval_frame(tracer)

    def _skipped_graphs(self) -> int:
        return int(self._dynamo.utils.counters.get("inductor", {}).get("cudagraph_skips", 0))


def watch(dynamo: Any) -> None:
    contexts = dynamo.eval_frame

    @around(contexts._TorchDynamoContext, "__init__")
    def make_context(original: Any, context: Any, *args: Any, **kwargs: Any) -> None:
        if not isinstance(context, contexts.OptimizeContext) or is_asked_by_torch():
            original(context, *args, **kwargs)
            return
        site, make_inner = Site(), kwargs["backend_ctx_ctor"]

        def make_call() -> Call:
            return Call(site, make_inner(), dynamo)

        contexts.skip_code(make_call.__code__)
        original(context, *args, **{**kwargs, "backend_ctx_ctor": make_call})
        context.dynamolint_site = site
        # A pickled model must not hold on to the recorder.
        context._backend_ctx_ctor = make_inner

    @around(contexts._TorchDynamoContext, "__call__")
    def wrap(original: Any, context: Any, target: Any) -> Any:
        if hasattr(context, "dynamolint_site"):
            context.dynamolint_site.wrap(target)
        return original(context, target)

    for method in (Call.__init__, Call.__enter__, Call.__exit__):
        contexts.skip_code(method.__code__)
