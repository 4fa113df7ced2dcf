"""Code that asks what is installed, and in which version, gets the environment's answer."""

import textwrap

import pytest

from environments import check

IMPORTS = """\
import functools, importlib, importlib.metadata, importlib.util, operator, sys, torch
from importlib.metadata import PackageNotFoundError
from importlib.util import find_spec
from packaging import version
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version, parse
"""
PROBE = """
@torch.compile
def step(x):
    if ANSWER:
        return x.item()
    print(x)
"""


@pytest.fixture(autouse=True)
def _packages(env):
    fast = "__version__ = '2.1.0'\ndef kernel(x):\n    return x\n"
    env.install("fast", {"fast/__init__.py": fast, "fast/ops.py": ""}, "2.1.0")
    env.install("Pillow", {"PIL/__init__.py": "def open(): ...\n"}, "10.0.1", requires=())
    env.install("native", {"native.cpython-311-x86_64-linux-gnu.so": ""}, requires=())
    env.install("early", version="3.0.0rc1")


@pytest.fixture(params=["project", "library"])
def answer(request, workspace, env):
    """Return the truth of the `ANSWER` that some code sets, or None if both arms are followed."""

    def ask(code, **options):
        code = IMPORTS + textwrap.dedent(code)
        if request.param == "library":
            env.install("zoo", {"zoo/__init__.py": code})
            code = "import torch\nfrom zoo import ANSWER\n"
        workspace.write("main.py", code + PROBE)
        arms = {finding.code == "DYN202" for finding in check(**options).findings}
        assert arms
        return arms.pop() if len(arms) == 1 else None

    return ask


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("find_spec('fast') is not None", True),
        ("find_spec('PIL')", True),
        ("bool(importlib.util.find_spec('native'))", True),
        ("find_spec('fast.ops') is None", False),
        ("find_spec('absent') is not None", False),
        ("find_spec('absent')", False),
        ("find_spec('Pillow')", None),
        ("find_spec('torch')", True),
        ("find_spec('torch._inductor')", None),
        ("find_spec('winreg')", None),
        ("find_spec(sys.argv[1])", None),
        ("all(find_spec(name) for name in ('fast', 'absent'))", False),
        ("importlib.metadata.version('pillow') == '10.0.1'", True),
        ("importlib.metadata.distribution('fast').version == '2.1.0'", True),
        ("importlib.metadata.metadata('pillow')['Name'] == 'Pillow'", True),
        ("importlib.metadata.packages_distributions()['PIL'][0] == 'Pillow'", True),
    ],
)
def test_what_is_installed(test, expected, answer):
    assert answer(f"ANSWER = {test}") is expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("parse(of('pillow')) >= parse('9.5')", True),
        ("version.parse(of('fast')) < version.Version('2.1')", False),
        ("Version(of('fast')) == Version('2.1')", True),
        ("Version(of('fast')) != Version('2.1')", False),
        ("operator.ge(parse(of('fast')), parse('3'))", False),
        ("parse(of('fast')).major == 2", True),
        ("parse(of('early')) >= parse('3.0')", False),
        ("parse(parse(of('early')).base_version) >= parse('3.0')", True),
        ("parse(importlib.import_module('fast').__version__) > parse('2')", True),
        ("SpecifierSet('>=2,<3').contains(of('fast'))", True),
        ("Requirement('fast>=3').specifier.contains(parse(of('fast')))", False),
        ("SpecifierSet('>=2').contains(of('early'))", None),
        ("SpecifierSet('>=2').contains(of('early'), prereleases=True)", True),
        ("SpecifierSet('nonsense').contains(of('fast'))", None),
        ("parse(of('fast')) > parse('nonsense')", None),
        ("parse(of('fast')) > parse(sys.argv[1])", None),
    ],
)
def test_versions(test, expected, answer):
    assert answer(f"of = importlib.metadata.version\nANSWER = {test}") is expected


