"""The versions and requirements of `packaging`, where they are made from known strings."""

from __future__ import annotations

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from dynamolint.analysis.domain.joins import constant_of, join_all
from dynamolint.analysis.domain.values import (
    BOOL,
    RECENT_VERSION,
    UNKNOWN,
    Arguments,
    Constant,
    External,
    Partial,
    Value,
)
from dynamolint.analysis.domain.versions import builds_of, version_of
from dynamolint.analysis.models.python.installed import record
from dynamolint.analysis.models.registry import Call, models

_SPECIFIERS = "packaging.specifiers.SpecifierSet"


@models("packaging.version", "parse Version")
@models("torch.torch_version", "TorchVersion")
def _parse(call: Call) -> Value:
    def parse(text: Value) -> Value:
        if builds := builds_of(text):
            return version_of(builds._replace(is_text=False))
        return text if text is RECENT_VERSION else UNKNOWN

    # A placeholder such as "N/A" raises, so the code that follows has one of the others.
    texts = call.argument(0, "version").options
    valid = [text for text in texts if type(text) is not Constant or builds_of(text)]
    return join_all(map(parse, valid or texts))


def _specifiers(call: Call, text: str) -> Value:
    contains = Partial(External(f"{_SPECIFIERS}.contains"), Arguments([Constant(text)]))
    return record(call, _SPECIFIERS, contains=contains)


@models("packaging.specifiers", "SpecifierSet")
def _specifier_set(call: Call) -> Value | None:
    text = constant_of(call.argument(0, "specifiers"))
    return _specifiers(call, text) if isinstance(text, str) else None


@models("packaging.requirements", "Requirement")
def _requirement(call: Call) -> Value | None:
    from packaging.requirements import InvalidRequirement, Requirement  # it is slow to import

    text = constant_of(call.argument(0, "requirement_string"))
    try:
        known = Requirement(text) if isinstance(text, str) else None
    except InvalidRequirement:
        return None
    if known is None:
        return None
    specifier = _specifiers(call, str(known.specifier))
    return record(call, call.name, name=Constant(known.name), specifier=specifier)


@models(_SPECIFIERS, "contains")
def _contains(call: Call) -> Value:
    text, builds = constant_of(call.argument(0)), builds_of(call.argument(1, "item"))
    if not isinstance(text, str) or builds is None:
        return BOOL
    try:
        wanted = SpecifierSet(text)
    except InvalidSpecifier:
        return BOOL
    admits_early = constant_of(call.arguments.get(2, "prereleases")) is True
    # Releases of `packaging` differ in whether they admit one by default.
    if any(one.is_prerelease for one in builds.versions) and not admits_early:
        return BOOL
    named = [one.version for one in wanted]
    verdict = builds.passes(lambda one: wanted.contains(one, prereleases=True), named)
    return BOOL if verdict is None else Constant(verdict)
