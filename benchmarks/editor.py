"""The time from an edit to its diagnostics, against the time that LibCST takes to parse."""

import asyncio
import statistics
import sys
import time
from pathlib import Path

import libcst
from lsprotocol import types
from packages import installed
from pygls.lsp.client import LanguageClient

EDITS = 9


async def time_edits(folder: Path, path: Path, text: str) -> list[tuple[float, float]]:
    """Return, for each edit, the seconds until it is diagnosed, and until all roots are done."""
    client, uri = LanguageClient("benchmark", "1"), path.as_uri()
    arrivals: list[float] = []

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def note(params: types.PublishDiagnosticsParams) -> None:
        if any(item.code == "DYN301" for item in params.diagnostics):
            arrivals.append(time.perf_counter())

    await client.start_io(sys.executable, "-m", "dynamolint", "server")
    await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=folder.as_uri())
    )
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 0, text))
    )
    asked = types.DocumentDiagnosticParams(types.TextDocumentIdentifier(uri))
    await client.text_document_diagnostic_async(asked)
    seconds = []
    for version in range(1, EDITS + 1):
        edited = text.replace("B, T, C = x.size()", f"B, T, C = x.size(); print({version})", 1)
        document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
        arrivals.clear()
        began = time.perf_counter()
        change = types.TextDocumentContentChangeWholeDocument(edited)
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await client.text_document_diagnostic_async(asked)
        seconds.append((arrivals[0] - began, time.perf_counter() - began))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return seconds


def time_parse(text: str) -> float:
    began = time.perf_counter()
    libcst.parse_module(text)
    return time.perf_counter() - began


def main() -> None:
    folder = installed("litgpt", "litgpt==0.5.11")
    path = folder / "litgpt/model.py"
    text = path.read_text("utf-8")
    first, final = map(
        statistics.median, zip(*asyncio.run(time_edits(folder, path, text)), strict=True)
    )
    parse = statistics.median(time_parse(text) for _ in range(EDITS))
    print(f"parse {parse:.3f} s")
    print(f"the edit is diagnosed after {first:.3f} s, {first / parse:.1f} times as long")
    print(f"all roots are checked after {final:.3f} s, {final / parse:.1f} times as long")


if __name__ == "__main__":
    main()
