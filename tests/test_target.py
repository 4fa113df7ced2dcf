"""Which releases a project's own files make the target. docs/releases.md is the specification."""

import json
import random
import subprocess
import sys

import pytest

import dynamolint
from conftest import PLAIN_FAULT
from dynamolint.project.releases import Release, describe_releases
from dynamolint.project.requirements import declared_target

NEWEST = Release(2, 16)
DEFAULT = "2.7-2.16"
MAC = "sys_platform == 'darwin'"
WHEEL = "https://example.org/whl/torch-2.4.1%2Bcu121-cp311-cp311-linux_x86_64.whl"
GIT = "git+https://example.org/pytorch/pytorch.git"


def project(*dependencies, rest=""):
    return f'[project]\nname = "app"\ndependencies = {json.dumps(dependencies)}\n{rest}\n'


def extra(name, *dependencies):
    return f"[project.optional-dependencies]\n{name} = {json.dumps(dependencies)}\n"


def group(name, *dependencies):
    return f"[dependency-groups]\n{name} = {json.dumps(dependencies)}\n"


def package(name, version, rest="", table="package"):
    return f'[[{table}]]\nname = "{name}"\nversion = "{version}"\n{rest}\n'


def pylock(version, rest=""):
    return package("torch", version, rest, table="packages")


@pytest.fixture
def target_of(workspace):
    def read(files, folder=""):
        for name, content in files.items():
            workspace.write(name, content)
        return declared_target(workspace.root / folder, NEWEST)

    return read


@pytest.fixture
def releases_of(target_of):
    """Return the releases, of a project that gives no cause for a notice."""

    def read(files, folder=""):
        target = target_of(files, folder)
        assert target.notices == ()
        return describe_releases(target.releases)

    return read


@pytest.mark.parametrize(
    ("text", "releases"),
    [
        ("torch", DEFAULT),
        ("torch>=2.0", DEFAULT),
        ("torch>=2.10", "2.10-2.16"),
        ("Torch == 2.4.1", "2.4"),
        ("torch[opt-einsum]==2.4.1+cu121", "2.4"),
        ("torch (>=2.4,<2.6)", "2.4-2.5"),
        ("torch===2.4.1+cpu", "2.4"),
        ("torch==2.4.*", "2.4"),
        ("torch==2.*", "2.0-2.16"),
        ("torch~=2.4.0", "2.4"),
        ("torch~=2.14", "2.14-2.16"),
        ("torch>2.4,<=2.6", "2.4-2.6"),
        ("torch>=2.13,!=2.14.*,!=2.15.0", "2.13, 2.15-2.16"),
        ("torch>=2.8.0+cu128", "2.8-2.16"),
        ("torch>=2.8.*", "2.8-2.16"),
        ("torch==2.9.0.dev20250801+cu128\ntorch>=2.9", "2.9"),
        ("torch>=2.9.0.dev20250801,<=2.9.0.dev20250901", "2.9"),
        ("torch==2.40.0\ntorch>=2.0", "2.40"),
        ("torch>=2.4\nnumpy\ntorch<2.9", "2.4-2.8"),
        ("# torch==2.1\ntorch==2.4.1  # not 2.5; see #3", "2.4"),
        ("# a comment \\\ntorch==2.4.1", "2.4"),
        ("torch==2.4.1 \\\n    --hash=sha256:aa \\\n    --hash=sha256:bb\n    # via x", "2.4"),
        ("-f https://example.org/whl/torch\ntorch==2.4.1 --index-url https://example.org", "2.4"),
        ("torchvision==2.1\ntorch-geometric==2.4\npytorch-lightning==2.2\ntorch_xla==2.3", DEFAULT),
        ("git+https://example.org/a/torchtune.git\n" + WHEEL.replace("h-2", "h_xla-2"), DEFAULT),
        (WHEEL, "2.4"),
        (f"{WHEEL}#sha256=aa", "2.4"),
        (f"torch @ {WHEEL}", "2.4"),
        (f"torch@{WHEEL} ; sys_platform == 'linux'", "2.4"),
        ("wheels\\torch-2.4.1+cpu-cp311-cp311-win_amd64.whl", "2.4"),
        ("torch-2.4.1-cp311-none-any.whl", "2.4"),
        ("numpy=1.26.4=py311_0\npytorch=2.4.1=py3.11_cuda12.1_0", "2.4"),
    ],
)
def test_spellings_of_a_requirement(text, releases, releases_of):
    assert releases_of({"requirements.txt": text}) == releases


