"""Notebooks as people write them: IPython's syntax, odd cells, and modules that cells write."""

import json
import textwrap

import pytest

import dynamolint
from conftest import PLAIN_FAULT
from dynamolint.frontends.editing import Editing
from dynamolint.project.notebook_files import notebook_of_cells

STEP = "def step(x):\n    return x * x.max().item()\n"
COMPILE = "import torch\ntorch.compile(step)(torch.ones(2))"
FAULT = (6, 16, "DYN202")


def write(workspace, *cells, name="study.ipynb", **metadata):
    cells = [{"cell_type": "code", "source": c} if isinstance(c, str) else c for c in cells]
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4}
    return workspace.write(name, json.dumps(notebook).encode())


def check(*paths):
    report = dynamolint.check(*paths, jobs=1)
    assert report.failures == ()
    return report


def found(*paths):
    return [(f.cell, f.line, f.column, f.code) for f in check(*paths).findings]


ODD_LINES = [
    "pip install -U 'torch>=2' \\\n    numpy",
    "cd ..",
    "cd /",
    "ls",
    "ls *.py",
    "mkdir -p data/raw\nrm -rf ~/old",
    "env TOKEN=1",
    "load_ext autoreload\nautoreload 2",
    "!echo it's (open",
    "!!ls\n! ls \\\n  -l \\\n  -a",
    '!echo """',
    "files = !ls | grep '('",
    "a, b = !cat \\\n  names",
    "table['x=1'] = %env HOME",
    "here: str = %pwd",
    "%env A=1\n%config InlineBackend.figure_format = 'retina'",
    "torch.compile?\ntorch.nn.*Loss??\n?len\n??len\n%time?\n%%time?\nitems[0]?",
    "%time\n%timeit -n 3\n%time !ls\n%time %run other.py --epochs 3\n%run class.py",
    "/print a b\n,print a b\n;print a b",
    "for name in 'ab':\n    !echo $name\nelse:\n    %cd ..\n    files = !ls",
    "%pwd\na = (5\n     %len('ab'))\nb = (a\n  != 2)\nc = a \\\n  %b",
    "%pwd\ntext = '''\n%time\n!ls \\\nwhy?\n>>> a\n# %% cell 9\n'''\nother = 'x = !ls'  # why?",
    "%pwd\nconfig = {\n    'a': 1,\n}\nrun (\n 1)\nhistory += [\n 1]\nenv if env else (\n 1)",
    "%pwd\ntime = 1\ntime += (\n 1)\ntime\ndebug if debug else (\n 1)",
    "await fetch()\nasync with session as s:\n    !ls",
    "from __future__ import annotations",
    "type Pair[T] = tuple[T, T]\n%pwd",
    "# coding: no-such-codec",
]
ODD_CELLS = [
    "%%bash\nif [ -f x ]; then echo; fi",
    "\n\n#@title Setup\n# more\n\n%%bash -s $x\napt-get install -y ffmpeg",
    "  %%shell\n  echo it's",
    "%%capture\n%%html\n<b>it's</b>",
    "%%capture out --no-stderr\n!pip install x",
    "%%cython\ncdef int a = 1",
    "%sql\nselect * from a",
    "%%writefile config.yaml\na: [1",
    "%%writefile\nit's",
    "    a = 1\n    if a:\n        !ls",
    ">>> a = [1,\n...      2]\n>>> a\n[1, 2]\n>>> object()\n<object object at 0x1>",
    "In [1]: def f():\n   ...:     !ls\n   ...:\n\nIn [2]: f\nOut[2]: <function f()>",
]


@pytest.mark.parametrize("lines", ODD_LINES)
def test_the_python_beside_ipythons_syntax_is_checked(lines, workspace):
    write(workspace, "import os", f"{lines}\n{PLAIN_FAULT}")
    assert found() == [(2, lines.count("\n") + 7, 16, "DYN202")]


@pytest.mark.parametrize("cell", ODD_CELLS)
def test_an_odd_cell_is_no_finding(cell, workspace):
    write(workspace, cell, PLAIN_FAULT)
    assert found() == [(2, *FAULT)]


LAMBDA = "torch.compile(lambda x: x.sum().item())(torch.ones(2))"


