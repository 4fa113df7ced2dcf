"""`dynamolint confirm [RULE ...]`."""

import re
import sys
from argparse import Namespace
from pathlib import Path

from dynamolint.confirm import witnesses
from dynamolint.confirm.witness_runner import DEFAULT_TIMEOUT, open_bench
from dynamolint.engine import cache, catalog
from dynamolint.frontends.command_steps import publish
from dynamolint.output.progress import ProgressLines
from dynamolint.output.terminal import Painter
from dynamolint.output.trials import trial_line, trial_summary, trials_as_json
from dynamolint.project.errors import UsageError
from dynamolint.project.root import find_root


def confirm_witnesses(options: Namespace) -> int:
    rules = catalog.resolve(options.rules) or list(catalog.all_rules().values())
    if options.jobs is not None and not re.fullmatch(r"[1-9][0-9]*", options.jobs):
        raise UsageError(f"`jobs` must be a whole number above 0, not {options.jobs!r}")
    root = Path.cwd() if options.isolated else find_root(Path.cwd(), Path.cwd())
    bench = open_bench(options.python or sys.executable, options.device or "auto", options.backend)
    is_live = options.format != "json" and options.output is None
    programs = [program for rule in rules for program in rule.programs]
    progress = ProgressLines(len(programs))
    trials = []
    for trial in witnesses.trials(
        bench,
        rules,
        options.timeout or DEFAULT_TIMEOUT,
        jobs=options.jobs and int(options.jobs),
        journal_folder=None if options.no_cache else root / cache.FOLDER,
        on_note=progress.note,
    ):
        trials.append(trial)
        if is_live:
            print(trial_line(trial, Painter.for_stream(sys.stdout)), flush=True)
        progress.advance()
    trials.sort(key=lambda trial: programs.index(trial.path))

    def lines(paint: Painter) -> list[str]:
        if options.format == "json":
            return [trials_as_json(trials, bench)]
        shown = [] if is_live else [trial_line(trial, paint) for trial in trials]
        return [*shown, trial_summary(trials, bench)]

    publish(lines, options.output)
    return int(any(trial.status == "differs" for trial in trials))
