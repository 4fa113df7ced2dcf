import pytest

import dynamolint
from conftest import PLAIN_FAULT, places

OLD_FAULT = "import torch\n\n@torch.compile\ndef step(x):\n    return torch.vmap(torch.sin)(x)\n"
LIBRARY = (
    "import torch\n\nclass Net(torch.nn.Module):\n    def forward(self, x):\n        print(x)\n"
)


@pytest.mark.parametrize(
    ("name", "content", "first", "last"),
    [
        ("requirements.txt", "numpy\ntorch==2.4.1+cu121  # pinned\n", "2.4", "2.4"),
        ("requirements.txt", "torch==2.5.0\r\n".encode("utf-16"), "2.5", "2.5"),
        ("requirements-dev.txt", "torch>=2.4,<2.10\n", "2.4", "2.9"),
        ("requirements.txt", "torch>=2.0\ntorchvision==0.1\n", "2.7", "2.16"),
        ("pyproject.toml", '[project]\ndependencies = ["torch>=2.10"]\n', "2.10", "2.16"),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntorch = "~2.3"\n', "2.3", "2.3"),
        ("setup.cfg", "[options]\ninstall_requires =\n  torch~=2.6.0\n", "2.6", "2.6"),
        ("uv.lock", '[[package]]\nname = "torch"\nversion = "2.8.0"\n', "2.8", "2.8"),
        ("setup.cfg", "[dynamolint]\ntorch-version = 2.2\n", "2.2", "2.2"),
        (
            "pyproject.toml",
            b'\xef\xbb\xbf[tool.dynamolint]\r\ntorch-version = "all"\r\n',
            "2.0",
            "2.16",
        ),
    ],
)
def test_target_releases_come_from_the_project(name, content, first, last, workspace):
    workspace.write(name, content)
    releases = dynamolint.check().torch
    assert (releases[0], releases[-1]) == (first, last)
    assert dynamolint.check(torch_version="2.9").torch == ("2.9",)
    assert dynamolint.check(isolated=True).torch[0] == "2.7"


def test_what_harms_only_old_releases_is_a_note_or_is_hidden(workspace):
    workspace.write("main.py", OLD_FAULT)
    (note,) = dynamolint.check().findings
    assert (note.severity, note.effect) == ("note", "graph-break")
    assert "--torch-version" in note.notes[-1]
    pinned = dynamolint.check(torch_version="2.13")
    assert (pinned.findings, pinned.hidden.other_releases) == ((), 1)
    assert dynamolint.check(torch_version="2.0").findings[0].severity == "error"


def test_an_unmeasured_release_is_treated_as_the_nearest_older_one(workspace):
    workspace.write("main.py", PLAIN_FAULT)
    report = dynamolint.check(torch_version="2.40")
    assert report.findings[0].effects == {"2.40": "graph-break"}
    assert "2.40 has not been measured" in report.notices[0]


def test_a_break_that_raises_under_fullgraph_is_an_error(workspace):
    workspace.write("main.py", PLAIN_FAULT.replace("compile", "compile(fullgraph=True)"))
    (finding,) = dynamolint.check(torch_version="2.7").findings
    assert (finding.severity, finding.effect) == ("error", "graph-break")
    assert dynamolint.check(torch_version="2.13").findings == ()


def test_scopes(workspace):
    workspace.write("net.py", LIBRARY)

    def seen(**options):
        report = dynamolint.check(**options)
        return report.scope, [(finding.severity, finding.assumed) for finding in report.findings]

    assert seen() == ("modules", [("warning", True)])
    assert seen(scope="compiled") == ("compiled", [])
    workspace.write("other.py", "import torch\nfast = torch.compile(torch.sin)\n")
    assert seen() == ("compiled", [])
    workspace.write("serve.py", "import torch, hub\nmodel = torch.compile(hub.load())\n")
    assert seen() == ("compiled", [("note", True)])
    workspace.write("train.py", "import torch, net\nmodel = torch.compile(net.Net())\n")
    assert seen(scope="modules") == ("modules", [("warning", False)])


@pytest.mark.parametrize(
    ("comment", "is_suppressed"),
    [
        ("# noqa", True),
        ("# noqa: DYN202", True),
        ("#NOQA:E501,DYN202 on purpose", True),
        ("# type: ignore  # dynamolint: ignore[tensor-to-number, DYN3]", True),
        ("# dynamolint: ignore", True),
        ("# noqa: E501", False),
        ("# dynamolint: ignore[hook-closure]", False),
        ('* len("# noqa")', False),
    ],
)
def test_suppression(comment, is_suppressed, workspace):
    workspace.write("main.py", PLAIN_FAULT.replace("item()", f"item()  {comment}"))
    report = dynamolint.check(ignore=["unused-suppression"])
    assert (report.hidden.suppressed, len(report.findings)) == (is_suppressed, not is_suppressed)


def test_select_ignore_exclude_and_per_file_ignores(workspace):
    for name in ("a.py", "b.py", "old/c.py"):
        workspace.write(name, PLAIN_FAULT)
    settings = '[tool.dynamolint]\nexclude = ["old"]\nper-file-ignores = {"b.py" = ["DYN2"]}\n'
    workspace.write("pyproject.toml", settings)
    assert [finding.path for finding in dynamolint.check().findings] == ["a.py"]
    assert dynamolint.check("old/c.py").files == 0
    assert dynamolint.check(ignore=["tensor-to-number"]).findings == ()
    assert dynamolint.check(select=["DYN1"]).findings == ()


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ('scop = "auto"', "`scope`"),
        ("torch-version = 2.10", "in quotes"),
        ('entry-points = ["main.stpe"]', "`step`"),
        ('entry-points = ["mian.step"]', "`main.step`"),
        ('search-paths = ["nowhere"]', "not a folder"),
        ("select = [", "cannot parse"),
    ],
)
def test_bad_settings_name_the_cause(line, hint, workspace):
    workspace.write("main.py", PLAIN_FAULT)
    workspace.write("pyproject.toml", f"[tool.dynamolint]\n{line}\n")
    with pytest.raises(dynamolint.UsageError, match=hint):
        dynamolint.check()


def test_ignored_files_and_environments_are_skipped(workspace):
    for name in ("main.py", "out/a.py", "pkg/made.py", "env/lib/b.py", ".tox/c.py"):
        workspace.write(name, PLAIN_FAULT)
    workspace.write(".gitignore", "/out\n")
    workspace.write("pkg/.gitignore", "made.py\n")
    workspace.write("env/pyvenv.cfg", "")
    assert places(dynamolint.check()) == [("main.py", 6, 16, "DYN202")]
    assert places(dynamolint.check("out")) == [("out/a.py", 6, 16, "DYN202")]


def test_paths_only_select_what_is_reported(workspace, monkeypatch):
    workspace.write("train.py", "import torch\nfrom zoo import net\ntorch.compile(net.Net())(1)\n")
    workspace.write("zoo/net.py", LIBRARY)
    (whole,) = dynamolint.check().findings
    assert dynamolint.check("zoo/net.py").findings == (whole,)
    assert dynamolint.check("train.py").findings == ()
    monkeypatch.chdir("zoo")
    (inside,) = dynamolint.check().findings
    assert (inside.path, inside.trace[0].path) == ("net.py", "../train.py")
