"""Recall and precision against the recorded graph breaks of five model libraries.

A statement that broke counts once, and is found if a break or a crash is reported in its lines. A
reported line that was traced without a break is a false alarm. Other findings do not count.
"""

import argparse
import sys
from collections import defaultdict
from typing import Any, NamedTuple

from corpus_projects import model_files
from corpus_runs import result_of
from recorded_breaks import FileVerdicts, read_recording
from snapshots import snapshot


class Score(NamedTuple):
    found: list[str]
    missed: list[str]
    false_alarms: list[str]


def score(findings: list[dict[str, Any]], files: dict[str, FileVerdicts]) -> Score:
    predicted: dict[str, dict[int, str]] = defaultdict(dict)
    for finding in findings:
        if finding["effect"] in ("graph-break", "crash"):
            predicted[finding["path"]][finding["line"]] = finding["code"]
    result = Score([], [], [])
    for path, verdicts in files.items():
        codes = predicted[path]
        for lines, kind in verdicts.breaks:
            outcome = result.missed if codes.keys().isdisjoint(lines) else result.found
            outcome.append(f"{path}:{lines.start} {kind}")
        for line in sorted(codes.keys() & verdicts.clean_lines):
            result.false_alarms.append(f"{path}:{line} {codes[line]}")
    return result


def share(good: list[str], bad: list[str]) -> str:
    total = len(good) + len(bad)
    return f"{len(good) / total:.0%} ({len(good)} of {total})" if total else "undefined"


def main() -> None:
    project = model_files()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--revision", metavar="REV", help="in place of the working tree")
    parser.add_argument("--cpu-limit", type=int, default=project.cpu_limit, metavar="SECONDS")
    options = parser.parse_args()
    with snapshot(options.revision) as linter:
        result = result_of(linter, project, options.cpu_limit)
    if result.report is None:
        sys.exit(f"{linter.label} {result.problem}")
    found, missed, false_alarms = score(result.report["findings"], read_recording().files)
    for label, places in (("missed", missed), ("false alarm", false_alarms)):
        for place in places:
            print(f"{label:13}{place}")
    print(f"{linter.label}: recall {share(found, missed)}, precision {share(found, false_alarms)}")
    if failures := result.report["failures"]:
        sys.exit(f"the linter failed on part of the code: {failures}")


if __name__ == "__main__":
    main()