@pytest.mark.parametrize(
    ("lines", "releases"),
    [
        ([f"torch==2.2.2; {MAC}"], "2.2, 2.7-2.16"),
        ([f"torch==2.2.2; {MAC}", "torch>=2.8; sys_platform != 'darwin'"], "2.2, 2.8-2.16"),
        ([f"torch==2.2.2; {MAC}", "torch==2.4.1; platform_system == 'Linux'"], "2.2, 2.4"),
        ([f"torch<2.3; {MAC}", "torch>=2.1,<2.5"], "2.1-2.4"),
        ([f"torch==2.2.2; {MAC}", "torch>=2.0"], "2.2, 2.7-2.16"),
        (["torch==2.4.1; sys_platform == 'linux'"], "2.4"),
        (["torch==2.3.0; platform_machine == 'aarch64'"], "2.3, 2.7-2.16"),
        (["torch==2.1.0; python_version < '3.11'"], "2.1, 2.7-2.16"),
        (["torch==2.1; python_version < '3.12'", "torch==2.4; python_version >= '3.12'"], "2.1, 2.4"),
        (["torch==2.4.1; python_version >= '3.9'"], "2.4"),
        (["torch==2.1; platform_machine == 's390x'", "torch>=2.9"], "2.1, 2.9-2.16"),
        (["torch==2.1; 'tegra' in platform_release"], "2.1, 2.7-2.16"),
        (["torch==2.1; extra == 'ipex'", "torch>=2.9"], "2.9-2.16"),
        (["torch==2.1; extra == 'ipex'"], "2.1, 2.7-2.16"),
    ],
)  # fmt: skip
def test_markers_give_the_union_over_machines(lines, releases, releases_of):
    assert releases_of({"pyproject.toml": project(*lines)}) == releases


def test_only_supported_pythons_count(releases_of):
    lines = "torch==2.1; python_version < '3.10'", "torch==2.4; python_version == '3.11'"
    text = project(*lines, rest='requires-python = "==3.11.*"')
    assert releases_of({"pyproject.toml": text}) == "2.4"


def test_the_python_range_of_an_export_leaves_nothing_open(releases_of):
    marker = ' ; python_version >= "3.10" and python_version < "3.12"\n'
    assert releases_of({"requirements.txt": f"numpy==2.0{marker}torch==2.4.1{marker}"}) == "2.4"
    assert releases_of({"requirements.txt": f"numpy\ntorch==2.4.1{marker}"}) == "2.4, 2.7-2.16"


@pytest.mark.parametrize(
    ("value", "releases"),
    [
        ('"2.4.1"', "2.4"),
        ('"=2.4.1"', "2.4"),
        ('"2.4.*"', "2.4"),
        ('"*"', DEFAULT),
        ('"^2.1"', DEFAULT),
        ('"^2.1, <2.4"', "2.1-2.3"),
        ('"~2.3.1"', "2.3"),
        ('"~=2.3.1"', "2.3"),
        ('">= 2.2 < 2.5"', "2.2-2.4"),
        ('"~2.2 || >=2.15"', "2.2, 2.15-2.16"),
        ('{version = "^2.8.0+cu128", source = "pt"}', "2.8-2.16"),
        ('{source = "pt"}', DEFAULT),
        (f'{{url = "{WHEEL}"}}', "2.4"),
        ('{version = "2.1.0", optional = true}', "2.1, 2.7-2.16"),
        ('{version = "2.2.2", platform = "darwin"}', "2.2, 2.7-2.16"),
        (f'[{{version = "2.2.2", markers = "{MAC}"}}, {{url = "{WHEEL}", platform = "linux"}}]', "2.2, 2.4"),
        ('[{version = "2.1.0", python = "<=3.11"}, {version = "2.5.0", python = "^3.12"}]', "2.1, 2.5"),
    ],
)  # fmt: skip
def test_poetry_spellings(value, releases, releases_of):
    text = f'[tool.poetry.dependencies]\npython = "^3.10"\ntorch = {value}\n'
    assert releases_of({"pyproject.toml": text}) == releases


