"""What `--fix --unsafe-fixes` does to copies of transformers and diffusers.

Each changed file must still compile. Then the small models in fixes_models.py run on the original
and on the copy: their outputs must match, and their graph breaks are counted by line.
"""

import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

import torch
from packages import HOME, installed

from dynamolint.confirm.recording import record

LIBRARIES = {"transformers": "5.27.1", "diffusers": "0.43.0"}
MODELS = Path(__file__).with_name("fixes_models.py")


def fixed_copy(original: Path) -> Path:
    copy = HOME / "fixes-copy"
    shutil.rmtree(copy, ignore_errors=True)
    # The model files of transformers are generated from these, which are never imported.
    unused = shutil.ignore_patterns("modular_*.py", "__pycache__")
    for name in LIBRARIES:
        shutil.copytree(
            original / name, copy / name, ignore=unused if name == "transformers" else None
        )
    command = [sys.executable, "-m", "dynamolint", "--isolated", "--fix", "--unsafe-fixes"]
    command += ["--scope", "modules", "--torch-version", torch.__version__, "--fail-on", "never"]
    subprocess.run([*command, "--output", "left.txt"], cwd=copy, check=True)
    changed = [
        p
        for p in copy.rglob("*.py")
        if not filecmp.cmp(p, original / p.relative_to(copy), shallow=False)
    ]
    for path in changed:
        compile(path.read_bytes(), path, "exec")
    print(f"{len(changed)} files changed, and all of them compile")
    return copy


def run_models(*folders: Path) -> tuple[dict[str, torch.Tensor], dict[str, int]]:
    """Return each model's output, and the number of lines at which it broke the graph."""
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    saved = HOME / "fixes-outputs.pt"
    recording = record([sys.executable, str(MODELS), str(saved)], steps=None, backend="eager")
    if recording.has_failed:
        sys.exit("the models did not run")
    outputs = torch.load(saved)
    lines: list[set[object]] = []
    for event in recording.of("site", "break", "skip"):
        if event.kind == "site" and Path(event.site[-1][0]).name == MODELS.name:
            lines.append(set())
        elif event.kind != "site":
            lines[-1].update([at for at in event.stack if "/torch/" not in at[0]][-1:])
    return outputs, dict(zip(outputs, map(len, lines), strict=True))


def main() -> None:
    pins = (f"{name}=={version}" for name, version in LIBRARIES.items())
    original = installed("fixes", *pins, with_dependencies=True)
    outputs, before = run_models(original)
    new_outputs, after = run_models(fixed_copy(original), original)
    for name, output in outputs.items():
        torch.testing.assert_close(new_outputs[name], output, msg=f"the output of {name} differs")
        print(f"{name:20}{before[name]} -> {after[name]} breaks")
    total, left = sum(before.values()), sum(after.values())
    broken = sum(map(bool, before.values()))
    print(f"outputs match; {broken} models had {total} breaks, and {1 - left / total:.0%} are gone")


if __name__ == "__main__":
    main()
