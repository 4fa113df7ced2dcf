"""The diff of two reports that benchmarks/corpus.py shows."""

import runpy
from pathlib import Path

import pytest

changes = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks/corpus_diff.py"))["changes"]


def report(**parts):
    return {"findings": [], "entries": [], "notices": [], "failures": []} | parts


def finding(**fields):
    place = {"path": "a.py", "cell": None, "line": 3, "column": 5}
    what = {"code": "DYN201", "rule": "rule", "severity": "warning", "message": "text"}
    return place | what | {"trace": [], "fingerprint": "1"} | fields


def kinds(part, old, new):
    return [change.kind for change in changes(report(**{part: old}), report(**{part: new}))]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"severity": "error", "message": "other"}, ["graver"]),
        ({"severity": "note"}, ["milder"]),
        ({"message": "other", "trace": [1]}, ["message"]),
        ({"trace": [1]}, ["trace"]),
        ({"line": 4}, ["gone", "new"]),
        ({"cell": 2}, ["gone", "new"]),
        ({"code": "DYN202"}, ["gone", "new"]),
        ({"fingerprint": "2"}, []),
        ({"added_later": True}, []),
    ],
)
def test_a_changed_finding_has_one_kind(fields, expected):
    assert kinds("findings", [finding()], [finding(**fields)]) == expected


def test_findings_at_one_place_are_matched_in_any_order():
    first, second = finding(message="first"), finding(message="second")
    assert kinds("findings", [first, second], [second, first]) == []
    assert kinds("findings", [first], [first, first]) == ["new"]
    assert changes(report(findings=[first, second]), report(findings=[second])) == [
        ("DYN201 rule", "gone", "a.py:3", "warning: first")
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([None], ["f"], ["resolved"]),
        (["f"], [None], ["lost"]),
        (["f"], ["g"], ["retargeted"]),
        (["f"], ["g", "f"], ["new"]),
        (["f"], [], ["gone"]),
    ],
)
def test_sites_are_compared_by_target(old, new, expected):
    def sites(targets):
        return [{"path": "a.py", "line": 1, "target": target} for target in targets]

    assert kinds("entries", sites(old), sites(new)) == expected


def test_a_report_may_lack_unchecked():
    later = report(unchecked=[{"path": "a.py", "line": 1, "reason": "why", "help": "how"}])
    assert changes(report(), later) == [("unchecked", "new", "a.py:1", "why")]
    assert changes(later, report()) == [("unchecked", "gone", "a.py:1", "why")]


def test_a_failure_of_the_linter_shows():
    assert kinds("failures", [], ["a.py: an error"]) == ["new"]