@pytest.mark.parametrize(
    ("test", "target", "expected"),
    [
        ("parse(TORCH) >= parse('2.6')", "2.7", True),
        ("parse(TORCH) >= parse('2.6')", "2.5", False),
        ("parse(TORCH) >= parse('2.6')", ">=2.5,<2.8", None),
        ("parse('2.6') <= parse(TORCH)", "2.5", False),
        ("parse(TORCH) >= parse('2.7.1')", "2.7", None),
        ("parse(TORCH) == parse('2.7.1')", "2.7", None),
        ("parse(TORCH) == parse('2.6.1')", "2.7", False),
        ("parse(parse(TORCH).base_version) < parse('2.8')", "2.7", True),
        ("parse(TORCH).minor == 7", "2.7", True),
        ("TORCH == 'N/A'", "2.7", False),
        ("TORCH == '2.7.0+cpu'", "2.7", None),
        ("SpecifierSet('>=2.6').contains(TORCH)", "2.7", True),
        ("SpecifierSet('!=2.7.1').contains(TORCH)", "2.7", None),
        ("SpecifierSet('>2.7.0,<2.7.2').contains(TORCH)", "2.7", None),
        ("parse(torch.__version__) >= parse('2.6')", "2.7", True),
        ("parse('2.6') > parse(torch.__version__)", "2.7", False),
    ],
)
def test_torch_is_the_target_release_whatever_is_installed(test, target, expected, answer, env):
    env.install("torch", version="2.4.0", requires=())
    code = f"TORCH = importlib.metadata.version('torch')\nANSWER = {test}"
    assert answer(code, torch_version=target) is expected


ATTEMPTS = {
    "flag": "try:\n    {}\n    ANSWER = True\nexcept ImportError:\n    ANSWER = False",
    "else": "try:\n    {}\nexcept ImportError:\n    ANSWER = False\nelse:\n    ANSWER = True",
    "default": "ANSWER = False\ntry:\n    {}\n    ANSWER = True\nexcept ImportError:\n    pass",
    "withdrawn": "ANSWER = True\ntry:\n    {}\nexcept ImportError:\n    ANSWER = False",
    "anything": "try:\n    {}\n    ANSWER = True\nexcept Exception as error:\n    ANSWER = False",
    "cached": (
        "@functools.lru_cache\ndef has():\n    try:\n        {}\n    except ImportError:\n"
        "        return False\n    return True\nANSWER = has()"
    ),
}


@pytest.mark.parametrize("form", ATTEMPTS)
@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import fast.ops", True),
        ("from fast import kernel", True),
        ("from PIL import open", True),
        ("importlib.import_module('native')", True),
        ("importlib.metadata.version('fast')", True),
        ("import fast, absent", False),
        ("from absent.ops import kernel", False),
        ("importlib.import_module('absent')", False),
        ("__import__('absent')", False),
        ("importlib.metadata.version('absent')", False),
        ("from fast import newer", None),
        ("from PIL import newer", None),
        ("importlib.import_module(sys.argv[1])", None),
    ],
)
def test_attempts(form, statement, expected, answer):
    assert answer(ATTEMPTS[form].format(statement)) is expected


@pytest.mark.parametrize(("name", "expected"), [("fast", True), ("absent", False)])
def test_a_name_that_falls_back_to_none(name, expected, answer):
    code = f"try:\n    from {name} import kernel\nexcept ImportError:\n    kernel = None\n"
    assert answer(code + "ANSWER = kernel is not None") is expected


@pytest.mark.parametrize(("name", "expected"), [("fast", True), ("other", False)])
def test_a_second_attempt_in_the_handler(name, expected, answer):
    code = f"""
        try:
            import absent
            ANSWER = True
        except ImportError:
            try:
                import {name}
                ANSWER = True
            except ImportError:
                ANSWER = False
    """
    assert answer(code) is expected