@pytest.mark.parametrize(
    "cell",
    [
        "%time CALL",
        "%time y = CALL",
        "time CALL",
        "timeit -n 3 CALL",
        "%time for i in range(2): CALL",
        "%timeit -n10 -r 3 -q CALL  # why?",
        "%time --no-raise-error CALL",
        "%prun -s cumulative -l 5 CALL",
        "%prun -r -q CALL",
        "%lprun -r -f step CALL",
        "timeit [CALL for i in range(2)]",
        "%%capture\n  %%time\n    CALL",
        "%%timeit a = 1\n  CALL",
        "y = %time CALL",
        "y=%timeit -o CALL",
        "if True:\n    %time for i in range(2): CALL\n    pass",
        "%time y = \\\n  CALL",
        "%%time\nCALL",
        "# note\n\n%%timeit -n 1 -r 1 a = 1\nCALL",
        "%%timeit y = CALL\npass",
        "%%capture out\n%%time\n!ls\nCALL",
        "    a = 1\n\n    CALL",
        "\t%%time\n\tif True:\n\t\t%time CALL",
        ">>> if True:\n...     CALL\n...\n<output>",
        "    >>> CALL",
        "a = 1\n>>> CALL",
        "In [12]: y = CALL",
        "In [1]: if True:\n   ...:     %time CALL",
        "!ls\r\né = 'é'; CALL\r\n",
    ],
)
def test_code_under_magics_and_prompts_keeps_its_columns(cell, workspace):
    cell = cell.replace("CALL", LAMBDA)
    write(workspace, "import torch", cell)
    (finding,) = check().findings
    line = cell.splitlines()[finding.line - 1]
    assert (finding.cell, finding.code, finding.end_line) == (2, "DYN202", finding.line)
    assert line[finding.column - 1 : finding.end_column - 1] == "x.sum().item()"


@pytest.mark.parametrize(
    "line", ["%time fast = torch.compile(step)", "fast = %time torch.compile(step)"]
)
def test_what_a_timed_line_binds_is_known_later(line, workspace):
    write(workspace, "import torch", STEP, line, "fast(torch.ones(2))")
    (finding,) = check().findings
    assert [(step.cell, step.line) for step in finding.trace] == [(3, 1), (2, 2)]


@pytest.mark.parametrize(
    ("cell", "line", "column", "cause"),
    [
        ("this is a scratch cell (", 1, None, "syntax error"),
        ("!ls\ntext = '''open", 2, 8, "syntax error"),
        ("  a = 1\n  b = = 2", 2, 7, "syntax error"),
        ("%time a = = 2", 1, 11, "syntax error"),
        ("@decorator", 1, None, "syntax error"),
        ("def unfinished():", 1, None, "syntax error"),
        ("else: pass", 1, 1, "syntax error"),
        ("a = 1 + \\", 1, None, "syntax error"),
        pytest.param("x = 1" + " + 1" * 20_000, 1, 1, "chains more", id="chain"),
        pytest.param("#" * 6_000_000, 1, 1, "larger than", id="size"),
    ],
)
def test_a_cell_that_cannot_be_read_costs_only_itself(cell, line, column, cause, workspace):
    write(workspace, STEP, cell, COMPILE)
    fault, broken = check().findings
    assert (fault.cell, fault.code) == (1, "DYN202")
    assert (broken.cell, broken.line, broken.code) == (2, line, "DYN001")
    assert column in (None, broken.column)
    assert cause in broken.message
    assert check().findings == (fault, broken)  # now from the cache


def test_a_comment_accepts_an_unreadable_cell(workspace):
    write(workspace, "a = = 1  # noqa: DYN001\nb.item()  # noqa: DYN202", PLAIN_FAULT)
    assert found() == [(2, *FAULT)]


def test_the_excerpt_is_the_line_as_it_was_typed(workspace):
    write(workspace, "import torch", f"%time {LAMBDA}", "it is broken (")
    printed = workspace.run("--jobs", "1").stdout
    assert f"1 | %time {LAMBDA}\n     | {' ' * 30}{'^' * 14}\n" in printed
    assert "1 | it is broken (" in printed


CODE = {"cell_type": "code", "source": PLAIN_FAULT.splitlines(keepends=True)}
TEXT = {"cell_type": "markdown", "source": "it's text"}
OLD_CODE = {"cell_type": "code", "input": PLAIN_FAULT, "language": "python"}
SAVED = {
    "lists of lines": json.dumps({"cells": [TEXT, CODE]}).encode(),
    "bom and crlf": json.dumps({"cells": [TEXT, CODE]}, indent=1)
    .replace("\n", "\r\n")
    .encode("utf-8-sig"),
    "empty parts": json.dumps({"cells": [{"cell_type": "code"}, CODE], "metadata": None}).encode(),
    "format 3": json.dumps({"worksheets": [{"cells": [TEXT]}, {"cells": [OLD_CODE]}]}).encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_notebook_is_saved_changes_nothing(way, workspace):
    workspace.write("study.ipynb", SAVED[way])
    workspace.write("Untitled.ipynb", "")
    assert found() == [(2, *FAULT)]


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "not valid JSON"), ("[]", "not a notebook"), ("{}", "not a notebook")]
)
def test_a_file_that_is_no_notebook_says_so(text, cause, workspace):
    workspace.write("study.ipynb", text)
    (finding,) = check().findings
    assert (finding.code, finding.cell, cause in finding.message) == ("DYN001", None, True)


