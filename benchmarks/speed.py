"""dynamolint beside flake8, TorchFix and Ruff, in one run and with equal jobs. Linux only.

Name some of `diffusers` and `transformers` to run only those parts.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
import venv
from pathlib import Path
from typing import NamedTuple

from packages import HOME, installed

JOBS = str(len(os.sched_getaffinity(0)))
DYNAMOLINT = [sys.executable, "-m", "dynamolint", "--scope", "modules", "--jobs", JOBS]
EDITED = ("transformers/transformer_flux", "autoencoders/autoencoder_kl_wan", "unets/unet_1d")
EDITED += ("controlnets/controlnet_sana", "transformers/pixart_transformer_2d")
TORCHFIX_SAMPLE = 20
"""TorchFix is timed on every twentieth file."""


class Cost(NamedTuple):
    seconds: float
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


def run(folder: Path, *command: str | Path, watches_memory: bool = False) -> Cost:
    began, peak = time.perf_counter(), 0.0
    variables = os.environ | {"RAYON_NUM_THREADS": JOBS}
    process = subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL)
    while watches_memory and process.poll() is None:
        peak = max(peak, megabytes_below(process.pid))
        time.sleep(0.5)
    if process.wait() not in (0, 1):
        sys.exit(f"{command[0]} exited with {process.returncode}")
    return Cost(time.perf_counter() - began, peak)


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


def diffusers() -> None:
    folder = installed("diffusers", "diffusers==0.43.0")
    files = sorted(folder.glob("diffusers/**/*.py"))
    flake8_options = ("--jobs", JOBS, "diffusers")
    flake8 = run(folder, environment("flake8", "flake8==7.5.0"), *flake8_options).seconds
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
    edits = [after_edit(folder, folder / f"diffusers/models/{name}.py") for name in EDITED]
    edit = statistics.median(edits)
    print(f"diffusers, {lines_of(files):,} lines, {JOBS} jobs")
    print(f"  cold {cold:.1f} s: {flake8 / cold:.1f} times as fast as flake8 ({flake8:.1f} s)")
    print(f"    and {torchfix_seconds / cold:.0f} times as fast as TorchFix")
    print(f"  warm {warm:.2f} s: {warm / ruff:.2f} of the time of Ruff ({ruff:.2f} s)")
    print(f"  after an edit {edit:.2f} s: {edit / cold:.3f} of the cold run")
    print(f"    from {min(edits) / cold:.3f} to {max(edits) / cold:.3f} over {len(edits)} files")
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
    for part in (diffusers, transformers):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
