"""`confirm --log` and `explain GB...`.

The samples are real logs of tests/logs/project/train.py and of faults.py.txt, with the paths of an
invented cluster. `vendorlib` was an installed package whose model.py calls `.item()` on line 3.
"""

import gzip
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from conftest import PYTHON
from dynamolint.confirm.logs.reading import read_logs
from dynamolint.engine import catalog
from dynamolint.frontends.cli import main

SAMPLES = Path(__file__).parent / "logs"
CLUSTER = "/scratch/ada/run-41"
PACKAGES = "/opt/conda/envs/train/lib/python3.11/site-packages"
CONFIRMED = {
    ("net/model.py", 16, "DYN301"),
    ("net/model.py", 21, "DYN403"),
    ("net/model.py", 26, "DYN201"),
    ("net/utils.py", 2, "DYN201"),
}


def sample(name):
    return (SAMPLES / f"train-{name}.log").read_text()


@pytest.fixture
def project(workspace):
    shutil.copytree(SAMPLES / "project", workspace.root, dirs_exist_ok=True)
    return workspace


@pytest.fixture
def run(capsys):
    def run(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.fixture
def report(project, run):
    def report(text, *arguments):
        project.write("job.log", text.encode())
        status, out, err = run("confirm", "--format", "json", *arguments, "--log", "job.log")
        assert status in (0, 1), err
        assert "refuted" not in out
        return json.loads(out)

    return report


@pytest.fixture
def events(project):
    def events(*contents):
        for number, content in enumerate(contents):
            project.write(
                f"{number}.log", content if isinstance(content, bytes) else content.encode()
            )
        names = [f"{number}.log" for number in range(len(contents))]
        return set(read_logs(names, list(project.root.rglob("*.py"))).events)

    return events


def confirmed(printed):
    rows = (row for row in printed["findings"] if row["confirmation"] == "confirmed")
    return {(row["path"], row["line"], row["code"]) for row in rows}


def missed(printed):
    return [(row["path"], row["line"], row["effect"], row["origin"]) for row in printed["missed"]]


@pytest.mark.parametrize("release", ["2.4", "2.7", "2.10", "2.13", "2.16"])
def test_a_real_log_confirms_what_happened_and_lists_what_was_missed(report, release):
    printed = report(sample(release), "--torch-version", release)
    assert confirmed(printed) == CONFIRMED
    assert missed(printed) == [("net/model.py", 10, "graph-break", "vendorlib/model.py:3")]
    assert "Tensor.item" in printed["missed"][0]["reason"]
    assert [row["confirmation"] for row in printed["findings"] if row["line"] == 32] == [
        "not-observable"
    ]
    assert printed["run"]["logs"] == ["job.log"]
    assert not [notice for notice in printed["notices"] if "log" in notice]


def test_the_text_only_counts_what_the_log_does_not_show(project, run):
    status, out, _ = run("confirm", "--log", SAMPLES / "verbose-2.16.log.gz")
    assert status == 1
    assert "4 confirmed, 1 not-observable, 1 missed (1 log;" in out
    assert "DYN202" not in out
    assert "refuted" not in out


@pytest.mark.parametrize("release", ["2.4", "2.7", "2.10", "2.16"])
def test_skipped_frames_errors_and_the_recompile_limit(workspace, run, release):
    workspace.write("faults.py", (SAMPLES / "faults.py.txt").read_bytes())
    log = SAMPLES / f"faults-{release}.log.gz"
    status, out, _ = run("confirm", "--format", "json", "--select", "DYN6", "--log", log)
    rows = {row["line"]: row for row in json.loads(out)["missed"]}
    assert status == 1
    assert {line for line in rows if line != 20 and rows[line]["skips_frame"]} == {8, 15, 28}
    assert (20 in rows) == (release != "2.4")  # which does not log a branch in the outermost frame
    assert {line for line in rows if rows[line]["effect"] == "crash"} == {25, 29, 32}
    assert re.fullmatch(
        r"compiled 8 times: .* == 'a{7}' \(until the recompile limit\)", rows[43]["reason"]
    )


def each_line(prefix, suffix=""):
    return lambda text: "".join(
        f"{prefix.format(n=n, s=n % 60)}{line}{suffix}\n"
        for n, line in enumerate(text.splitlines())
    )


def between_lines(noise):
    return lambda text: text.replace("\n", f"\n{noise}")


def as_docker_json(text):
    return "".join(
        json.dumps({"log": line, "stream": "stderr"}) + "\n" for line in text.splitlines(True)
    )


BAR = "\rEpoch 1:  50%|█████     | 5/10 [00:01<00:01,  4.20it/s]"
KEPT_AS = {
    "torchrun": each_line("[default0]:[rank3]:"),
    "slurm": each_line(" 12: "),
    "kubectl": each_line("[pod/train-0/main] 2026-03-01T10:00:{s:02}.{n}Z "),
    "cloudwatch": each_line("2026-03-01 10:00:{s:02},120\t1772359200{n:03}\t"),
    "ray": each_line(
        "\x1b[36m(Worker pid=71, ip=10.0.0.2)\x1b[0m ", " [repeated 3x across cluster]"
    ),
    "trimmed": lambda text: re.sub(r"(?m) +$", "", text),
    "colour": each_line("\x1b[1;31m", "\x1b[0m"),
    "docker-json": as_docker_json,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "other-output": between_lines("loss: 0.25\nEpoch: 3\n\n"),
    "bars": between_lines(f"{BAR}{BAR}\r"),
    "bar-in-front": lambda text: re.sub(
        r"(?m)^(?=Traceback|V.*\] (Graph break|Recomp))", BAR, text
    ),
    "stray-bytes": lambda text: text.encode().replace(b"\n", b"\n\xff\xfe\x00caf\xe9\n"),
    "gigantic-line": lambda text: "x" * 3_000_000 + text + "y" * 3_000_000,
    "repeated": lambda text: text * 3,
}


@pytest.mark.parametrize("release", ["2.4", "2.16"])
@pytest.mark.parametrize("way", KEPT_AS)
def test_how_a_log_was_kept_changes_nothing(events, release, way):
    assert events(KEPT_AS[way](sample(release))) == events(sample(release))


@pytest.mark.parametrize("release", ["2.4", "2.13"])
@pytest.mark.parametrize("prefix", ["[rank{rank}]:", "10:00:{{s:02}}.{{n}} {rank}: "])
def test_ranks_count_once_in_one_file_or_in_several(events, release, prefix):
    ranks = [each_line(prefix.format(rank=rank))(sample(release)) for rank in (1, 2, 11, 12)]
    pending = [iter(text.splitlines(True)) for text in ranks]
    turns = pending * len(ranks[0].splitlines())
    random.Random(0).shuffle(turns)
    alone = events(sample(release))
    assert max(event.count for event in alone) == 8
    assert events("".join(map(next, turns))) == alone
    assert events(*ranks) == alone


@pytest.mark.parametrize("release", ["2.4", "2.16"])
def test_a_log_that_is_cut_off_invents_nothing(events, release):
    text = sample(release)
    whole = {event.stack[-1] for event in events(text)}
    for end in range(len(text) // 4, len(text), 1201):
        cut = events(text[:end])
        assert not [event for event in cut if event.kind == "doubt"]
        assert {event.stack[-1] for event in cut if event.kind != "error"} <= whole


def test_a_log_that_starts_late_has_only_the_duplicate(report):
    text = sample("2.7")
    late = text[text.rindex("\n", 0, text.index("(user stack suppressed")) :]
    assert ("net/utils.py", 2, "DYN201") in confirmed(report(late))


def test_windows_paths(report):
    text = re.sub(
        r"/?s?cratch/[\w/.-]+|/opt/[\w/.-]+",
        lambda path: "C:" + path[0].replace("/", "\\"),
        sample("2.7"),
    )
    assert confirmed(report(text)) == CONFIRMED


def test_the_project_may_have_been_installed(report):
    assert (
        confirmed(report(sample("2.7").replace(f"{CLUSTER}/net", f"{PACKAGES}/net"))) == CONFIRMED
    )


@pytest.mark.parametrize(
    "folder", [f"{PACKAGES}/other", f"{PACKAGES}/torch/net", "/usr/lib/python3.11/net"]
)
def test_an_installed_file_is_not_the_projects_even_with_the_same_code(report, folder):
    printed = report(sample("2.7").replace(f"{CLUSTER}/net", folder))
    assert confirmed(printed) == set()


def test_another_checkout_with_a_file_of_the_same_name_is_not_the_projects(report):
    printed = report(sample("2.7").replace(PACKAGES, "/opt/src"))
    assert confirmed(printed) == CONFIRMED
    assert [row[:2] for row in missed(printed)] == [("net/model.py", 10)]
    assert "/opt/src/vendorlib/model.py was not taken for net/model.py" in " ".join(
        printed["notices"]
    )


def test_two_files_that_fit_equally_are_named(project, report):
    for copy in ("a", "b"):
        shutil.copytree("net", f"{copy}/net")
    shutil.rmtree("net")
    assert "it could be a/net/utils.py or b/net/utils.py" in " ".join(
        report(sample("2.7"))["notices"]
    )


def test_a_log_of_another_project_says_so(workspace, run):
    workspace.write("main.py", "import torch\n")
    assert (
        "no path in the log is a file of this project"
        in run("confirm", "--log", SAMPLES / "train-2.7.log")[1]
    )


@pytest.mark.parametrize("release", ["2.7", "2.16"])
def test_moved_lines_are_followed_and_changed_ones_confirm_nothing(project, report, release):
    model, utils = (project.root / "net" / name for name in ("model.py", "utils.py"))
    model.write_text("\n\n\n" + model.read_text())
    utils.write_text(utils.read_text().replace("x.sum() > 0", "x.max() > 4"))
    printed = report(sample(release))
    assert confirmed(printed) == {
        (path, line + 3, code) for path, line, code in CONFIRMED if "model" in path
    }
    assert "changed since the log was written: net/model.py, net/utils.py" in " ".join(
        printed["notices"]
    )


def test_control_characters_in_a_reason_stay_text(project, run):
    project.write(
        "job.log", sample("2.7").replace("Reason: Tensor.item", "Reason: a\x1b]0;b\x07").encode()
    )
    assert "a\ufffd]0;b\ufffd" in run("confirm", "--log", "job.log")[1]


def test_memory_does_not_grow_with_the_log(project, monkeypatch):
    monkeypatch.setattr("dynamolint.confirm.logs.records._HELD_LINES", 1000)

    def peak(copies):
        with Path("job.log").open("w") as log:
            log.writelines(
                re.sub(r"(\.\d{6}) \d+", rf"\1 {n}", sample("2.4")) for n in range(copies)
            )
        tracemalloc.start()
        read_logs(["job.log"], [])
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(48) < 1.2 * peak(16)


def test_standard_input_without_torch(project):
    code = "import sys; sys.modules['torch'] = None; from dynamolint.frontends.cli import main; sys.exit(main())"
    command = [
        sys.executable,
        "-c",
        code,
        "confirm",
        "--select",
        "DYN3",
        "--output",
        "out.txt",
        "--log",
        "-",
    ]
    assert subprocess.run(command, input=sample("2.13").encode(), check=False).returncode == 1
    assert "1 confirmed" in Path("out.txt").read_text()


def test_a_log_with_nothing_wrong_passes(project, run):
    project.write(
        "job.log", "".join(line for line in sample("2.4").splitlines(True) if "[0/1]" in line)
    )
    project.write("job.out", "loss 0.25\n")
    status, out, _ = run("confirm", "--log", "job.log", "job.out")
    assert status == 0
    assert "no lines of Dynamo's in 1 of the logs, such as job.out" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["empty.log"], "TORCH_LOGS=graph_breaks,recompiles"),
        (["other.log"], "no lines of Dynamo's in `other.log`"),
        (["missing.log"], "cannot read the log `missing.log`"),
        (["net"], "cannot read the log `net`"),
        (["cut.log.gz"], "cannot read the log `cut.log.gz`"),
        ([SAMPLES / "short-format-2.7.log.gz"], "TORCH_LOGS_FORMAT"),
        (["other.log", "--", "python"], "`-- COMMAND` cannot go with --log"),
        (["other.log", "DYN201"], "a RULE cannot go with --log"),
        (["other.log", "--steps", "3"], "--steps cannot go with --log"),
        (["other.log", "--device", "cpu"], "--device cannot go with --log"),
        (["other.log", "--backend", "eager"], "--backend cannot go with --log"),
        (["other.log", "--output", "other.log"], "would overwrite"),
    ],
)
def test_errors_name_the_cause(project, run, arguments, cause):
    project.write("empty.log", "")
    project.write(
        "other.log",
        'Traceback (most recent call last):\n  File "train.py", line 1, in <module>\nKeyError: 1\n',
    )
    project.write("cut.log.gz", gzip.compress(sample("2.7").encode())[:500])
    status, out, err = run("confirm", "--log", *arguments)
    assert (status, out) == (2, "")
    assert cause in err


