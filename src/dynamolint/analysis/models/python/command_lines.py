"""The flags of a command line and of the environment that are off unless a user sets them."""

from __future__ import annotations

import re

from dynamolint.analysis.domain.joins import constant_of, join_all, usually
from dynamolint.analysis.domain.kinds import fields_of
from dynamolint.analysis.domain.values import (
    BOOL,
    FALSE,
    FLOAT,
    INT,
    NONE,
    OPT_IN,
    STR,
    UNKNOWN,
    Arguments,
    Class,
    Constant,
    External,
    Function,
    Opaque,
    Scalar,
    Table,
    Value,
)
from dynamolint.analysis.interpreter import exactness
from dynamolint.analysis.models.python.namespaces import PARSED, override
from dynamolint.analysis.models.registry import Call, models
from dynamolint.project.data_files import SCRIPTS

_PARSER = "argparse.ArgumentParser()"
_BOOL = External("builtins.bool")
_NUMBERS: dict[Value, Scalar] = {External("builtins.float"): FLOAT, External("builtins.int"): INT}
_FLAGS = "<flags>"
# A launcher sets these, or they are what turns compiling on.
_NO_OPTION = re.compile(r"RANK|WORLD|MASTER|SLURM|MPI|CUDA|COMPIL|DYNAMO|INDUCTOR", re.IGNORECASE)


def _flags(parser: Value | None) -> dict[str, Value]:
    """A parser's groups and subcommands share this table with it."""
    if not isinstance(parser, Opaque):
        return {}
    table = parser.attributes.setdefault(_FLAGS, Table(parser.born, {}))
    return table.entries if isinstance(table, Table) else {}  # type: ignore[return-value]


@models("argparse", "ArgumentParser")
@models(_PARSER, "add_argument_group add_mutually_exclusive_group add_subparsers add_parser")
def _parser(call: Call) -> Value:
    parser = call.frame.unknown(made_by="argparse.ArgumentParser")
    parser.is_written = True
    if isinstance(call.receiver, Opaque):
        _flags(call.receiver)
        parser.attributes[_FLAGS] = call.receiver.attributes[_FLAGS]
    if parents := call.arguments.keywords.get("parents"):
        for parent in call.machine.iterate(parents).items:
            _flags(parser).update(_flags(parent))
    return parser


@models(_PARSER, "add_argument")
def _add(call: Call) -> Value:
    given = call.arguments.keywords
    spellings = [str(constant_of(one, "")) for one in call.arguments.positional]
    first = min(spellings, key=lambda one: not one.startswith("--"), default="")
    name = str(constant_of(given.get("dest"), first.lstrip("-").replace("-", "_")))
    implied = FALSE if constant_of(given.get("action")) == "store_true" else NONE
    is_off = constant_of(given.get("default", implied)) is False and "required" not in given
    converter = given.get("type")
    is_boolean = "action" in given or isinstance(converter, Function) or converter == _BOOL
    is_plain = is_boolean and not call.arguments.more_keywords
    flags = _flags(call.receiver)
    if isinstance(call.receiver, Opaque):
        call.frame.run.change(call.receiver)
    flag = BOOL if is_off and is_plain else _zero(call)
    names = (name, *(one.lstrip("-") for one in spellings if one.startswith("--")))
    flags[name] = OPT_IN.on(flag, names) if flag and name not in flags else UNKNOWN
    return UNKNOWN


def _zero(call: Call) -> Scalar | None:
    """Return the kind of a number whose default is zero, as that of a rate or a weight may be."""
    given = call.arguments.keywords
    if constant_of(given.get("default")) != 0 or given.keys() & {"action", "nargs", "required"}:
        return None
    return _NUMBERS.get(given.get("type", UNKNOWN))


@models(_PARSER, "set_defaults")
def _set_defaults(call: Call) -> None:
    flags = _flags(call.receiver)
    for name, value in call.arguments.keywords.items():
        if constant_of(value) is not False:
            flags[name] = UNKNOWN


@models(_PARSER, "parse_args parse_known_args")
def _parse(call: Call) -> Value:
    override(call, call.argument(1, "namespace"), UNKNOWN)
    parsed = call.frame.unknown(made_by=PARSED)
    flags = _flags(call.receiver).items()
    parsed.attributes.update((name, flag) for name, flag in flags if flag is not UNKNOWN)
    return parsed if call.verb == "parse_args" else call.frame.tuple_of(parsed, UNKNOWN)


def parsed_record(call: Call, cls: Value) -> Value:
    """Return the dataclass that a parser fills from the command line."""
    flags: dict[str, Value] = {}
    for name, owner in fields_of(cls).items() if isinstance(cls, Class) else ():
        if constant_of(owner.attributes.get(name)) is False:
            flags[name] = OPT_IN.on(BOOL, (name,))
    return call.machine.call(cls, Arguments([], flags, UNKNOWN, more_keywords=True))


@models("tyro", "cli")
@models("draccus", "parse")
@models("pyrallis", "parse")
@models("simple_parsing", "parse")
def _parse_record(call: Call) -> Value | None:
    cls = call.argument(0, "config_class")
    is_plain = isinstance(cls, Class) and cls.is_record and "default" not in call.arguments.keywords
    return parsed_record(call, cls) if is_plain else None


@models("os", "getenv")
@models("os.environ", "get")
def _getenv(call: Call) -> Value:
    name, default = constant_of(call.argument(0, "key")), call.arguments.get(1, "default") or NONE
    value, configs = join_all([STR, default]), call.frame.run.sources.configs
    if not isinstance(name, str) or _NO_OPTION.search(name) or type(default) is not Constant:
        return value
    source = call.frame.source
    if exactness.is_trusted(call.frame):
        is_named = call.frame.run.sources.files_with(name) or configs.may_set((name,), SCRIPTS)
        return value if is_named else default
    setting = rf"""(?:environ\[|setdefault\(|putenv\()["']{re.escape(name)}["']"""
    is_set = (
        source.is_foreign or re.search(setting, source.text) or configs.may_set((name,), SCRIPTS)
    )
    return value if is_set else usually(value, default)
