"""A plan as one HTML page that needs no network."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from dynamolint.engine.plan.model import Plan
from dynamolint.output.page.content import content_of
from dynamolint.output.page.excerpts import LinesReader


def render(plan: Plan, lines_of: LinesReader) -> str:
    """Return the page, in ASCII. What users wrote is only in its JSON, and is shown as text."""
    style, script = _asset("page.css"), _asset("page.js")
    content = json.dumps(content_of(plan, lines_of), separators=(",", ":"))
    return Template(_asset("page.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        content=content.replace("<", r"\u003c"),  # `</script` and `<!--` are markup even there
    )


def _asset(name: str) -> str:
    return (files(__name__) / name).read_text("ascii")


def _hash(text: str) -> str:
    """Return the name by which the page's security policy admits an inline script or style."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