@pytest.mark.parametrize(
    "metadata",
    [
        {"kernelspec": {"language": "julia", "name": "julia-1.9"}},
        {"kernelspec": {"name": "ir", "display_name": "R"}},
        {"language_info": {"name": "C++17"}},
    ],
)
def test_a_notebook_in_another_language_is_passed_over(metadata, workspace):
    write(workspace, "x <- c(1, 2) %>% sum", PLAIN_FAULT, **metadata)
    assert found() == []


def test_a_cell_in_another_language_is_passed_over(workspace):
    def cell(language, source):
        return {
            "cell_type": "code",
            "source": source,
            "metadata": {"vscode": {"languageId": language}},
        }

    write(workspace, cell("sql", "select * from a"), cell("python", PLAIN_FAULT))
    assert found() == [(2, *FAULT)]


@pytest.mark.parametrize(
    "header",
    [
        "%%writefile train.py",
        "%%file train.py  ",
        "%%writefile -a train.py",
        "%%writefile ./src/train.py",
        '%%writefile "my scripts/train.py"',
        "%%writefile '/content/train.py'",
        "%%writefile ../train.py",
        "%%writefile {folder}/train-gpu.py",
        "#@title Script\n\n%%writefile train.py",
        "%%python",
        "%%script python3",
    ],
)
def test_a_written_module_is_checked_at_its_cell(header, workspace):
    write(workspace, TEXT, f"{header}\n{PLAIN_FAULT}", "!python train.py")
    report = check()
    (finding,) = report.findings
    above = header.count("\n") + 1
    assert (finding.path, finding.cell, finding.line, finding.column) == (
        "study.ipynb",
        2,
        above + 6,
        16,
    )
    assert {(step.path, step.cell) for step in finding.trace} == {("study.ipynb", 2)}
    assert [(e["path"], e["cell"], e["line"]) for e in report.to_json()["entries"]] == [
        ("study.ipynb", 2, above + 4)
    ]
    assert report.files == 1


def test_an_indented_cell_writes_its_module_without_the_indent(workspace):
    write(workspace, textwrap.indent(f"%%writefile train.py\n{PLAIN_FAULT}", "  "))
    assert found() == [(1, 7, 18, "DYN202")]


def test_a_written_module_has_its_own_namespace(workspace):
    write(workspace, f"%%writefile lib.py\n{STEP}", COMPILE, name="a.ipynb")
    write(workspace, STEP, f"%%writefile train.py\n{COMPILE}", name="b.ipynb")
    write(workspace, f"from lib import step\n{COMPILE}", name="c.ipynb")
    assert found() == []


@pytest.mark.parametrize(
    ("target", "importing"),
    [
        ("lib.py", "from lib import step"),
        ("lib.py", "from lib import *"),
        ("lib.py", "%run -i lib.py"),
        ("pkg/deep/lib.py", "from pkg.deep.lib import step"),
        ("pkg/lib.py", "import pkg.lib\nstep = pkg.lib.step"),
        ("pkg/__init__.py", "from pkg import step"),
        ("real/lib.py", "from real import lib\nstep = lib.step"),
        ("src/lib.py", "%cd src\nfrom lib import step"),
        ("/content/pkg/lib.py", "from pkg.lib import step"),
    ],
)
def test_cells_import_a_written_module(target, importing, workspace):
    workspace.write("books/real/__init__.py", "")
    write(workspace, f"%%writefile {target}\n{STEP}", importing, COMPILE, name="books/a.ipynb")
    (finding,) = check().findings
    assert [(s.path, s.cell, s.line) for s in finding.trace] == [
        ("books/a.ipynb", 3, 2),
        ("books/a.ipynb", 1, 3),
    ]


@pytest.mark.parametrize(
    "importing",
    ["from .lib import step", "from pkg.lib import step", "from . import lib\nstep = lib.step"],
)
@pytest.mark.parametrize("is_on_disk", [False, True])
def test_a_written_module_imports_its_neighbours(importing, is_on_disk, workspace):
    cells = ["%%writefile pkg/__init__.py\n", f"%%writefile pkg/train.py\n{importing}\n{COMPILE}"]
    if is_on_disk:
        workspace.write("pkg/lib.py", STEP)
    write(workspace, *cells, "" if is_on_disk else f"%%writefile pkg/lib.py\n{STEP}")
    assert found() == [(None, 2, 16, "DYN202") if is_on_disk else (3, 3, 16, "DYN202")]


def test_appending_goes_on_with_the_module(workspace):
    write(
        workspace,
        "%%writefile a.py\ndef step(x):",
        "a = 1",
        "%%writefile --append a.py\n    return x.sum().item()",
        f"%%writefile a.py -a\n{COMPILE}",
    )
    assert found() == [(3, 2, 12, "DYN202")]


