"""What `dynamolint plan --apply` does to small real models, by running them before and after.

Each model of fixes_models.toml is a script in a project that holds its code. The runs before are
kept, so a second call retakes only the plan and the runs after it.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import torch
from packages import HOME, installed

from dynamolint.confirm.recording import record

LIBRARIES = tomllib.loads(Path(__file__).with_name("fixes_models.toml").read_text("utf-8"))
ENVIRONMENT = dict(os.environ)
NO_OPERATORS = "SkipFrame: No ops traced"
"""The rest of a function after a break may have nothing to compile, which is no second break."""
RUNNER = Path(__file__).with_name("fixes_runs.py")
SCRIPT = """\
import torch

torch.manual_seed(0)
{setup}
model = {model}.eval()
compiled = torch.compile(model, backend="aot_eager")
result = compiled({arguments})
"""


class Run(NamedTuple):
    breaks: dict[str, str]
    """The reason for each line at which the graph broke."""
    graphs: int
    values: dict[str, torch.Tensor] | None
    error: str = ""

    @property
    def verdict(self) -> str:
        return "crashes" if self.error else "breaks" if self.breaks or self.graphs > 1 else "whole"


class Row(NamedTuple):
    name: str
    before: Run
    with_options: Run
    after: Run
    is_same: bool
    predicted: str


def make_project(library: str, packages: Path, folder: Path) -> list[str]:
    """Write the scripts, with the code that they may have rewritten, and return their names."""
    entry = LIBRARIES[library]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    settings = "[tool.dynamolint]\n"
    if "copies" in entry:
        settings += f"environment = {json.dumps(sys.prefix)}\n"
    else:
        shutil.copytree(packages / library, folder / library)
    (folder / "pyproject.toml").write_text(settings)
    for name, (model, arguments) in entry["models"].items():
        setup = entry["setup"].format(name=name)
        text = SCRIPT.format(setup=setup, model=model, arguments=arguments)
        (folder / f"run_{name}.py").write_text(text)
        if "copies" in entry:
            source = Path(entry["copies"].format(name=name))
            (folder / f"{name}_model.py").write_text(with_absolute_imports(packages, source))
    return [f"run_{name}" for name in entry["models"]]


def with_absolute_imports(packages: Path, source: Path) -> str:
    def absolute(found: re.Match[str]) -> str:
        package = source.parts[: -len(found[1])]
        return f"from {'.'.join(filter(None, (*package, found[2])))} import"

    return re.sub(r"from (\.+)([\w.]*) import", absolute, (packages / source).read_text("utf-8"))


def run(library: str, packages: Path, folder: Path, scripts: list[str]) -> dict[str, Run]:
    os.chdir(folder)
    os.environ["PYTHONPATH"] = str(packages)
    with tempfile.TemporaryDirectory() as results:
        command = [sys.executable, str(RUNNER), library, results, *scripts]
        recording = record(command, steps=None, backend=None) if scripts else None
        saved = {script: torch.load(Path(results, f"{script}.pt")) for script in scripts}
    breaks: dict[str, dict[str, str]] = defaultdict(dict)
    events = recording.of("break", "skip") if recording else ()
    for event in (one for one in events if not one.reason.startswith(NO_OPERATORS)):
        for path, line in [at for at in event.stack if "/torch/" not in at[0]][-1:]:
            script = next(Path(at).stem for at, _ in event.site if Path(at).stem in scripts)
            breaks[script].setdefault(f"{Path(path).name}:{line}", event.reason)
    return {
        script: Run(breaks[script], one.get("graphs", 0), one.get("values"), one.get("error", ""))
        for script, one in saved.items()
    }


def first_runs(library: str, packages: Path, folder: Path, scripts: list[str]) -> dict[str, Run]:
    kept = HOME / f"fixes-{library}-{torch.__version__}.pt"
    key = repr((LIBRARIES[library], SCRIPT))
    if not kept.exists() or torch.load(kept)["key"] != key:
        runs = run(library, packages, folder, [*scripts, *(f"{one}-eager" for one in scripts)])
        torch.save({"key": key, "runs": {name: tuple(one) for name, one in runs.items()}}, kept)
    return {name: Run(*one) for name, one in torch.load(kept)["runs"].items()}


def plan(folder: Path, *flags: str) -> dict[str, Any]:
    """Return the site of each script."""
    command = [sys.executable, "-m", "dynamolint", "plan", "--format", "json", *flags]
    command += ["--torch-version", torch.__version__]
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, check=True)
    return {Path(site["path"]).stem: site for site in json.loads(done.stdout)["sites"]}


def agree(expected: Run, actual: Run) -> bool:
    try:
        torch.testing.assert_close(actual.values, expected.values, rtol=1e-3, atol=1e-4)
    except (AssertionError, TypeError):
        return False
    return True


def measure(library: str) -> list[Row]:

    packages = installed(f"fixes-{library}", *LIBRARIES[library]["pins"])
    original, changed = HOME / f"fixes-{library}-before", HOME / f"fixes-{library}-after"
    scripts = make_project(library, packages, original)
    first = first_runs(library, packages, original, scripts)
    make_project(library, packages, changed)
    sites = plan(changed, "--apply")
    after = run(library, packages, changed, scripts)
    # An option edits the script alone, so the new script with the old code has only the options.
    both = []
    for script in scripts:
        old, new = (folder / f"{script}.py" for folder in (original, changed))
        if old.read_text() != new.read_text():
            both.append(script)
            shutil.copy(new, old)
    with_options = first | run(library, packages, original, both)
    return [
        Row(
            f"{library} {script.removeprefix('run_')}",
            first[script],
            with_options[script],
            after[script],
            agree(first[f"{script}-eager"], after[script]),
            sites[script]["verdict"],
        )
        for script in scripts
    ]


def show(rows: list[Row], *, with_reasons: bool) -> None:
    for row in rows:
        counts = " -> ".join(
            str(len(one.breaks)) for one in (row.before, row.with_options, row.after)
        )
        outcome = f"{row.after.verdict}, predicted {row.predicted}"
        print(f"{row.name:36}{counts:16}{outcome}{', OTHER VALUES' * (not row.is_same)}")
        for place, reason in row.after.breaks.items() if with_reasons else ():
            print(f"    {place} {reason[:100]}")
        for one in (row.before, row.after) if with_reasons else ():
            print(*(f"    {line[:160]}\n" for line in one.error.splitlines()[-8:]), end="")


def summarise(rows: list[Row]) -> None:
    broken = [row for row in rows if row.before.verdict == "breaks"]
    total = sum(len(row.before.breaks) for row in broken)

    def gone(stage: str) -> int:
        """A model that now crashes has lost none of its breaks."""
        runs = ((row.before, getattr(row, stage)) for row in broken)
        return sum(len(old.breaks) - len(new.breaks) for old, new in runs if not new.error)

    by_options, by_both = gone("with_options"), gone("after")
    whole = sum(row.after.verdict == "whole" and row.is_same for row in broken)
    right = sum(row.after.verdict == row.predicted for row in broken)
    harmed = [row.name for row in rows if not row.before.error and not row.is_same]
    print(f"\n{len(broken)} of {len(rows)} models break, at {total} lines")
    print(f"gone: {by_both / total:.0%} ({by_both}), of which by options alone {by_options}")
    print(f"one graph with the same outputs and gradients: {whole} of {len(broken)}")
    print(f"the verdict after applying is right: {right} of {len(broken)}")
    print(f"harmed: {', '.join(harmed) or 'none'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", help=f"of {', '.join(LIBRARIES)}; all by default")
    parser.add_argument("--reasons", action="store_true", help="list the breaks that are left")
    options = parser.parse_args()
    rows = []
    for library in options.libraries or LIBRARIES:
        measured = measure(library)
        show(measured, with_reasons=options.reasons)
        rows += measured
    summarise(rows)


if __name__ == "__main__":
    main()
