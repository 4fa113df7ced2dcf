"""dynamolint beside flake8, TorchFix and Ruff, in one run and with equal jobs. Linux only.

Name some of `applications`, `diffusers`, `others` and `transformers` to run only those parts.
"""

import compileall
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
import venv
from pathlib import Path
from typing import NamedTuple

from corpus_projects import Repository, all_projects
from packages import HOME, installed

JOBS = str(len(os.sched_getaffinity(0)))
COMMAND = [sys.executable, "-m", "dynamolint"]
DYNAMOLINT = [*COMMAND, "--scope", "modules", "--jobs", JOBS]
EDITED = ("transformers/transformer_flux", "autoencoders/autoencoder_kl_wan", "unets/unet_1d")
EDITED += ("controlnets/controlnet_sana", "transformers/pixart_transformer_2d")
FEWEST_LINES = 10_000
"""The applications are the repositories of the corpus that have more."""
TORCHFIX_SAMPLE = 20
"""TorchFix is timed on every twentieth file."""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def environment(name: str, *pins: str) -> Path:
    """Return a tool in an environment of its own, since flake8 loads every plugin that it finds."""
    folder = HOME / f"tool-{name}"
    if not (folder / "bin" / name).exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/pip", "install", "-q", *pins], check=True)
    return folder / "bin" / name


