"""Run witness programs on the torch of this interpreter, and print one JSON line for each.

This and the `witness_*` files are for another environment: Python 3.10, torch 2.0 and nothing else
must suffice. The first line of its input is the request that `witness_pool.py` takes.

This process only clears up. When its input closes, as it does however the caller ends, it kills
all that the run has started, and removes what that wrote.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path


def environment(scratch: Path, device: str) -> dict[str, str]:
    is_conda = Path(sys.prefix, "conda-meta").is_dir()
    return {
        **os.environ,
        # Where this is set, torch raises for some faults that it otherwise lets pass.
        "CI": "",
        # conda-forge's Inductor finds its headers by this, and `--python` activates nothing.
        **({"CONDA_PREFIX": sys.prefix} if is_conda else {}),
        **({"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}),
        # A thread pool does not survive a fork, and torch.set_num_threads aborts the child on 2.16.
        "OMP_NUM_THREADS": "1",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        # Otherwise `torch.cuda.is_available()` starts CUDA, which a forked child cannot then use.
        "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
        # Nothing is taken from an earlier run, whose end may have left half a file.
        "TORCHINDUCTOR_CACHE_DIR": str(scratch / "inductor"),
        "TRITON_CACHE_DIR": str(scratch / "triton"),
        "TMPDIR": str(scratch),
    }


def kill_with_descendants(leader: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], check=False)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    scratch = Path(tempfile.mkdtemp(prefix="dynamolint-"))
    try:
        request = scratch / "request.json"
        request.write_text(sys.stdin.readline())
        with subprocess.Popen(
            [sys.executable, str(Path(__file__).with_name("witness_pool.py")), str(request)],
            stdin=subprocess.DEVNULL,
            env=environment(scratch, json.loads(request.read_text())["device"]),
            start_new_session=True,
        ) as pool:
            try:
                # The caller reads until the pool, which is now the only writer, has ended.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                sys.stdin.read()
            finally:
                kill_with_descendants(pool.pid)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main()
