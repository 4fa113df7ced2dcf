"""Write down what Dynamo does in this process, as one JSON line for each event.

This runs inside the user's program: Python 3.10, torch 2.0 and nothing else must suffice. It
watches Dynamo's own methods, because the logs and counters miss breaks, and differ by release.
"""

from __future__ import annotations

import functools
import importlib.util
import json
import os
import re
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable
from typing import Any

Line = tuple[str, int]
_FOLDER = os.environ.get("DYNAMOLINT_RECORD", "")
_STEPS = int(os.environ.get("DYNAMOLINT_STEPS") or 0)
_BACKEND = os.environ.get("DYNAMOLINT_BACKEND")
_CALLS_WORTH_COUNTING = 16


def write(kind: str, **fields: object) -> None:
    line = json.dumps({"kind": kind, **fields}) + "\n"
    try:
        with open(f"{_FOLDER}/{os.getpid()}.jsonl", "a", encoding="ascii") as file:  # noqa: PTH123
            file.write(line)
    except OSError:  # a process that outlived the confirm-run
        pass


def headline(text: object) -> str:
    lines = [line.strip() for line in str(text).splitlines() if line.strip()]
    return re.sub(r" at 0x[0-9a-f]+", "", "".join(lines[:1]))[:160]


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a function by one that is given the original as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, functools.wraps(original)(lambda *a, **k: wrapper(original, *a, **k)))

    return replace


class Tracing(threading.local):
    """The frame that Dynamo is converting on this thread."""

    def __init__(self) -> None:
        self.translators: list[Any] = []
        self.lines: set[Line] = set()
        self.failure: tuple[list[Line], str] | None = None
        self.is_restarted = False

    def stack(self) -> list[Line]:
        return [(each.f_code.co_filename, each.lineno) for each in self.translators]

    def fail(self, reason: object) -> None:
        """Keep the innermost cause. Dynamo raises again as it leaves each inlined frame."""
        stack = self.stack()
        if (
            stack
            and not self.is_restarted
            and (not self.failure or len(stack) > len(self.failure[0]))
        ):
            self.failure = (stack, headline(reason))

    def report(self, kind: str) -> None:
        if self.failure is not None:
            write(kind, stack=self.failure[0], reason=self.failure[1])
        self.failure, self.is_restarted = None, False


def is_failure(error: Exception) -> bool:
    """Dynamo also raises to return, to model the program's exceptions, and to skip empty frames."""
    kind = type(error).__name__
    if kind == "SkipFrame":
        return "loop" in str(error)
    return not kind.startswith(("Observed", "ReturnValue", "YieldValue"))


def watch_tracing(dynamo: Any) -> None:
    tracing = Tracing()
    compilations: Counter[Any] = Counter()
    errors = dynamo.exc

    @around(dynamo.symbolic_convert.InstructionTranslatorBase, "step")
    def step(original: Any, translator: Any, *args: Any) -> Any:
        tracing.translators.append(translator)
        try:
            result = original(translator, *args)
        except Exception as error:
            if isinstance(error, errors.RestartAnalysis):
                tracing.is_restarted = tracing.failure is not None
            elif is_failure(error):
                tracing.fail(f"{type(error).__name__}: {headline(error)}")
            raise
        else:
            if not tracing.is_restarted:
                tracing.failure = None  # Dynamo found another way
            return result
        finally:
            tracing.lines.add((translator.f_code.co_filename, translator.lineno))
            tracing.translators.pop()

    @around(errors.Unsupported, "__init__")
    def unsupported(original: Any, error: Any, *args: Any, **kwargs: Any) -> None:
        original(error, *args, **kwargs)
        tracing.fail(error)

    @around(dynamo.output_graph.OutputGraph, "compile_subgraph")
    def end_graph(original: Any, *args: Any, **kwargs: Any) -> Any:
        reason = getattr(kwargs.get("reason"), "reason", "")
        if reason.startswith("generic_jump"):
            tracing.fail("Data-dependent branching")
        tracing.report("break")
        return original(*args, **kwargs)

    @around(dynamo.convert_frame, "_compile")
    def convert(original: Any, code: Any, *args: Any, **kwargs: Any) -> Any:
        compilations[id(code), code] += 1
        outer, tracing.translators, kind = tracing.translators, [], "break"
        try:
            return original(code, *args, **kwargs)
        except Exception as error:
            if not isinstance(error, errors.Unsupported | errors.SkipFrame | errors.UserError):
                kind = "error"
                stack = (
                    tracing.failure[0]
                    if tracing.failure
                    else [(code.co_filename, code.co_firstlineno)]
                )
                tracing.failure = (stack, f"{type(error).__name__}: {headline(error)}")
            raise
        finally:
            tracing.report("skip" if kind == "break" else kind)
            frame = (code.co_filename, code.co_firstlineno)
            failures = getattr(dynamo.utils, "guard_failures", {}).get(code) or [""]
            guard = headline(getattr(failures[-1], "reason", failures[-1]))
            count = compilations[id(code), code]
            write("frame", stack=[frame], lines=sorted(tracing.lines), count=count, reason=guard)
            tracing.translators, tracing.lines = outer, set()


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


