"""The frames that Dynamo converts: the lines that it traces, and where it gives up."""

from __future__ import annotations

import threading
from collections import Counter
from typing import Any

from .calls import running_site
from .journal import Line, around, callers, describe, headline, write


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
            stack, reason = self.failure
            write(kind, stack=stack, reason=reason, site=running_site(), callers=callers())
        self.failure, self.is_restarted = None, False


def is_failure(error: Exception) -> bool:
    """Dynamo also raises to return, to model the program's exceptions, and to skip empty frames."""
    kind = type(error).__name__
    if kind == "SkipFrame":
        return "loop" in str(error)
    return not kind.startswith(("Observed", "ReturnValue", "YieldValue"))


def watch(dynamo: Any) -> None:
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
                tracing.fail(describe(error))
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
        elif "data-dependent expression" in reason:
            tracing.fail(reason)
        tracing.report("break")
        return original(*args, **kwargs)

    @around(dynamo.convert_frame, "_compile")
    def convert(original: Any, code: Any, *args: Any, **kwargs: Any) -> Any:
        compilations[id(code), code] += 1
        frame = (code.co_filename, code.co_firstlineno)
        outer, tracing.translators, kind = tracing.translators, [], "break"
        try:
            return original(code, *args, **kwargs)
        except Exception as error:
            stack = tracing.failure[0] if tracing.failure else [frame]
            if not isinstance(error, errors.Unsupported | errors.SkipFrame | errors.UserError):
                kind, tracing.failure = "error", (stack, describe(error))
            elif tracing.failure is None and is_failure(error):  # before or after the tracing
                tracing.failure = (stack, headline(error))
            raise
        finally:
            tracing.report("skip" if kind == "break" else kind)
            failures = getattr(dynamo.utils, "guard_failures", {}).get(code) or [""]
            guard = headline(getattr(failures[-1], "reason", failures[-1]))
            count = compilations[id(code), code]
            traced = {"stack": [frame], "lines": sorted(tracing.lines), "callers": callers()}
            write("frame", **traced, site=running_site(), count=count, reason=guard)
            tracing.translators, tracing.lines = outer, set()
