"""The loaders of YAML, JSON and TOML, and the dicts whose keys are attributes."""

from __future__ import annotations

import libcst as cst

from dynamolint.analysis.domain.values import Value
from dynamolint.analysis.models.configs import naming
from dynamolint.analysis.models.configs.sections import Builder, entries_of
from dynamolint.analysis.models.registry import Call, models
from dynamolint.project.data_files import JSON, TOML, YAML


@models("yaml", "load safe_load full_load unsafe_load")
@models("ruamel.yaml", "load safe_load")
@models("ruamel.yaml.YAML()", "load")
@models("json", "load loads")
@models("tomllib", "load loads")
@models("tomli", "load loads")
@models("toml", "load loads")
def _load(call: Call) -> Value | None:
    suffixes = YAML if "yaml" in call.name else JSON if "json" in call.name else TOML
    # Most strings that are parsed come from no config file.
    is_file = call.verb != "loads" or isinstance(
        naming.written_argument(call.node, 0, ""), cst.Call
    )
    found, is_named = naming.loaded(call, suffixes, may_guess=is_file)
    builder = Builder(call.frame, has_attributes=False, is_open=not is_named)
    return builder.from_data(found) if found else None


@models("addict", "Dict")
@models("box", "Box")
@models("easydict", "EasyDict")
@models("ml_collections", "ConfigDict")
@models("munch", "munchify")
@models("munch.Munch", "fromDict")
def _with_attributes(call: Call) -> Value | None:
    given = call.argument(0)
    is_known = any(entries_of(one) for one in given.options)
    return Builder(call.frame, has_attributes=True).copy(given) if is_known else None