def test_appending_goes_on_with_a_file_on_disk(workspace):
    workspace.write("train.py", STEP)
    write(workspace, f"%%writefile -a train.py\n{COMPILE}")
    assert found() == [(None, 2, 16, "DYN202")]


def test_each_write_of_one_name_is_checked(workspace):
    write(workspace, *[f"%%writefile train.py\n{PLAIN_FAULT}"] * 2)
    report = check()
    assert [(finding.cell, finding.line) for finding in report.findings] == [(1, 7), (2, 7)]
    assert [entry.target for entry in report.entries] == ["train.step"] * 2


@pytest.mark.parametrize(("order", "cell"), [("WWI", 2), ("WIW", 1), ("WIWR", 3)])
def test_an_import_means_the_version_that_the_kernel_has(order, cell, workspace):
    cells = {"W": f"%%writefile lib.py\n{STEP}", "I": "import lib", "R": "importlib.reload(lib)"}
    write(workspace, *map(cells.get, order), COMPILE.replace("step", "lib.step"))
    assert found() == [(cell, 3, 16, "DYN202")]


def test_a_file_of_the_same_name_stays_itself(workspace):
    workspace.write("lib.py", "\n\n" + STEP)
    workspace.write("main.py", f"from lib import step\n{COMPILE}")
    write(workspace, f"%%writefile lib.py\n{STEP}", f"from lib import step\n{COMPILE}")
    assert found("lib.py") == [(None, 4, 16, "DYN202")]
    assert found("study.ipynb") == [(1, 3, 16, "DYN202")]
    workspace.write("main.py", "")
    assert found("lib.py") == []


def test_a_written_module_that_does_not_parse_costs_only_itself(workspace):
    write(workspace, "%%writefile train.py\nimport os\nb = = 2", PLAIN_FAULT)
    assert found() == [(1, 3, 5, "DYN001"), (2, *FAULT)]


def test_a_written_model_is_checked_without_a_compile_site(workspace):
    model = "import torch\nclass Net(torch.nn.Module):\n    def forward(self, x):\n        return x.sum().item()"
    workspace.write("other.py", "")
    write(workspace, f"%%writefile model.py\n{model}")
    assert [(f.cell, f.line, f.assumed) for f in check("study.ipynb").findings] == [(1, 5, True)]
    workspace.write("setup.cfg", "[dynamolint]\nentry-points = model.Net\n")
    assert [(f.cell, f.line, f.assumed) for f in check().findings] == [(1, 5, False)]


def test_no_fix_is_offered_in_a_written_module(workspace):
    program = PLAIN_FAULT.replace("    return x * x.max().item()", "    print(x)\n    return x")
    workspace.write("main.py", program)
    write(workspace, f"%%writefile train.py\n{program}")
    assert [(f.path, f.fix is None) for f in check().findings] == [
        ("main.py", False),
        ("study.ipynb", True),
    ]


def test_comments_and_settings_silence_a_written_module(workspace):
    program = PLAIN_FAULT.rstrip() + "  # noqa: DYN202\na = 1  # noqa: DYN201"
    write(workspace, f"%%writefile train.py\n{program}")
    assert found() == [(1, 8, 8, "DYN002")]
    assert check().hidden.suppressed == 1
    workspace.write("setup.cfg", "[dynamolint]\nper-file-ignores = *.ipynb: DYN002\n")
    assert found() == []


def test_the_cache_follows_edits_to_written_modules(workspace):
    using = f"from lib import step\n{COMPILE}"
    for cells, expected in [
        (["", using], []),
        ([f"%%writefile lib.py\n{STEP}", using], [(1, 3, 16, "DYN202")]),
        ([TEXT, f"%%writefile lib.py\n\n{STEP}", using], [(2, 4, 16, "DYN202")]),
        ([TEXT, "%%writefile lib.py\ndef step(x): return x", using], []),
        ([TEXT, f"%%writefile other.py\n{STEP}", using], []),
    ]:
        write(workspace, *cells)
        assert found() == found() == expected


def test_an_editor_follows_cells_as_they_are_typed(workspace):
    path, editing = workspace.root / "new.ipynb", Editing()
    using = f"from lib import step\n{COMPILE}"
    for cells, expected in [
        ([None, STEP, using], []),
        ([None, f"%%writefile lib.py\n{STEP}", using], [(2, 3, "DYN202")]),
        (
            [None, f"%%writefile lib.py\n\n{STEP}", using, "a = ("],
            [(2, 4, "DYN202"), (4, 1, "DYN001")],
        ),
        ([None, f"%%writefile li.py\n{STEP}", using], []),
    ]:
        editing.take({path: notebook_of_cells(cells)})
        outcome = editing.check([workspace.root], lambda done, known: None)
        assert outcome.problems == []
        assert [(f.cell, f.line, f.code) for f in outcome.findings[path]] == expected
