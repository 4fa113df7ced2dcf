"""detectron2's lazy configs: Python files of calls that `instantiate` makes later."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import join_all
from dynamolint.analysis.domain.values import Arguments, External, Partial, Value
from dynamolint.analysis.models.configs import naming
from dynamolint.analysis.models.configs.sections import Builder
from dynamolint.analysis.models.registry import Call, models, renames

renames(r"detectron2\.config(?:\.lazy)?\.(LazyCall|LazyConfig)", r"detectron2.\1")
renames(r"detectron2\.config(?:\.instantiate)?\.instantiate", "hydra.utils.instantiate")


@models("detectron2", "LazyCall")
def _lazy_call(call: Call) -> Value:
    target = Arguments([], {"_target_": call.argument(0, "target")})
    return Partial(External("detectron2.LazyCall.__call__"), target)


@models("detectron2.LazyCall", "__call__")
def _section(call: Call) -> Value:
    builder, given = Builder(call.frame, has_attributes=True), call.arguments
    return builder.mapping(dict(given.keywords), is_open=given.more_keywords)


@models("detectron2.LazyConfig", "load")
def _load(call: Call) -> Value | None:
    run = call.frame.run
    files = list(filter(run.sources.is_own, naming.paths_at(call, 0, "filename")))
    return join_all(call.machine.module(path) for path in files) if files else None


@models("detectron2.LazyConfig", "apply_overrides")
def _override(call: Call) -> Value:
    return call.argument(0, "cfg")
