"""What a survey did not check, one item for each cause, with what would clear it."""

from collections.abc import Iterator
from pathlib import Path

from dynamolint.analysis.domain.observations import Gap, fact_of_call
from dynamolint.analysis.planning.plans import Root
from dynamolint.engine.report import Unchecked
from dynamolint.engine.survey import Survey
from dynamolint.project.project import Project, shown_path

_NAME_IT = 'name it under `entry-points`, as in `entry-points = ["package.module.Net"]`'
_NAME_PARTS = "name the classes or functions that it leads to under `entry-points`"


def describe_root(root: Root) -> str:
    return shown_path(root.path) + (f" ({root.name})" if root.name else "")


def limit_reached(root: Root) -> str:
    return f"the analysis of {describe_root(root)} reached its limit, and may have missed faults"


def _explained(gap: Gap) -> tuple[str, str]:
    called = f"`{gap.subject}`" if gap.subject else "the compiled object"
    match gap.cause:
        case "unread":
            package = gap.subject.partition(".")[0]
            return (
                f"compiled code calls a module from `{gap.subject}`, whose source was not read",
                f"add the folder that holds `{package}` to `search-paths`",
            )
        case "unknown":
            return (
                f"compiled code calls {called}, which may be something unknown",
                "annotate it with its class where it is assigned, as in `name: Net = ...`",
            )
        case "distant":
            return (
                f"compiled code calls what {called} gives, and that function was not followed",
                f"annotate the result of {called} with its class",
            )
        case "repeated":
            return f"{called} is called in more different ways than are followed", _NAME_PARTS
        case "choices":
            return f"{called} may be any of more objects than are followed", _NAME_PARTS
    return f"the calls below {called} nest deeper than is followed", _NAME_PARTS


def unchecked_of(survey: Survey, project: Project) -> Iterator[Unchecked]:
    unresolved = survey.unresolved_sites
    # A declaration does not say which site it stands for, so it takes one for each.
    if len(project.settings.entry_points) < len({place[:2] for place in unresolved}):
        for path, line in sorted({place[:2] for place in unresolved}):
            yield Unchecked(
                path=shown_path(path),
                line=line,
                reason="what is compiled here is not resolved",
                help=f"annotate the variable with its class, or {_NAME_IT}",
            )
    selected = set(project.selected_modules())
    causes: dict[object, Gap] = {}
    for gap in sorted(survey.gaps):
        is_wanted = not selected.isdisjoint([Path(gap.place.path), Path(gap.site.path)])
        is_known_elsewhere = gap.is_guess and fact_of_call(gap.site) in survey.facts
        is_listed = gap.place == gap.site and gap.site in unresolved
        if is_wanted and not is_known_elsewhere and not is_listed:
            where = None if gap.cause == "unread" else gap.place.path if gap.subject else gap.place
            causes.setdefault((gap.cause, gap.subject, where), gap)
    for gap in causes.values():
        reason, help = _explained(gap)
        yield Unchecked(
            path=shown_path(gap.place.path), line=gap.place.line, reason=reason, help=help
        )
    for root in survey.incomplete:
        yield Unchecked(
            path=shown_path(root.path), line=1, reason=limit_reached(root), help=_NAME_PARTS
        )
