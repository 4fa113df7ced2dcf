"""What a survey did not check, one item for each cause, with what would clear it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dynamolint.analysis.domain.observations import Gap, Unresolved, fact_of_call
from dynamolint.analysis.planning.plans import Root
from dynamolint.engine.exports import exports_in
from dynamolint.engine.report import Unchecked
from dynamolint.engine.survey import Survey
from dynamolint.project.project import Project, shown_path

_NAME_IT = 'name it under `entry-points`, as in `entry-points = ["package.module.Net"]`'
_NAME_PARTS = "name the classes or functions that it leads to under `entry-points`"
_NAME_STRICTLY = (
    "for the nearest check, name what is exported under `entry-points`, "
    'as in `{ name = "package.module.Net", fullgraph = true }`'
)
_FETCH_CONFIG = (
    "name the checkpoint by a literal, and have its configs on disk, "
    'as after `hf download NAME --include "*config.json" --include model_index.json`'
)
_NAMES_SHOWN = 3

_Item = tuple[str | Path, int, str, str]


def describe_root(root: Root) -> str:
    return shown_path(root.path) + (f" ({root.name})" if root.name else "")


def limit_reached(root: Root) -> str:
    return f"the analysis of {describe_root(root)} reached its limit, and may have missed faults"


def _how_to_read(maker: str, project: Project) -> str:
    package = maker.partition(".")[0]
    is_there = project.environment is not None and project.environment.is_read(package)
    if is_there and maker.endswith(".from_pretrained"):
        return _FETCH_CONFIG
    if project.environment is None:
        return (
            f"name the environment that has `{package}` with --environment, "
            "or the folder that holds it in `search-paths`"
        )
    add = f"add the folder that holds `{package}` to `search-paths`"
    if project.environment.has_module(package) is False:
        return f"install it in `{shown_path(project.environment.prefix)}`, or {add}"
    return _NAME_PARTS if project.environment.is_read(package) else add


def _of_site(known: Unresolved, project: Project) -> tuple[str, str]:
    reason, maker = "what is compiled here is not resolved", known.subject
    if known.cause == "stock" and maker:
        return (
            f"{reason}: it comes from `{maker}`, whose source was not read",
            f"{_how_to_read(maker, project)}, or {_NAME_IT}",
        )
    if known.cause == "checkpoint":
        return (
            f"{reason}: the config that `{maker}` reads is not known",
            f"{_FETCH_CONFIG}, or annotate the variable with its class",
        )
    if known.cause == "limit":
        return (
            f"{reason}: it comes from `{maker}`, which was not followed",
            f"annotate the result of `{maker}` with its class, or {_NAME_IT}",
        )
    is_telling = maker and not maker.startswith(("class.", "object.", "builtins."))
    reason += f": it comes from `{maker}`" if is_telling else ""
    return reason, f"annotate the variable with its class, or {_NAME_IT}"


def _of_gaps(gaps: list[Gap], project: Project) -> tuple[str, str]:
    gap = gaps[0]
    names = list(dict.fromkeys(f"`{one.subject}`" for one in gaps if one.subject))
    called = ", ".join(names[:_NAMES_SHOWN]) or "the compiled object"
    called += f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
    match gap.cause:
        case "hazard":
            reason, _, help = gap.subject.partition("\n")
            return reason, help
        case "unread":
            return (
                f"compiled code calls a module from {called}, whose source was not read",
                _how_to_read(gap.subject, project),
            )
        case "unknown":
            return (
                f"compiled code calls {called}, which may be something unknown",
                f"annotate {'each' if names[1:] else 'it'} with its class where it is assigned, "
                "as in `name: Net = ...`",
            )
        case "inside":
            return (
                f"what the library calls at {called} is not known",
                "build the model from literal arguments or from a `config.json` that is on disk, "
                "or annotate the parts that you give it with their classes",
            )
        case "distant":
            return (
                f"compiled code calls what {called} gives, and that function was not followed",
                f"annotate the result of {called} with its class",
            )
        case "choices":
            return f"{called} may be any of more objects than are followed", _NAME_PARTS
    help = f"name {called} under `entry-points`, to have it checked on its own"
    if gap.cause == "repeated":
        return f"{called} is called in more different ways than are followed", help
    return f"the calls below {called} nest deeper than is followed", help


def _cause_of(gap: Gap) -> object:
    """The parts of one class are mostly unknown together, as its constructor's arguments are."""
    if gap.cause == "unread":
        return gap.cause, gap.subject.partition(".")[0]
    if not gap.subject or gap.cause in ("inside", "hazard"):
        return gap.cause, gap.place
    return gap.cause, gap.place.path, gap.owner if gap.cause == "unknown" else gap.subject


def _is_declared(gap: Gap, survey: Survey, project: Project) -> bool:
    if gap.cause == "choices":
        return gap.site in survey.declared_for
    names = (entry.name.replace(":", ".") for entry in project.settings.entry_points)
    ending = f".{gap.subject.rpartition('.')[2]}"
    return gap.cause in ("repeated", "depth") and any(name.endswith(ending) for name in names)


def _items(survey: Survey, project: Project) -> Iterator[_Item]:
    sites: dict[tuple[str, int], Unresolved] = {}
    for visit in survey.open_sites():
        known = visit.unresolved
        if known and (visit.place[:2] not in sites or known.subject):
            sites[visit.place.path, visit.place.line] = known
    for (path, line), known in sorted(sites.items()):
        yield path, line, *_of_site(known, project)
    selected, unresolved = project.selected_modules(), survey.unresolved_sites
    causes: dict[object, list[Gap]] = defaultdict(list)
    for gap in sorted(survey.gaps):
        is_wanted = not selected.isdisjoint([Path(gap.place.path), Path(gap.site.path)])
        is_known_elsewhere = gap.is_guess and fact_of_call(gap.site) in survey.facts
        is_listed = gap.place == gap.site and gap.site in unresolved
        is_cleared = is_known_elsewhere or is_listed or _is_declared(gap, survey, project)
        if is_wanted and not is_cleared:
            causes[_cause_of(gap)].append(gap)
    for gaps in causes.values():
        yield gaps[0].place.path, gaps[0].place.line, *_of_gaps(gaps, project)
    for root in survey.incomplete:
        yield root.path, 1, limit_reached(root), _NAME_PARTS


def _exports(survey: Survey, project: Project) -> Iterator[_Item]:
    selected = project.selected_modules()
    if not any(("fullgraph", True) in entry.options for entry in project.settings.entry_points):
        for file in sorted(path for path in selected if survey.outlines[path].may_export):
            for name, line in exports_in(project.text(file)).items():
                yield file, line, f"`{name}` has other rules than `torch.compile`", _NAME_STRICTLY


def unchecked_of(survey: Survey, project: Project) -> Iterator[Unchecked]:
    """Yield one item for each cause."""
    yield from unchecked_at_sites(survey, project)
    yield from map(_unchecked, _exports(survey, project))


def unchecked_at_sites(survey: Survey, project: Project) -> Iterator[Unchecked]:
    """Yield those that concern a site of `torch.compile`."""
    return map(_unchecked, _items(survey, project))


def _unchecked(item: _Item) -> Unchecked:
    path, line, reason, help = item
    return Unchecked(path=shown_path(path), line=line, reason=reason, help=help)