@pytest.mark.parametrize(
    ("entry", "releases"),
    [
        ("pytorch", DEFAULT),
        ("pytorch=2.4", "2.4"),
        ("pytorch=2.1", "2.1"),
        ("pytorch==2.10.0", "2.10"),
        ("pytorch=2", "2.0-2.16"),
        ("pytorch 2.4.* *cuda*", "2.4"),
        ("pytorch::pytorch=2.4.1=py3.11_cuda*", "2.4"),
        ("conda-forge/linux-64::pytorch-gpu >= 2.3, <2.6", "2.3-2.5"),
        ("pytorch-cpu=2.3|2.5", "2.3, 2.5"),
        ("pytorch=*=*cuda*", DEFAULT),
        ("pytorch[version='>=2.2,<2.4',build=cuda*]", "2.2-2.3"),
        ("pytorch-cuda=12.1\n  - pytorch-lightning=2.2\n  - pytorch::torchvision=2.1", DEFAULT),
        ("pytorch=2.2  # [osx]", "2.2, 2.7-2.16"),
        ("sel(osx): pytorch=2.2\n  - sel(linux): pytorch=2.5", "2.2, 2.5"),
        ("pip:\n    - --extra-index-url https://example.org\n    - torch==2.4.1+cu121", "2.4"),
        ("pip:\n    - -r deps/pins.txt", "2.6"),
    ],
)
def test_conda_spellings(entry, releases, releases_of):
    text = f"name: app\nchannels: [pytorch]\ndependencies:\n  - python=3.11\n  - {entry}\n"
    assert releases_of({"environment.yml": text, "deps/pins.txt": "torch==2.6.0"}) == releases


@pytest.mark.parametrize(
    ("script", "releases"),
    [
        ('setup(install_requires=["numpy", "torch==2.4.1"])', "2.4"),
        ('setup(install_requires="numpy\\ntorch==2.4.1")', "2.4"),
        ('A = ["torch>=2.4"]\nB: list = [*A]\nB += ["torch<2.6"]\nsetup(install_requires=B + ["x"])', "2.4-2.5"),
        ('A = []\nif __name__ == "__main__":\n  A.append("torch==2.4")\n  setup(install_requires=A)', "2.4"),
        ('A = ["x"]\nif mac:\n  A.append("torch==2.2")\nsetup(install_requires=A)', "2.2, 2.7-2.16"),
        ('T = "torch==2.8"\nif mac:\n  T = "torch==2.2"\nsetup(install_requires=[T])', "2.2, 2.8"),
        ('setup(**{"install_requires": ("torch==2.4",)})', "2.4"),
        ('setup(install_requires=["torch>=2.9"], extras_require={"old": ["torch==2.1"]})', "2.9-2.16"),
        ('setup(extras_require=dict(old=["torch==2.1"]))', "2.1, 2.7-2.16"),
        ('with open("deps/pins.txt") as f:\n  A = f.readlines()\nsetup(install_requires=A)', "2.6"),
        ('UNUSED = ["torch==2.1"]\nA = A + ["x"]\nsetup(install_requires=A)', DEFAULT),
    ],
)  # fmt: skip
def test_setup_py_is_read_and_not_run(script, releases, releases_of):
    files = {"setup.py": f"raise SystemExit\n{script}\n", "deps/pins.txt": "torch==2.6.0"}
    assert releases_of(files) == releases


DYNAMIC = "[tool.setuptools.dynamic]\n"
POETRY = '[tool.poetry.dependencies]\npython = "^3.10"\nnumpy = "*"\n'
PIXI = '[dependencies]\npytorch-gpu = {version = "2.5.*", channel = "conda-forge"}\n'


