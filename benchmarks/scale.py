"""Programs of ten times the usual size in one direction, each under a cap on memory and time.

Every one holds a single `.item()` in compiled code. Linux only.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAX_SECONDS, MAX_BYTES = 120, 3 * 10**9
HEAD = "import torch\n"
FAULT = "def last(x):\n    return x.item()\n"


def compiled(body: str) -> str:
    return f"@torch.compile\ndef step(x, n):\n{body}\n"


def nested_blocks(depth: int) -> dict[str, str]:
    kinds = ("if n > {0}:", "for i{0} in range(n):", "if n != {0}:", "with torch.no_grad():")
    lines = [" " * (4 + level) + kinds[level % 4].format(level) for level in range(depth)]
    return {"main.py": HEAD + compiled("\n".join([*lines, " " * (4 + depth) + "x.item()"]))}


def call_chain(length: int) -> dict[str, str]:
    links = "".join(f"def f{i}(x):\n    return f{i + 1}(x) + 1\n" for i in range(length))
    return {"main.py": f"{HEAD}{FAULT}{links}f{length} = last\n" + compiled("    return f0(x)")}


def long_function(statements: int) -> dict[str, str]:
    lines = "".join(f"    if n > {i}:\n        v{i} = x + {i}\n" for i in range(statements // 2))
    return {"main.py": HEAD + compiled(f"{lines}    return x.item()")}


def huge_file(functions: int) -> dict[str, str]:
    spare = "".join(f"def g{i}(x):\n    y = x * {i}\n    return y\n\n\n" for i in range(functions))
    return {"main.py": HEAD + spare + compiled("    return x.item()")}


def wide_calls(width: int, depth: int = 10) -> dict[str, str]:
    """Each function calls ten of the next layer, so that there are 10**depth paths."""
    layers = [
        f"def f{level}_{i}(x):\n    return "
        + " + ".join(f"f{level + 1}_{(i + step) % width}(x)" for step in range(10))
        for level in range(depth)
        for i in range(width)
    ]
    layers += [f"f{depth}_{i} = last" for i in range(width)]
    calls = ", ".join(f"f0_{i}(x)" for i in range(width))
    return {"main.py": HEAD + FAULT + "\n".join(layers) + "\n" + compiled(f"    return {calls}")}


def diamond_imports(depth: int) -> dict[str, str]:
    files = {f"top{depth}.py": FAULT}
    for level in range(depth):
        files[f"top{level}.py"] = f"from left{level} import *\nfrom right{level} import *\n"
        files[f"left{level}.py"] = files[f"right{level}.py"] = f"from top{level + 1} import *\n"
    return files | {"main.py": f"{HEAD}from top0 import *\n" + compiled("    return last(x)")}


def diamond_classes(depth: int) -> dict[str, str]:
    base = "class C0(torch.nn.Module):\n    def forward(self, x):\n        return x.item()\n"
    heirs = "".join(
        f"class L{i}(C{i}): pass\nclass R{i}(C{i}): pass\nclass C{i + 1}(L{i}, R{i}): pass\n"
        for i in range(depth)
    )
    return {"main.py": f"{HEAD}{base}{heirs}model = torch.compile(C{depth}())\n"}


def many_sites(sites: int) -> dict[str, str]:
    steps = "".join(f"@torch.compile\ndef s{i}(x):\n    return last(x)\n" for i in range(sites))
    return {"main.py": HEAD + FAULT + steps}


PROGRAMS = [
    (nested_blocks, 38),
    (call_chain, 150),
    (long_function, 5000),
    (huge_file, 20_000),
    (wide_calls, 200),
    (diamond_imports, 100),
    (diamond_classes, 100),
    (many_sites, 1000),
]


def outcome(files: dict[str, str]) -> str:
    def cap_memory() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))

    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, "utf-8")
        command = [sys.executable, "-m", "dynamolint", "--isolated", "--format", "json"]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, timeout=MAX_SECONDS, preexec_fn=cap_memory
            )
        except subprocess.TimeoutExpired:
            return "too slow"
    if done.returncode != 1:
        return f"exit status {done.returncode}"
    codes = [finding["code"] for finding in json.loads(done.stdout)["findings"]]
    return "found" if codes == ["DYN202"] else f"reported {codes}"


def main() -> int:
    outcomes = []
    for program, size in PROGRAMS:
        began = time.perf_counter()
        outcomes.append(outcome(program(size)))
        print(
            f"{program.__name__:16}{size:7,} {time.perf_counter() - began:6.1f} s  {outcomes[-1]}"
        )
    return int(set(outcomes) != {"found"})


if __name__ == "__main__":
    sys.exit(main())