def test_an_import_under_an_open_test_may_not_fail(answer):
    code = """
        def has():
            try:
                if sys.argv[1]:
                    import absent
            except ImportError:
                return False
            return True
        ANSWER = has()
    """
    assert answer(code) is None


@pytest.mark.parametrize(
    ("more", "caught"),
    [
        ("PIL.open()", "Exception"),
        ("sys.argv[1]", "Exception"),
        ("assert sys.argv", "Exception"),
        ("if sys.argv: raise ImportError", "ImportError"),
        ("pass", "(OSError, ImportError)"),
    ],
)
def test_a_handler_is_reached_by_more_than_a_missing_package(more, caught, answer):
    attempt = ATTEMPTS["flag"].replace("ImportError", caught)
    assert answer(attempt.format(f"import PIL\n    {more}")) is None


def test_a_known_version_is_valid_wherever_it_came_from(answer):
    code = """
        def look_up():
            return "N/A" if sys.argv else importlib.metadata.version("torch")

        def is_recent():
            try:
                return parse(look_up()) >= parse("2.6")
            except version.InvalidVersion:
                return False

        ANSWER = is_recent()
    """
    assert answer(code) is True


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("'fast', '2'", True), ("'fast', '3'", False), ("'PIL', '9'", True), ("'absent', '1'", False)],
)
def test_a_helper_that_looks_for_the_distribution_of_a_package(arguments, expected, answer):
    code = f"""
        def look_up(package):
            exists, found = find_spec(package) is not None, "N/A"
            if exists:
                try:
                    found = importlib.metadata.version(package)
                except PackageNotFoundError:
                    for name in importlib.metadata.packages_distributions().get(package, []):
                        try:
                            found = importlib.metadata.version(name)
                            break
                        except PackageNotFoundError:
                            continue
            return exists, found

        @functools.cache
        def has(package, least):
            exists, found = look_up(package)
            return exists and parse(found) >= parse(least)

        ANSWER = has({arguments})
    """
    assert answer(code) is expected


def test_a_module_of_the_project_is_there_unless_it_needs_what_is_not(workspace):
    workspace.write("main.py", "import torch\n" + ATTEMPTS["flag"].format("import ours") + PROBE)
    for needed, codes in (("fast", ["DYN202"]), ("absent", ["DYN301"])):
        workspace.write("ours.py", f"import {needed}\n")
        assert [finding.code for finding in check().findings] == codes


def test_an_extension_that_was_built_in_the_project_may_be_there(workspace):
    workspace.write("main.py", "import torch\n" + ATTEMPTS["flag"].format("import ours") + PROBE)
    workspace.write("ours.cpython-311-x86_64-linux-gnu.so", "")
    assert [finding.code for finding in check().findings] == ["DYN202", "DYN301"]


def test_a_longer_sys_path_may_hold_anything(workspace):
    attempt = "sys.path.append(sys.argv[1])\n" + ATTEMPTS["flag"].format("import absent")
    workspace.write("main.py", IMPORTS + attempt + PROBE)
    assert [finding.code for finding in check().findings] == ["DYN202", "DYN301"]


@pytest.mark.parametrize(
    "code", ["ANSWER = find_spec('absent')", ATTEMPTS["flag"].format("import absent")]
)
def test_without_an_environment_nothing_is_known(code, workspace):
    workspace.write("main.py", IMPORTS + code + PROBE)
    assert [finding.code for finding in check(isolated=True).findings] == ["DYN202", "DYN301"]


def test_a_cached_answer_changes_with_the_packages_and_the_target(workspace, env):
    test = "find_spec('late') and parse(importlib.metadata.version('torch')) >= parse('2.8')"
    workspace.write("main.py", f"{IMPORTS}ANSWER = {test}{PROBE}")

    def codes(target):
        return [
            finding["code"] for finding in workspace.json("--torch-version", target)["findings"]
        ]

    assert codes("2.13") == ["DYN301"]
    env.install("late")
    assert (codes("2.13"), codes("2.7")) == (["DYN202"], ["DYN301"])
