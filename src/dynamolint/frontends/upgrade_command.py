"""`dynamolint upgrade`."""

import json
import sys
from argparse import Namespace
from contextlib import closing

from dynamolint.engine.placing import Placer
from dynamolint.engine.upgrade import compare_releases
from dynamolint.frontends.command_steps import exit_status, open_projects, publish
from dynamolint.output import upgrade as for_people
from dynamolint.output.progress import ProgressBar
from dynamolint.output.summary import all_notices
from dynamolint.output.terminal import printable
from dynamolint.project.errors import UsageError
from dynamolint.project.releases import Release


def upgrade(options: Namespace) -> int:
    start, end = _one_release("FROM", options.start), _one_release("TO", options.end)
    projects = open_projects(options)
    with closing(ProgressBar()) as progress:
        result = compare_releases(projects, start, end, progress)
    harms = result.harms
    if options.format == "json":
        for notice in all_notices(harms):  # the object has no place for them
            print(f"dynamolint: {printable(notice)}", file=sys.stderr)
        publish(lambda paint: [json.dumps(result.to_json(), indent=1)], options.output)
    else:
        line_of = Placer(projects[0]).source_line
        publish(lambda paint: for_people.render(result, paint, line_of), options.output)
    # The settings of these names are for `check`, where old findings count too.
    is_incomplete = bool(options.fail_on_unchecked and harms.unchecked)
    return exit_status(harms, harms.fails(options.fail_on or "warning") or is_incomplete)


def _one_release(name: str, text: str) -> str:
    text = text.strip()
    try:
        return text if text == "installed" else str(Release.parse(text))
    except ValueError:
        raise UsageError(
            f"{name} must be one torch release or `installed`, not `{text}`, "
            "as in `dynamolint upgrade 2.7 2.13 src`"
        ) from None
