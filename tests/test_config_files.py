"""Config files that are broken, oddly saved, ignored or edited."""

import pytest

import dynamolint

NETS = """\
import torch

class Faulty(torch.nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x

class Sound(torch.nn.Module):
    def forward(self, x):
        return x
"""
TRAIN = """\
import hydra, torch

@hydra.main(config_path="conf", config_name="train")
def main(cfg):
    torch.compile(hydra.utils.instantiate(cfg.model))(torch.ones(2))
"""
FAULTY, SOUND = "_target_: nets.Faulty\n", "_target_: nets.Sound\n"
LEVELS = (f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(40))
BROKEN = {
    "syntax": (b"a: [1\nb: }", "at line 2"),
    "encoding": (b"name: caf\xe9", "byte 0xe9"),
    "tag": (b"a: !!python/object/apply:builtins.print [1]", "constructor for the tag"),
    "scalar": (b"a: !!bool maybe", "does not fit its tag"),
    "date": (b"a: 2024-13-45", "month"),
    "bomb": (f"a0: &a0 {{b: 1}}\n{''.join(LEVELS)}".encode(), "expands to more"),
    "circle": (b"a: &a [*a]", "expands to more"),
    "deep": (b"[" * 100_000, " nest"),
    "huge": (b"# padding\n" * 200_000, "larger than"),
    "itself": (b"defaults: [other]", "includes the file itself"),
}


@pytest.fixture
def project(workspace):
    workspace.write("nets.py", NETS)
    workspace.write("train.py", TRAIN)
    workspace.write("conf/train.yaml", "defaults:\n  - model: first\n")
    workspace.write("conf/model/first.yaml", FAULTY)
    return workspace


def check():
    report = dynamolint.check(scope="compiled", torch_version="2.13")
    assert report.failures == ()
    return [finding.line for finding in report.findings], report.notices


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_file_gets_one_notice_and_costs_nothing_else(kind, project):
    content, cause = BROKEN[kind]
    project.write("conf/model/other.yaml", content)
    project.write("unrelated.yaml", content)
    lines, [notice] = check()
    assert lines == [5]
    assert "`conf/model/other.yaml`" in notice
    assert cause in notice
    assert check() == (lines, (notice,))


@pytest.mark.parametrize(
    "text",
    [
        "a: ${b}\nb: ${a}\nc: {d: '${c}'}\ne: ${oc.env:HOME}\nf: ???",
        "a0: [1]\n" + "".join(f"a{n + 1}: ['${{a{n}}}', '${{a{n}}}']\n" for n in range(60)),
        "defaults: [1, null, {3: 4}, {'': ''}, {a: {b: c}}, [x], '', '/', '../..']",
        "_target_: 3\n_args_: 4\n5: 6",
        "_target_: ''",
        "- a list",
    ],
)
def test_an_odd_option_changes_nothing(text, project):
    project.write("conf/model/other.yaml", text)
    assert check() == ([5], ())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read_and_its_edits_are_seen(encoding, project):
    for target, lines in ((FAULTY, [5]), (SOUND, [])):
        text = f"# @package _global_\r\nmodel:\r\n  {target.strip()}\r\n"
        project.write("conf/model/first.yaml", text.encode(encoding))
        assert check() == (lines, ())


def test_new_deleted_and_ignored_files(project):
    project.write("conf/model/first.yaml", SOUND)
    assert check() == ([], ())
    other = project.write("conf/model/other.yaml", FAULTY)
    assert check() == ([5], ())
    ignores = project.write(".gitignore", "other.yaml\n")
    assert check() == ([], ())
    ignores.unlink()
    assert check() == ([5], ())
    other.unlink()
    assert check() == ([], ())
