"""The results of an unfinished run of witnesses, from which the same command resumes."""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from dynamolint.confirm.witness_runner import REMOTE_FOLDER, Bench, Result
from dynamolint.engine.measurements import Outcome, fingerprint


class Journal:
    """One file for each command, with a line for each result. With no folder, it keeps nothing."""

    def __init__(
        self, folder: Path | None, bench: Bench, programs: Sequence[Path], timeout: float
    ) -> None:
        runner = [fingerprint(script) for script in sorted(REMOTE_FOLDER.glob("witness_*.py"))]
        command = json.dumps([bench, sorted(map(str, programs)), timeout, runner])
        name = f"witnesses-{hashlib.sha256(command.encode()).hexdigest()[:16]}.jsonl"
        self._path = folder and folder / name
        # As they were at the start, so that an edit during the run voids the result.
        self._fingerprints = {program: fingerprint(program) for program in programs}

    def results(self) -> list[Result]:
        """Return the results of the programs that have not changed since."""
        lines, found = [], {}
        with contextlib.suppress(OSError):
            lines = self._path.read_bytes().splitlines() if self._path else []
        for line in lines:
            with contextlib.suppress(ValueError, TypeError):  # a kill may have cut it short
                name, digest, default, fullgraph, reason = json.loads(line)
                if self._fingerprints.get(Path(name)) == digest:
                    found[name] = Result(Path(name), Outcome(default, fullgraph), reason)
        return list(found.values())

    def add(self, result: Result) -> None:
        if self._path is None:
            return
        program, outcome, reason = result
        line = json.dumps([str(program), self._fingerprints[program], *outcome, reason])
        with contextlib.suppress(OSError):  # as with the cache, a read-only folder is no error
            if not self._path.parent.is_dir():
                self._path.parent.mkdir()
                self._path.with_name(".gitignore").write_text("*\n")
            with self._path.open("a") as file:
                file.write(f"\n{line}")

    def discard(self) -> None:
        if self._path is not None:
            with contextlib.suppress(OSError):
                self._path.unlink()
