"""Which files are checked. Real git says what is right."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

import dynamolint
from conftest import PLAIN_FAULT, Workspace, places
from dynamolint.project.project import load_projects

pytestmark = pytest.mark.skipif(shutil.which("git") is None, reason="needs git")


def git(*arguments):
    done = subprocess.run(["git", *map(str, arguments)], capture_output=True, check=True)
    return os.fsdecode(done.stdout)


def kept_by_git():
    names = git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return {name for name in names if name.endswith(".py") and os.path.lexists(name)}


def listed(*paths, **options):
    projects = load_projects(paths or ["."], {}, **options)
    return {os.path.relpath(file) for project in projects for file in project.selected}


def touch(workspace, *names):
    for name in names:
        workspace.write(name, "")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    home = Workspace(tmp_path / "home")
    home.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home.root))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    git("init", tmp_path / "repository")
    monkeypatch.chdir(tmp_path / "repository")
    return Workspace(tmp_path / "repository")


@pytest.fixture
def models(repository):
    """A repository with a tracked and an untracked file under an ignored name."""
    repository.write(".gitignore", "models/\n")
    touch(repository, "main.py", "models/deep/net.py", "models/deep/made.py", "models/run/a.py")
    git("add", "-f", ".gitignore", "main.py", "models/deep/net.py")
    return repository


KEPT = {"main.py", "models/deep/net.py"}
FOLDERS = ["a", "b", "ab", "foo", "Q", "a b", "é", "[a]", "x.py", "#c", "!d", "e ", "1"]
FILES = ["a.py", "b.py", "ab.py", "Z.py", "a b.py", "é.py", "#c.py", "!d.py", "*.py", "1.py"]
GLOBS = [
    *("*", "*", "**", "**", "***", "*.py", "*.py", "a*", "*b*", "??.py", "[ab]", "[a-b].py"),
    *("[!a]*", "[^ab].py", "[[:digit:]]*", "[a", r"\#c", r"\!d.py", r"\*.py", r"\[a]", "e\\ ", "."),
    *("a\\", "", " a", "a\t", "q", "z.py"),
]


def random_patterns(chance):
    lines = []
    for _ in range(chance.randint(1, 6)):
        parts = [chance.choice(chance.choice([GLOBS, GLOBS, FOLDERS[:4], FOLDERS + FILES]))]
        parts[:0] = chance.choices([*FOLDERS[:4], "*", "**"], k=chance.choice([0, 0, 1, 1, 2]))
        start = chance.choice(["", "", "!"]) + chance.choice(["", "", "/"])
        lines.append(start + "/".join(parts) + chance.choice(["", "", "", "/", "/", "  "]))
    return lines


def random_tree(chance, workspace):
    folders = [Path()]
    for _ in range(14):
        folders.append(chance.choice(folders) / chance.choice(FOLDERS[: chance.choice([4, 13])]))
    files = sorted({str(chance.choice(folders) / chance.choice(FILES)) for _ in range(50)})
    touch(workspace, *files)
    return folders, files


@pytest.mark.parametrize("seed", range(2))
def test_generated_trees_agree_with_git(seed, repository):
    chance = random.Random(seed)
    folders, files = random_tree(chance, repository)
    git("--literal-pathspecs", "add", *chance.sample(files, 4))
    git("config", "core.ignoreCase", seed % 2 == 1)
    homes = [folder / ".gitignore" for folder in chance.sample(folders, 2)]
    counts = set()
    for _ in range(25):
        written = {}
        for name in (*homes, ".gitignore", ".git/info/exclude", "../home/.config/git/ignore"):
            lines = random_patterns(chance) if chance.random() < 0.7 else []
            text = chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n"]).join(lines)
            written[name] = repository.write(name, text.encode()).read_text()
        expected = kept_by_git()
        assert listed() == expected, written
        counts.add(len(expected))
    assert len(counts) > 3


@pytest.mark.parametrize("seed", range(1))
def test_exclude_agrees_with_git(seed, repository):
    chance = random.Random(seed)
    random_tree(chance, repository)
    for _ in range(25):
        lines = [line for line in random_patterns(chance) if "./" not in line and "a\\" not in line]
        repository.write(".gitignore", "\n".join(lines).encode())
        expected = kept_by_git()
        repository.write(".gitignore", "")
        (project,) = load_projects(["."], {"exclude": lines})
        assert {os.path.relpath(file) for file in project.selected} == expected, lines


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        ("*\n!*/\n!*.py\n", {"a.py", "foo/a.py", "foo/keep.py", "foo/deep/keep.py"}),
        ("foo/**\n!foo/keep.py\n", {"a.py", "foo/keep.py"}),
        ("foo/**\n!foo/**/\n!keep.py\n", {"a.py", "foo/keep.py", "foo/deep/keep.py"}),
        ("foo/\n!foo/keep.py\n", {"a.py"}),
        ("/*\n!/foo\n/foo/*\n!/foo/deep\n", {"foo/deep/keep.py"}),
        ("keep.py\n!foo\n", {"a.py", "foo/a.py"}),
    ],
)
@pytest.mark.parametrize("kind", ["repository", "empty .git", "archive"])
def test_negations(patterns, kept, kind, repository):
    touch(repository, "a.py", "foo/a.py", "foo/keep.py", "foo/deep/keep.py")
    repository.write(".gitignore", patterns)
    assert kept_by_git() == kept
    if kind != "repository":
        shutil.rmtree(".git")
    if kind == "empty .git":
        Path(".git").mkdir()
    assert listed() == kept


def test_a_tracked_file_under_an_ignored_name_is_reported(models):
    models.write("models/deep/net.py", PLAIN_FAULT)
    models.write("models/deep/made.py", PLAIN_FAULT)
    report = dynamolint.check(jobs=1)
    assert (places(report), report.notices) == ([("models/deep/net.py", 6, 16, "DYN202")], ())
    assert listed("models/run", "models/deep/made.py") == {"models/run/a.py", "models/deep/made.py"}


def test_a_tracked_file_that_was_deleted_is_not_missed(models):
    Path("models/deep/net.py").unlink()
    assert listed() == {"main.py"}


def test_names_that_git_quotes(models):
    names = ["models/模型.py", 'models/a"b\\c.py', "models/two\nlines/a.py", "models/-a\t.py"]
    touch(models, *names)
    git("--literal-pathspecs", "add", "-f", *names)
    assert listed() == {*KEPT, *names}


def test_a_project_below_the_root_of_its_repository(repository, monkeypatch):
    repository.write(".gitignore", "/libs/one/out\n*_pb2.py\n")
    repository.write("libs/.gitignore", "!kept_pb2.py\n")
    repository.write(".git/info/exclude", "mine.py\n")
    names = ["pyproject.toml", "out/a.py", "out/b.py", "a_pb2.py", "kept_pb2.py", "mine.py"]
    touch(repository, *(f"libs/one/{name}" for name in names))
    git("add", "-f", "libs/one/out/b.py")
    monkeypatch.chdir("libs/one")
    assert listed() == kept_by_git() == {"out/b.py", "kept_pb2.py"}


@pytest.mark.parametrize("pattern", ["*", "scratch/", "scratch/**", "/scratch/try/*"])
def test_a_project_that_is_ignored_as_a_whole_is_checked(pattern, repository, monkeypatch):
    repository.write(".gitignore", pattern)
    repository.write("scratch/try/.gitignore", "out/\n")
    touch(repository, *(f"scratch/try/{n}" for n in ("setup.cfg", "a.py", "pkg/b.py", "out/c.py")))
    assert listed() == set()
    monkeypatch.chdir("scratch/try")
    assert listed() == {"a.py", "pkg/b.py"}


def test_a_folder_that_ignores_itself_is_checked_when_it_is_named(repository):
    repository.write("runs/.gitignore", "*\n")
    touch(repository, "runs/one/a.py")
    assert (listed(), listed("runs")) == (set(), {"runs/one/a.py"})


def test_the_users_own_list_is_the_one_that_git_names(repository):
    repository.write("../home/patterns", "mine.py\n")
    repository.write("../home/.config/git/ignore", "a.py\n")
    git("config", "--global", "core.excludesFile", "~/patterns")
    touch(repository, "a.py", "mine.py")
    assert listed() == kept_by_git() == {"a.py"}


@pytest.mark.parametrize("isolated", [False, True])
def test_submodules_and_nested_repositories_have_their_own_rules(isolated, models, monkeypatch):
    git("commit", "-m", "first")
    git("clone", ".", "../origin")
    git("-c", "protocol.file.allow=always", "submodule", "add", "-f", "../origin", "models/sub")
    git("clone", ".", "nested")
    git("clone", ".", "models/downloaded")
    models.write(".gitignore", "models/\nnew.py\n")
    touch(models, "nested/new.py", "models/sub/new.py", "models/sub/models/made.py")
    inner = {f"{top}/{name}" for top in ("nested", "models/sub") for name in (*KEPT, "new.py")}
    assert listed(isolated=isolated) == KEPT | inner


def test_a_worktree_has_its_own_index_and_shares_the_excludes(models, monkeypatch):
    git("commit", "-m", "first")
    git("worktree", "add", "../tree")
    models.write(".git/info/exclude", "mine.py\n")
    touch(models, "../tree/mine.py", "../tree/models/new.py", "../tree/models/made.py")
    monkeypatch.chdir("../tree")
    git("add", "-f", "models/new.py")
    assert listed() == kept_by_git() == {*KEPT, "models/new.py"}


def test_the_variables_of_a_hook_do_not_mislead(models, monkeypatch):
    git("init", "../other")
    other = models.root.parent / "other"
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(other))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
    assert listed() == KEPT


def test_nothing_that_the_repository_configures_is_run(models):
    monitor = models.write("monitor", "#!/bin/sh\ntouch ran\n")
    monitor.chmod(0o755)
    git("config", "core.fsmonitor", monitor)
    assert listed() == KEPT
    assert not Path("ran").exists()
    git("ls-files")
    assert Path("ran").exists()


def test_without_git_the_patterns_hold_and_a_notice_says_what_is_lost(models, monkeypatch):
    models.write(".git/info/exclude", "mine.py\n")
    touch(models, "mine.py")
    models.write("git", "#!/bin/sh\n: > ran\n").chmod(0o755)
    monkeypatch.setenv("PATH", ".")
    assert listed() == {"main.py"}
    (notice,) = dynamolint.check(jobs=1).notices
    assert "tracked files under ignored names" in notice
    assert "git is not installed" in notice
    assert not Path("ran").exists()


def test_a_repository_that_git_refuses_gets_a_notice(models, monkeypatch):
    # This makes git take the repository for another user's, which only root could arrange.
    wrapper = f'#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec "{shutil.which("git")}" "$@"\n'
    models.write("../bin/git", wrapper).chmod(0o755)
    monkeypatch.setenv("PATH", str(models.root.parent / "bin"))
    report = dynamolint.check(jobs=1)
    assert report.files == 1
    assert ["dubious ownership" in notice for notice in report.notices] == [True]


def test_per_file_ignores_match_as_git_does(workspace):
    for name in ("a/deep/x.py", "b/x.py", "b/deep/x.py", "c/a.py"):
        workspace.write(name, PLAIN_FAULT)
    ignores = '{ "a/" = ["DYN2"], "b/*.py" = ["DYN2"] }'
    workspace.write("pyproject.toml", f"[tool.dynamolint]\nper-file-ignores = {ignores}\n")
    assert [f.path for f in dynamolint.check(jobs=1).findings] == ["b/deep/x.py", "c/a.py"]