def watch_calls(dynamo: Any) -> None:
    contexts = dynamo.eval_frame
    torch_folder = dynamo.__file__.rpartition("_dynamo")[0]
    calls: Counter[Line | None] = Counter()

    def count_call(site: Line | None, then: Callable[[], Any]) -> None:
        if _STEPS and site is not None and calls[None] >= _STEPS:
            write("stopped")
            raise SystemExit(0)
        calls.update({site, None} if site else ())
        if site is not None and calls[site] <= _CALLS_WORTH_COUNTING:
            write("call", stack=[site], count=calls[site])
        then()

    @around(contexts._TorchDynamoContext, "__init__")
    def make_context(original: Any, context: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(context, contexts.OptimizeContext) and "on_enter" in kwargs:
            frames = [
                (frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(None)
            ]
            outside = [f for f in frames if f[0] != __file__]
            # Torch also compiles for its own ends, from deep inside its operators.
            depth = next((i for i, f in enumerate(outside) if not f[0].startswith(torch_folder)), 0)
            is_own = any("_higher_order_ops" in path for path, _ in outside[:depth])
            context.dynamolint_site = None if is_own else outside[depth]
            kwargs["on_enter"] = functools.partial(
                count_call, context.dynamolint_site, kwargs["on_enter"]
            )
        original(context, *args, **kwargs)

    @around(contexts._TorchDynamoContext, "__call__")
    def wrap(original: Any, context: Any, target: Any) -> Any:
        site = getattr(context, "dynamolint_site", None)
        if site is not None and not getattr(context, "dynamolint_is_named", False):
            context.dynamolint_is_named = True
            write("site", stack=[site], target=name_of(target))
        return original(context, target)

    getattr(contexts, "skip_code", id)(count_call.__code__)


def after_dynamo(dynamo: Any) -> None:
    for name in ("convert_frame", "eval_frame", "exc", "output_graph", "symbolic_convert"):
        importlib.import_module(f"torch._dynamo.{name}")
    watch_tracing(dynamo)
    watch_calls(dynamo)


def after_torch(torch: Any) -> None:
    write("torch", reason=str(torch.__version__))
    if _BACKEND:

        @around(torch, "compile")
        def with_backend(original: Any, *args: Any, **kwargs: Any) -> Any:
            if _BACKEND != "inductor":
                kwargs.update(mode=None, options=None)
            return original(*args, **{**kwargs, "backend": _BACKEND})


class ImportWatcher:
    """Calls a function once a module has been imported, so that torch is never imported early."""

    def __init__(self) -> None:
        self._waiting = {"torch": after_torch, "torch._dynamo": after_dynamo}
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
                try:
                    self._waiting.pop(name, id)(module)
                except Exception as error:  # never take the user's program down
                    write("blind", reason=f"{type(error).__name__}: {error}")

        return spec


def install() -> None:
    write("start")
    sys.meta_path.insert(0, ImportWatcher())

    @around(sys, "excepthook")
    def crash(original: Any, kind: type, error: BaseException, trace: Any) -> None:
        if not isinstance(error, KeyboardInterrupt):
            stack = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(trace)]
            write("crash", stack=stack, reason=f"{kind.__name__}: {headline(error)}")
        original(kind, error, trace)
