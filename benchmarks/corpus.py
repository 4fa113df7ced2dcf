"""Lint a pinned corpus of real code with a git revision and the working tree, and show the diff.

Exits with 1 if anything differs, or if a project could not be compared.
"""

import argparse
import sys
from collections import Counter, defaultdict

from corpus_diff import Change, changes
from corpus_projects import Project, all_projects
from corpus_runs import Result, result_of
from snapshots import snapshot

ROW = "{:26}{:>16}{:>16}{:>16}{:>14}{:>9}"


def parse_options() -> tuple[argparse.Namespace, list[Project]]:
    known = {project.name: project for project in all_projects()}
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"projects: {', '.join(known)}")
    parser.add_argument("names", nargs="*", metavar="PROJECT", help="all by default")
    parser.add_argument("--quick", action="store_true", help="the small projects, and any named")
    parser.add_argument("--against", default="HEAD", metavar="REV", help="default: HEAD")
    parser.add_argument("--revision", metavar="REV", help="in place of the working tree")
    parser.add_argument("--cpu-limit", type=int, metavar="SECONDS", help="for each run")
    parser.add_argument("--rerun", action="store_true", help="use no kept result")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no project {', '.join(unknown)}; choose from {', '.join(known)}")
    if options.cpu_limit is not None and options.cpu_limit < 1:
        parser.error("--cpu-limit must be at least 1")
    quick = [name for name, project in known.items() if options.quick and project.is_quick]
    return options, [known[name] for name in dict.fromkeys(quick + options.names) or known]


def figures(results: list[Result]) -> list[str]:
    """Return the CPU seconds, findings, resolved sites and unchecked items of these runs."""
    seconds = sum(result.cpu_seconds for result in results)
    reports = [result.report for result in results if result.report is not None]
    if len(reports) < len(results):
        return [f"{seconds:.0f}+", "-", "-", "-"]
    sites = [site for report in reports for site in report["entries"]]
    return [
        f"{seconds:.1f}",
        str(sum(len(report["findings"]) for report in reports)),
        f"{sum(site['target'] is not None for site in sites)}/{len(sites)}",
        str(sum(len(report.get("unchecked", ())) for report in reports)),
    ]


def print_row(name: str, old: list[Result], new: list[Result], change_count: int | str) -> None:
    cells = map(" > ".join, zip(figures(old), figures(new), strict=True))
    print(ROW.format(name, *cells, change_count), flush=True)


def print_changes(by_project: dict[str, list[Change]]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for found in by_project.values():
        for change in found:
            counts[change.subject][change.kind] += 1
    print("\nChanges by rule and kind" if counts else "\nNo changes in what was compared")
    for subject, kinds in sorted(counts.items()):
        print(f"  {subject:42}", ", ".join(f"{n} {kind}" for kind, n in kinds.most_common()))
    for name, found in by_project.items():
        if found:
            print(f"\n{name}")
        for change in found:
            print(f"  {change.kind:11}{change.place} {change.subject}: {change.detail}")


def main() -> int:
    options, projects = parse_options()
    by_project: dict[str, list[Change]] = {}
    compared_old, compared_new, problems = [], [], []
    with snapshot(options.against) as old_linter, snapshot(options.revision) as new_linter:
        print(f"{old_linter.label} > {new_linter.label}\n")
        print(ROW.format("", "CPU seconds", "findings", "sites resolved", "unchecked", "changes"))
        for project in projects:
            limit = options.cpu_limit or project.cpu_limit
            old = result_of(old_linter, project, limit, rerun=options.rerun)
            new = result_of(new_linter, project, limit, rerun=options.rerun)
            if old.report is None or new.report is None:
                print_row(project.name, [old], [new], "-")
                for linter, result in ((old_linter, old), (new_linter, new)):
                    if result.problem:
                        problems.append(f"{project.name}: {linter.label} {result.problem}")
                continue
            by_project[project.name] = changes(old.report, new.report)
            print_row(project.name, [old], [new], len(by_project[project.name]))
            compared_old.append(old)
            compared_new.append(new)
    print_row(
        "all that were compared", compared_old, compared_new, sum(map(len, by_project.values()))
    )
    print_changes(by_project)
    if problems:
        print("\nNot compared", *dict.fromkeys(problems), sep="\n  ")
    return int(bool(problems) or any(by_project.values()))


if __name__ == "__main__":
    sys.exit(main())