def megabytes_below(pid: int) -> float:
    """Shared pages count once, divided among the processes that share them."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1000
    return own + sum(map(megabytes_below, children))


def cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def run(folder: Path, *command: str | Path, watches_memory: bool = False) -> Cost:
    began, spent, peak = time.perf_counter(), cpu_of_children(), 0.0
    variables = os.environ | {"RAYON_NUM_THREADS": JOBS}
    process = subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL)
    while watches_memory and process.poll() is None:
        peak = max(peak, megabytes_below(process.pid))
        time.sleep(0.5)
    if process.wait() not in (0, 1):
        sys.exit(f"{command[0]} exited with {process.returncode}")
    return Cost(time.perf_counter() - began, cpu_of_children() - spent, peak)


def typical(folder: Path, *command: str | Path) -> float:
    return statistics.median(run(folder, *command).seconds for _ in range(7))


def lines_of(files: list[Path]) -> int:
    return sum(path.read_bytes().count(b"\n") for path in files)


def without_cache(folder: Path) -> Path:
    shutil.rmtree(folder / ".dynamolint_cache", ignore_errors=True)
    return folder


def after_edit(folder: Path, path: Path) -> float:
    original = path.read_text("utf-8")
    head, mark, tail = original.rpartition("        return ")
    try:
        path.write_text(f"{head}        edited = True\n{mark}{tail}", "utf-8")
        return run(folder, *DYNAMOLINT).seconds
    finally:
        path.write_text(original, "utf-8")
        run(folder, *DYNAMOLINT)


def after_new_file(folder: Path, path: Path) -> float:
    try:
        path.write_text("def helper(x):\n    return x\n", "utf-8")
        return run(folder, *DYNAMOLINT).seconds
    finally:
        path.unlink()


def flake8_on(folder: Path, *options: str) -> Cost:
    return run(folder, environment("flake8", "flake8==7.5.0"), "--isolated", *options)


def applications() -> None:
    """Each as it stands, with one job."""
    totals = [0.0, 0.0]
    print("applications, cold, in CPU seconds: dynamolint, flake8, and their ratio")
    for project in (one for one in all_projects() if isinstance(one, Repository)):
        folder = project.source()
        if (lines := lines_of(list(folder.glob("**/*.py")))) > FEWEST_LINES:
            own = run(folder, *COMMAND, "--no-cache", "--jobs", "1").cpu_seconds
            other = flake8_on(folder, "--jobs", "1").cpu_seconds
            totals = [totals[0] + own, totals[1] + other]
            print(f"  {project.name}, {lines:,} lines: {own:.1f}, {other:.1f}, {own / other:.1f}")
    print(f"  all: {totals[0]:.1f}, {totals[1]:.1f}, {totals[0] / totals[1]:.1f}")


def diffusers() -> None:
    folder = installed("diffusers", "diffusers==0.43.0")
    lines = lines_of(list(folder.glob("diffusers/**/*.py")))
    flake8 = flake8_on(folder, "--jobs", JOBS, "diffusers").seconds
    cold = run(without_cache(folder), *DYNAMOLINT).seconds
    warm = typical(folder, *DYNAMOLINT)
    edits = [after_edit(folder, folder / f"diffusers/models/{name}.py") for name in EDITED]
    edit = statistics.median(edits)
    new = after_new_file(folder, folder / "diffusers/utils/new_helper.py")
    print(f"diffusers, {lines:,} lines, {JOBS} jobs")
    print(f"  cold {cold:.1f} s: {flake8 / cold:.1f} times as fast as flake8 ({flake8:.1f} s)")
    print(f"  warm {warm:.2f} s: {warm / cold:.3f} of the cold run")
    print(f"  after an edit {edit:.2f} s: {edit / cold:.3f} of the cold run")
    print(f"    from {min(edits) / cold:.3f} to {max(edits) / cold:.3f} over {len(edits)} files")
    print(f"  after a new file {new:.2f} s: {new / cold:.3f} of the cold run")


def others() -> None:
    """diffusers again, beside TorchFix and Ruff, and as a plugin of flake8."""
    folder = installed("diffusers", "diffusers==0.43.0")
    files = sorted(folder.glob("diffusers/**/*.py"))
    flake8_options = ("--jobs", JOBS, "diffusers")
    flake8 = flake8_on(folder, *flake8_options).seconds
    sample = files[::TORCHFIX_SAMPLE]
    torchfix = environment("torchfix", "torchfix==0.7.0")
    on_sample = run(folder, torchfix, "--jobs", JOBS, *sample).seconds
    torchfix_seconds = on_sample * lines_of(files) / lines_of(sample)
    ruff_options = ("check", "--isolated", "--no-cache", "diffusers")
    ruff = typical(folder, environment("ruff", "ruff==0.17.8"), *ruff_options)
    with_plugin = (sys.executable, "-m", "flake8", "--dynamolint-scope", "modules")
    plugin = run(without_cache(folder), *with_plugin, *flake8_options).seconds
    cold = run(without_cache(folder), *DYNAMOLINT).seconds
    warm = typical(folder, *DYNAMOLINT)
    print(f"diffusers beside other tools, {JOBS} jobs")
    print(f"  cold {cold:.1f} s: {torchfix_seconds / cold:.0f} times as fast as TorchFix")
    print(f"  warm {warm:.2f} s: {warm / ruff:.2f} of the time of Ruff ({ruff:.2f} s)")
    print(f"  the plugin adds {plugin / flake8 - 1:.0%} to flake8")


def part_of(folder: Path, name: str, files: list[Path]) -> Path:
    part = HOME / name
    shutil.rmtree(part, ignore_errors=True)
    for path in files:
        (part / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, part / path.relative_to(folder))
    (part / "setup.cfg").touch()
    return part


def transformers() -> None:
    """A tenth of the files lacks most of what they import, so a part that works is timed too."""
    whole = installed("transformers", "transformers==5.27.1")
    files = sorted(whole.glob("transformers/**/*.py"))
    models = sorted(whole.glob("transformers/models/*/"))
    dropped = set(models) - set(models[::10])
    working = [path for path in files if dropped.isdisjoint(path.parents)]
    parts = {"every-tenth-file": files[::10], "every-tenth-model": working}
    rates = []
    for folder in (whole, *(part_of(whole, *part) for part in parts.items())):
        lines = lines_of(list(folder.glob("transformers/**/*.py")))
        cost = run(folder, *DYNAMOLINT, "--no-cache", watches_memory=True)
        rates.append(cost.seconds / lines)
        print(f"{folder.name}, {lines:,} lines: {cost.seconds:.0f} s, {cost.megabytes:,.0f} MB")
        if folder != whole:
            print(f"  a line of the whole takes {rates[0] / rates[-1]:.2f} times as long")


if __name__ == "__main__":
    for source in ("src", "rules"):  # as an installation has it
        folder = Path(__file__).parent.parent / source
        compileall.compile_dir(folder, rx=re.compile("witnesses"), quiet=1)
    for part in (applications, diffusers, others, transformers):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
