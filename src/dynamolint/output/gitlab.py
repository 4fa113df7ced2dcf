"""GitLab's Code Quality report."""

import json

from dynamolint.engine.report import Report
from dynamolint.output.details import as_paragraph, unique_fingerprints
from dynamolint.output.repository import from_repository_root

_SEVERITIES = {"error": "critical", "warning": "major", "note": "info"}


def render(report: Report) -> str:
    report = from_repository_root(report)
    rows = [
        {
            "description": as_paragraph(finding).partition("\n")[0],
            "check_name": finding.code,
            "fingerprint": mark,
            "severity": _SEVERITIES[finding.severity],
            "location": {
                "path": finding.path,
                "lines": {"begin": 1 if finding.cell else finding.line},
            },
        }
        for finding, mark in zip(report.findings, unique_fingerprints(report.findings), strict=True)
    ]
    return json.dumps(rows, indent=1)