@pytest.mark.parametrize(
    ("files", "releases"),
    [
        ({"setup.cfg": "[options]\ninstall_requires = numpy; torch==2.4.1"}, "2.4"),
        ({"setup.cfg": f"[options]\ninstall_requires =\n  torch==2.2; {MAC}\n  numpy"}, "2.2, 2.7-2.16"),
        ({"setup.cfg": "[options]\ninstall_requires = file: a.in, b.in", "a.in": "torch>=2.4", "b.in": "torch<2.6"}, "2.4-2.5"),
        ({"pyproject.toml": DYNAMIC + 'dependencies = {file = "a/b.txt"}', "a/b.txt": "torch==2.4"}, "2.4"),
        ({"pyproject.toml": POETRY + '[tool.poetry.group.models.dependencies]\ntorch = "2.4.1"'}, "2.4"),
        ({"pyproject.toml": project("numpy", rest=group("ml", "torch==2.4.1"))}, "2.4"),
        ({"pyproject.toml": project("torch", rest=f'[tool.uv.sources]\ntorch = {{url = "{WHEEL}"}}')}, "2.4"),
        ({"pyproject.toml": project("torch", rest='[tool.uv]\nconstraint-dependencies = ["torch<2.3"]')}, "2.0-2.2"),
        ({"pyproject.toml": project("torch==2.1", rest='[tool.uv]\noverride-dependencies = ["torch==2.8"]')}, "2.8"),
        ({"pyproject.toml": project("torch>=2.4"), "requirements.txt": "torch<2.7"}, "2.4-2.6"),
        ({"pyproject.toml": project("torch>=2.0"), "environment.yaml": "dependencies: [pytorch=2.3]"}, "2.3"),
        ({"requirements.txt": "-r a/b.txt", "a/b.txt": "-c c.txt\ntorch>=2.4", "a/c.txt": "-r ../requirements.txt\ntorch<2.6"}, "2.4-2.5"),
        ({"requirements/base.txt": "torch==2.4.1", "requirements/base.in": "torch<2.2"}, "2.4"),
        ({"requirements/prod.txt": "-r models.txt\ntorch<2.6", "requirements/models.txt": "torch>=2.4"}, "2.4-2.5"),
        ({"requirements.txt": "numpy", "requirements-cpu.txt": "torch==2.4", "requirements_cu128.txt": "torch==2.8"}, "2.4, 2.8"),
        ({"requirements.txt": "torch==2.8", "requirements-mac.txt": "torch==2.2"}, "2.2, 2.8"),
        ({"dev-requirements.txt": "torch==2.4"}, "2.4"),
        ({"Pipfile": '[packages]\ntorch = {version = "==2.4.1", index = "pt"}'}, "2.4"),
        ({"Pipfile": '[packages]\ntorch = {version = "==2.2", sys_platform = "== \'darwin\'"}'}, "2.2, 2.7-2.16"),
        ({"pixi.toml": PIXI}, "2.5"),
        ({"pixi.toml": PIXI + '[target.osx-64.dependencies]\npytorch = "2.2.*"'}, "2.2, 2.5"),
        ({"pixi.toml": '[target.osx-64.dependencies]\npytorch = "2.2.*"'}, "2.2, 2.7-2.16"),
        ({"pyproject.toml": '[tool.pixi.feature.gpu.pypi-dependencies]\ntorch = "==2.6.0"'}, "2.6"),
    ],
)  # fmt: skip
def test_the_usual_places(files, releases, releases_of):
    assert releases_of(files) == releases