def test_a_log_of_the_installed_torch(project, report, tmp_path_factory):
    installed = tmp_path_factory.mktemp("environment") / "site-packages"
    (installed / "vendorlib").mkdir(parents=True)
    (installed / "vendorlib/model.py").write_text(
        "def rescale(x):\n    y = x * 2\n    return y / y.max().item()\n"
    )
    environment = os.environ | {
        "TORCH_LOGS": "graph_breaks,recompiles",
        "PYTHONPATH": str(installed),
    }
    done = subprocess.run(
        [PYTHON, "train.py"], env=environment, capture_output=True, text=True, check=False
    )
    printed = report(done.stderr)
    assert confirmed(printed) == CONFIRMED
    assert missed(printed) == [("net/model.py", 10, "graph-break", "vendorlib/model.py:3")]


@pytest.mark.parametrize("spelling", ["GB0170", "gb0170", "GB170"])
def test_explain_lists_the_rules_of_a_registry_entry(run, spelling):
    status, out, _ = run("explain", spelling)
    assert status == 0
    assert "DYN201 tensor-condition" in out
    assert "DYN301" not in out


def test_explain_shows_the_page_of_an_entrys_only_rule(run):
    assert run("explain", "DYN301")[1] in run("explain", "GB0291")[1]


def test_explain_says_that_no_rule_covers_an_entry(run):
    status, _, err = run("explain", "GB1")
    assert status == 2
    assert "no rule covers GB0001" in err


def test_each_listed_entry_links_to_itself():
    for rule in catalog.all_rules().values():
        for entry, link in re.findall(r"\[(GB\d+)\]\((.*)\)", rule.text):
            assert link.endswith(f"/gb/{entry.lower()}.html"), rule.code


def test_a_recompile_does_not_confirm_a_finding_that_its_guard_is_not_about(project, report):
    path = project.root / "net/model.py"
    counting = (
        "\n\ncalls = 0\ndef count(x):\n    global calls\n    calls += 1\n    return x * calls\n"
    )
    rarely = "scaled(count(x) if x.shape[0] > 99 else x.sin(), mode)"
    path.write_text(path.read_text().replace("scaled(x.sin(), mode)", rarely) + counting)
    statuses = {row["code"]: row["confirmation"] for row in report(sample("2.16"))["findings"]}
    assert (statuses["DYN403"], statuses["DYN401"]) == ("confirmed", "not-observable")
