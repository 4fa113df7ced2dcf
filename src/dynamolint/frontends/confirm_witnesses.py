"""`dynamolint confirm [RULE ...]`."""

import sys
from argparse import Namespace

from dynamolint.confirm import witnesses
from dynamolint.confirm.witness_runner import DEFAULT_TIMEOUT, open_bench
from dynamolint.engine import catalog
from dynamolint.frontends.check_command import publish
from dynamolint.output.terminal import Painter
from dynamolint.output.trials import trial_line, trial_summary, trials_as_json


def confirm_witnesses(options: Namespace) -> int:
    rules = catalog.resolve(options.rules) or list(catalog.all_rules().values())
    bench = open_bench(options.python or sys.executable, options.device or "auto", options.backend)
    is_live = options.format != "json" and options.output is None
    trials = []
    for trial in witnesses.trials(bench, rules, options.timeout or DEFAULT_TIMEOUT):
        trials.append(trial)
        if is_live:
            print(trial_line(trial, Painter.for_stream(sys.stdout)), flush=True)

    def lines(paint: Painter) -> list[str]:
        if options.format == "json":
            return [trials_as_json(trials, bench)]
        shown = [] if is_live else [trial_line(trial, paint) for trial in trials]
        return [*shown, trial_summary(trials, bench)]

    publish(lines, options.output)
    return int(any(trial.status == "differs" for trial in trials))
