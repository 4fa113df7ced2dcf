"""How many real graph breaks are predicted, and how many predictions are real.

The truth is a confirm-run of the small models in accuracy_models.py, on the installed torch. A
statement counts once, and one that the run did not trace does not count.
"""

import json
import subprocess
import sys
from pathlib import Path

from packages import installed

PINS = ("monai==1.5.1", "kornia==0.8.1", "kornia_rs==0.1.9", "einops==0.8.1")
MODELS = Path(__file__).with_name("accuracy_models.py")


def main() -> None:
    folder = installed("accuracy", *PINS)
    output = folder / "confirmation.json"
    confirm = [sys.executable, "-m", "dynamolint", "confirm", "--scope", "modules"]
    confirm += ["--backend", "eager", "--format", "json", "--output", str(output)]
    run = [sys.executable, "-c", f"import runpy; runpy.run_path({str(MODELS.absolute())!r})"]
    subprocess.run([*confirm, "--", *run], cwd=folder, check=False)
    report = json.loads(output.read_text("utf-8"))
    if report["run"]["status"] != 0:
        sys.exit("the models did not run")
    lines: dict[str, set[str]] = {"confirmed": set(), "refuted": set(), "missed": set()}
    for row in report["findings"]:
        if row["effect"] == "graph-break" and row["confirmation"] in lines:
            lines[row["confirmation"]].add(f"{row['path']}:{row['line']}")
    for row in report["missed"]:
        if row["effect"] == "graph-break":
            lines["missed"].add(f"{row['path']}:{row['line']} {row['reason']}")
    for status in ("missed", "refuted"):
        print(*(f"{status:8}{line}" for line in sorted(lines[status])), sep="\n")
    found, false, missed = map(len, lines.values())
    print(
        f"torch {report['run']['torch']}: recall {found / (found + missed):.0%} ({found} of "
        f"{found + missed}), precision {found / (found + false):.0%} ({false} false alarms)"
    )


if __name__ == "__main__":
    main()
