"""Asking what is installed. Only the project's environment can answer."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import constant_of
from dynamolint.analysis.domain.values import NONE, STR, Constant, Instance, Table, Value
from dynamolint.analysis.domain.versions import of_releases
from dynamolint.analysis.interpreter import attempts
from dynamolint.analysis.interpreter.classes import library_class
from dynamolint.analysis.models.registry import Call, models, renames
from dynamolint.analysis.syntax import locating
from dynamolint.project.environments.distributions import canonical

renames(r"importlib_metadata((?:\.\w+)*)", r"importlib.metadata\1")


def record(call: Call, cls: str, **fields: Value) -> Instance:
    """Return an instance of a class without source, of which these attributes are known."""
    run = call.frame.run
    return Instance(run.timeline.tick(), library_class(run, cls), attributes=fields)


@models("importlib.util", "find_spec")
def _find_spec(call: Call) -> Value | None:
    frame, name = call.frame, constant_of(call.argument(0, "name"))
    if not isinstance(name, str):
        return None
    found = locating.is_importable(frame.run.sources, frame.source, name)
    if found:
        return record(call, "importlib.machinery.ModuleSpec", name=Constant(name))
    if found is False and "." in name:  # it imports the package that it is to look in
        attempts.fail(frame, attempts.NO_MODULE)
    return NONE if found is False else None


@models("importlib.metadata", "version distribution metadata")
def _describe(call: Call) -> Value | None:
    project = call.frame.run.sources.project
    name = constant_of(call.argument(0, "distribution_name"))
    if project.environment is None or not isinstance(name, str):
        return None
    found = project.environment.distribution(name)
    if canonical(name) == "torch":  # the check is for the target releases, whatever is installed
        name, version = "torch", of_releases(project.releases)
    elif found is None:
        attempts.fail(call.frame, attempts.NO_DISTRIBUTION)
        return None
    elif found.version:
        name, version = found.name, Constant(found.version)
    else:
        return None
    if call.verb == "version":
        return version
    fields = Table(
        call.frame.run.timeline.tick(), {"Name": Constant(name), "Version": version}, STR
    )
    if call.verb == "metadata":
        return fields
    details = {"name": Constant(name), "version": version, "metadata": fields}
    return record(call, "importlib.metadata.Distribution", **details)


@models("importlib.metadata", "packages_distributions")
def _providers(call: Call) -> Value | None:
    frame, environment = call.frame, call.frame.run.sources.project.environment
    if environment is None:
        return None
    table = Table(frame.run.timeline.tick(), {}, is_exact=True)
    for name, providers in environment.providers.items():
        table.entries[name] = frame.list_of(*(Constant(one.name) for one in providers))
    return table
