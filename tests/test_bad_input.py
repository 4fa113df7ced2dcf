import os

import pytest

import dynamolint
from conftest import PLAIN_FAULT, places

SAVED = {
    "bom": b"\xef\xbb\xbf" + PLAIN_FAULT.encode(),
    "crlf": PLAIN_FAULT.replace("\n", "\r\n").encode(),
    "cr": PLAIN_FAULT.replace("\n", "\r").encode(),
    "no final newline": PLAIN_FAULT.rstrip().encode(),
    "form feeds": PLAIN_FAULT.replace("import", "\fimport").replace("\n\n@", "\n\f\n\f@").encode(),
    "coding line": ("# coding: latin-1\n" + PLAIN_FAULT.replace("\n\n", " # é\n", 1)).encode(
        "latin-1"
    ),
    "newer syntax": (PLAIN_FAULT + "type Pair[T] = tuple[T, T]\nf'{'a'}'\n").encode(),
    "a long text": (PLAIN_FAULT + "text = (\n" + "    'line'\n" * 3000 + ")\n").encode(),
    "odd spacing": (PLAIN_FAULT + "try:\n    pass\nexcept OSError :\n    pass\n").encode(),
}
BROKEN = {
    "syntax error": b"def step(:\n",
    "cannot decode": b"name = '\xff'\n",
    "null byte": b"name = 1\0\n",
    "UTF-16": "name = 1\n".encode("utf-16"),
    "brackets nest": b"x = " + b"(" * 3000 + b")" * 3000,
    "chains more": b"x = 1" + b" + 1" * 20_000,
    "`elif` branches": b"if x: pass\n" + b"elif x: pass\n" * 5000,
    "larger than": b"#" * 6_000_000,
}


@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_is_saved_changes_nothing(way, workspace):
    workspace.write("données/模型.py", SAVED[way])
    assert places(dynamolint.check()) == [("données/模型.py", 6, 16, "DYN202")]


def test_tabs_count_as_one_column(workspace):
    workspace.write("main.py", PLAIN_FAULT.replace("    ", "\t").encode())
    assert places(dynamolint.check()) == [("main.py", 6, 13, "DYN202")]


@pytest.mark.parametrize("cause", BROKEN)
def test_an_unreadable_file_is_a_finding_and_the_rest_are_checked(cause, workspace):
    workspace.write("broken.py", BROKEN[cause])
    workspace.write("main.py", PLAIN_FAULT + "import broken\nbroken.step(step)\n")
    report = workspace.json()
    assert [finding["code"] for finding in report["findings"]] == ["DYN001", "DYN202"]
    assert cause in report["findings"][0]["message"]
    assert report["findings"][0]["effect"] is None


@pytest.mark.parametrize(
    "expression",
    [
        "x" + " + x" * 900,
        "(" * 150 + "x" + ")" * 150,
        "x" + ".abs()" * 300,
        "x" + " if n else x" * 400,
    ],
    ids=["sum", "brackets", "methods", "conditionals"],
)
def test_source_just_inside_the_limits_is_checked(expression, workspace):
    workspace.write("main.py", PLAIN_FAULT.replace("x * x.max()", f"({expression})"))
    assert [finding["code"] for finding in workspace.json()["findings"]] == ["DYN202"]


def test_links_and_special_files_end(workspace):
    workspace.write("pkg/main.py", PLAIN_FAULT)
    (workspace.root / "pkg/loop").symlink_to(workspace.root)
    (workspace.root / "pkg/alias.py").symlink_to("main.py")
    (workspace.root / "itself.py").symlink_to("itself.py")
    os.mkfifo(workspace.root / "pipe.py")
    found = [(path, code) for path, *_, code in places(dynamolint.check())]
    assert found == [("itself.py", "DYN001"), ("pipe.py", "DYN001"), ("pkg/main.py", "DYN202")]


def test_import_cycles_end(workspace):
    workspace.write("a.py", "from b import *\nfrom b import value\nclass A(B): pass\n")
    workspace.write("b.py", "from a import *\nfrom a import value\nclass B(A): pass\n")
    workspace.write(
        "main.py", PLAIN_FAULT + "from a import value, A, missing\nstep(A(value, missing))\n"
    )
    report = dynamolint.check()
    assert (report.failures, len(report.findings)) == ((), 1)


@pytest.mark.parametrize("name", ["train", "TRAIN.PY"])
def test_a_named_file_is_checked_whatever_its_suffix(name, workspace):
    workspace.write(name, PLAIN_FAULT)
    assert places(dynamolint.check(name)) == [(name, 6, 16, "DYN202")]
