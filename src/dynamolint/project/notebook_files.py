"""The Python cells of an .ipynb file."""

import json
import re
from collections.abc import Iterable
from typing import Any

from dynamolint.project.errors import UnreadableSourceError

_PYTHON = re.compile(r"i?python|pyspark", re.IGNORECASE)
# Colab gives only the name of these kernels, and no language.
_OTHER_KERNELS = re.compile(r"ir$|julia|swift")
_CELL_LANGUAGES = ("vscode.languageId", "dotnet_interactive.language", "language")


def python_cells(data: bytes | str) -> dict[int, str]:
    """Return the source of each by its number. Cells of every kind count, from 1."""
    try:
        notebook = json.loads(data) if data.strip() else {"cells": []}
    except (ValueError, RecursionError) as error:
        raise UnreadableSourceError(f"the notebook is not valid JSON: {error}") from None
    try:
        sheets = [notebook] if "cells" in notebook else notebook["worksheets"]
        cells = [cell for sheet in sheets for cell in sheet["cells"]]
        is_python = _is_python(notebook.get("metadata"))
        return {
            number: "".join(cell.get("source") or cell.get("input") or "")
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "code" and _is_python_cell(cell, by_default=is_python)
        }
    except (AttributeError, KeyError, TypeError):
        raise UnreadableSourceError("the file is not a notebook in format 3 or 4") from None


def notebook_of_cells(cells: Iterable[str | None]) -> str:
    """Return the file that an editor's cells stand for. Those that are not Python are None."""
    kinds = ({"cell_type": "raw" if cell is None else "code", "source": cell} for cell in cells)
    return json.dumps({"cells": list(kinds)})


def _is_python(metadata: Any) -> bool:
    language = _first(metadata, "kernelspec.language", "language_info.name", "language")
    if language:
        return _PYTHON.match(language) is not None
    return _OTHER_KERNELS.match(_first(metadata, "kernelspec.name")) is None


def _is_python_cell(cell: Any, *, by_default: bool) -> bool:
    language = _first(cell.get("metadata"), *_CELL_LANGUAGES)
    return _PYTHON.match(language) is not None if language else by_default


def _first(metadata: Any, *dotted_keys: str) -> str:
    for dotted in dotted_keys:
        found = metadata
        for key in dotted.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        if found and isinstance(found, str):
            return found
    return ""