OLD = "torch==2.1.0"
SIDE_FILES = [
    {"requirements-docs.txt": OLD},
    {"requirements/lint.txt": OLD},
    {"requirements/test.txt": OLD},
    {"requirements_dev.txt": OLD},
    {"requirements-ipex.txt": OLD},
    {"docs/requirements.txt": OLD},
    {"environment-docs.yml": "dependencies: [pytorch=2.1]"},
    {"pylock.docs.toml": pylock("2.1.0")},
    {"setup.cfg": f"[options.extras_require]\nipex = {OLD}"},
    {"pyproject.toml": extra("ipex", OLD)},
    {"pyproject.toml": group("dev", OLD)},
    {"pyproject.toml": group("ipex", OLD)},
    {"pyproject.toml": '[tool.poetry.group.docs.dependencies]\ntorch = "2.1.0"'},
    {"pyproject.toml": '[tool.poetry.group.gpu]\noptional = true\ndependencies.torch = "2.1.0"'},
    {"pyproject.toml": DYNAMIC + 'optional-dependencies.a = {file = ["a.txt"]}', "a.txt": OLD},
    {"Pipfile": '[dev-packages]\ntorch = "==2.1.0"'},
]


@pytest.mark.parametrize("main", ["torch", "torch>=2.0", "transformers"])
@pytest.mark.parametrize("side", SIDE_FILES)
def test_extras_and_side_files_narrow_nothing(side, main, releases_of):
    assert releases_of({"requirements.txt": main, **side}).removeprefix("2.1, ") == DEFAULT


def test_what_is_installed_on_top_does_not_widen_a_pin(releases_of):
    files = {
        "pyproject.toml": project("torch==2.4.1", rest=extra("a", "torch") + group("ml", "torch")),
        "requirements-dev.txt": "torch>=2.0",
        "requirements-docs.txt": OLD,
    }
    assert releases_of(files) == "2.4"


def uv_lock(edges):
    return (
        package("app", "1", f'source = {{ editable = "." }}\n{edges}')
        + package("trainer", "1", '[package.optional-dependencies]\npt = [{ name = "torch" }]')
        + package("torch", "2.4.1", f'wheels = [\n    {{ url = "{WHEEL}", size = 1 }},\n]')
    )


PIXI_LOCK = f"""\
version: 6
environments:
  default:
    packages:
      linux-64:
      - conda: https://example.org/linux-64/pytorch-2.5.1-cuda126_py312_303.conda
      - conda: https://example.org/noarch/pytorch-lightning-2.1.0-pyh_0.conda
      - pypi: https://example.org/rich-13.0-py3-none-any.whl
        extras: [jupyter]
      osx-64:
      - conda: https://example.org/osx-64/numpy-2.2.2-py312_0.conda
      - pypi: {WHEEL}
packages:
- conda: https://example.org/linux-64/pytorch-2.5.1-cuda126_py312_303.conda
"""
IN_EXTRA = project("numpy", rest=extra("pt", "torch"))


@pytest.mark.parametrize(
    ("files", "releases"),
    [
        ({"uv.lock": package("torch", "2.2.2") + package("torch", "2.8.0+cu128"), "pyproject.toml": project("torch>=2.2")}, "2.2, 2.8"),
        ({"uv.lock": uv_lock('dependencies = [{ name = "trainer", extra = ["pt"] }]'), "pyproject.toml": IN_EXTRA}, "2.4"),
        ({"uv.lock": uv_lock('dependencies = [{ name = "trainer" }]\noptional-dependencies.pt = [{ name = "torch" }]')}, "2.4, 2.7-2.16"),
        ({"uv.lock": uv_lock('dev-dependencies.ml = [{ name = "torch" }]'), "pyproject.toml": project("numpy", rest=group("ml", "torch"))}, "2.4"),
        ({"uv.lock": package("torch", "2.9.0a0+git1"), "pyproject.toml": project(f"torch @ {GIT}")}, "2.9"),
        ({"poetry.lock": package("torch", "2.4.1", 'groups = ["main"]'), "pyproject.toml": POETRY}, "2.4"),
        ({"poetry.lock": package("torch", "2.4.1", 'optional = true\ngroups = ["main"]')}, "2.4, 2.7-2.16"),
        ({"poetry.lock": package("torch", "2.4.1"), "pyproject.toml": POETRY + '[tool.poetry.group.docs.dependencies]\ntorch = "*"'}, "2.4, 2.7-2.16"),
        ({"pdm.lock": package("torch", "2.4.1", 'groups = ["default", "docs"]')}, "2.4"),
        ({"pdm.lock": package("torch", "2.4.1", 'groups = ["docs"]')}, "2.4, 2.7-2.16"),
        ({"pylock.toml": pylock("2.4.1")}, "2.4"),
        ({"pylock.dev.toml": pylock("2.4.1"), "pyproject.toml": project("torch")}, "2.4"),
        ({"pylock.mac.toml": pylock("2.2.2"), "pylock.linux.toml": pylock("2.8.0")}, "2.2, 2.8"),
        ({"pylock.toml": pylock("2.4.1", "marker = \"'pt' in extras\"")}, "2.4, 2.7-2.16"),
        ({"pylock.toml": f'[[packages]]\nname = "torch"\narchive = {{url = "{WHEEL}"}}'}, "2.4"),
        ({"Pipfile.lock": '{"default": {"torch": {"version": "==2.4.1"}}}'}, "2.4"),
        ({"Pipfile.lock": '{"develop": {"torch": {"version": "==2.4.1"}}}'}, "2.4, 2.7-2.16"),
        ({"pixi.lock": PIXI_LOCK}, "2.4-2.5"),
    ],
)  # fmt: skip
def test_locks(files, releases, releases_of):
    assert releases_of(files) == releases


def test_a_workspace_lock_serves_its_members_only(releases_of):
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/out"]',
        "uv.lock": package("torch", "2.4.1"),
        **{f"{name}/pyproject.toml": project("torch") for name in ("libs/a", "libs/out", "demo")},
    }
    found = [releases_of(files, folder) for folder in ("libs/a", "libs/out", "demo")]
    assert found == ["2.4", DEFAULT, DEFAULT]


@pytest.mark.parametrize(
    ("files", "releases", "words"),
    [
        ({"requirements.txt": f"torch @ {GIT}@main"}, DEFAULT, f"`torch @ {GIT}@main` in requirements.txt"),
        ({"requirements.txt": f"-e {GIT}#egg=torch"}, DEFAULT, "#egg=torch` in requirements.txt"),
        ({"requirements.txt": "../pytorch\ntorch>=2.9"}, "2.9-2.16", "`../pytorch`"),
        ({"requirements.txt": "torch=2.4"}, DEFAULT, "`torch=2.4`"),
        ({"requirements.txt": "torch==${TORCH}"}, DEFAULT, "`torch==${TORCH}`"),
        ({"requirements.txt": "torch==2.4; linux"}, DEFAULT, "`torch==2.4; linux`"),
        ({"requirements.txt": "pytorch==2.4"}, DEFAULT, "`pytorch==2.4`"),
        ({"requirements.txt": "-r gone.txt"}, DEFAULT, "requirements.txt includes `gone.txt`"),
        ({"requirements.txt": "torch==1.13.1"}, DEFAULT, "admits no release that has torch.compile"),
        ({"requirements.txt": "torch>=2.9,<2.4"}, DEFAULT, "admits no release"),
        ({"requirements.txt": "torch==2.4", "pyproject.toml": project("torch>=2.9")}, "2.4, 2.9-2.16", "`torch>=2.9` in pyproject.toml and `torch==2.4` in requirements.txt contradict"),
        ({"uv.lock": package("torch", "2.4.1"), "pyproject.toml": project("torch>=2.9")}, "2.4, 2.9-2.16", "uv.lock holds torch 2.4, which does not satisfy `torch>=2.9`"),
        ({"pyproject.toml": POETRY + f'torch = {{git = "{GIT}"}}'}, DEFAULT, GIT),
        ({"pyproject.toml": POETRY + "torch = 2.10"}, DEFAULT, "cannot tell"),
        ({"pyproject.toml": POETRY + 'torch = "latest"'}, DEFAULT, "`torch = latest`"),
        ({"environment.yml": "dependencies: [pytorch=newest]"}, DEFAULT, "`pytorch=newest` in environment.yml"),
        ({"setup.py": 'setup(install_requires=[f"torch=={V}"])'}, DEFAULT, "`f'torch=={V}'` in setup.py"),
        ({"setup.py": 'setup(install_requires=["torch==" + V])'}, DEFAULT, "`'torch==' + V` in setup.py"),
        ({"setup.py": 'setup(install_requires=["torch"'}, DEFAULT, "setup.py"),
        ({"environment.yml": "dependencies:\n\t- pytorch"}, DEFAULT, "(at line 2)"),
        ({"uv.lock": '<<<<<<< HEAD\nname = "torch"', "requirements.txt": "torch==2.4"}, "2.4", "uv.lock"),
        ({"Pipfile.lock": '{"torch"'}, DEFAULT, "Pipfile.lock"),
    ],
)  # fmt: skip
def test_what_cannot_be_used_gets_a_notice(files, releases, words, target_of):
    target = target_of(files)
    (notice,) = target.notices
    assert words in notice
    assert describe_releases(target.releases) == releases


SAMPLES = {
    "requirements.txt": f"numpy\ntorch==2.4.1 \\\n  --hash=sha256:aa\ntorch @ {WHEEL} ; {MAC}\n",
    "pyproject.toml": POETRY + 'torch = [{version = "~2.4", python = ">=3.8"}]\n',
    "setup.cfg": "[options]\ninstall_requires =\n  numpy\n  torch==2.4.1\n",
    "setup.py": 'A = ["torch==2.4.1"]\nsetup(install_requires=A, extras_require={"a": A})\n',
    "environment.yml": "dependencies:\n  - pytorch=2.4  # [linux]\n  - pip:\n    - torch==2.4\n",
    "uv.lock": uv_lock('dependencies = [{ name = "torch" }]'),
    "pixi.lock": PIXI_LOCK.replace("2.5.1", "2.4.0"),
    "Pipfile.lock": '{"default":\n {"torch": {"version": "==2.4.1"}}}\n',
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", SAMPLES)
def test_files_saved_on_windows(name, encoding, releases_of):
    text = SAMPLES[name].replace("\n", "\r\n")
    assert releases_of({name: text.encode(encoding)}) == "2.4"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_never_empties_the_target(name, target_of):
    chance = random.Random(name)
    for _ in range(60):
        data = bytearray(SAMPLES[name].encode())
        at = chance.randrange(len(data))
        data[at : at + chance.choice([0, 1, 5])] = [chance.choice(b'\xff\0\n"[1*!\\.;=-')]
        assert target_of({name: bytes(data)}).releases


@pytest.mark.parametrize(
    ("files", "origin"),
    [
        ({"requirements.txt": "torch>=2.0"}, "the default"),
        ({"requirements.txt": f"torch==2.2; {MAC}"}, "the default and requirements.txt"),
        ({"requirements.txt": "-r a/b.txt\ntorch", "a/b.txt": "torch==2.4"}, "a/b.txt"),
        ({"uv.lock": package("torch", "2.4.1"), "requirements.txt": "torch<3"}, "uv.lock"),
    ],
)
def test_the_origin_names_the_files_that_decided(files, origin, target_of):
    assert target_of(files).origin == origin


def test_a_pin_for_one_platform_hides_nothing_and_notices_reach_the_report(workspace):
    workspace.write("main.py", PLAIN_FAULT)
    workspace.write("requirements.txt", f"torch==2.2.2; {MAC}\ntorch @ {GIT}\n")
    report = dynamolint.check(jobs=1)
    assert {"2.2", "2.13"} <= report.findings[0].effects.keys()
    assert GIT in report.notices[0]
    assert dynamolint.check(jobs=1, torch_version="2.13").notices == ()


def test_slow_libraries_are_imported_only_when_needed(workspace):
    workspace.write("uv.lock", package("torch", "2.4.1"))
    workspace.write("environment.yml", "dependencies: [numpy]")
    script = (
        "import pathlib, sys; from dynamolint.project import releases, requirements;"
        "requirements.declared_target(pathlib.Path.cwd(), releases.Release(2, 16));"
        "print({'yaml', 'packaging.requirements'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
