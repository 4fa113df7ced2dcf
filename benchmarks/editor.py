"""The time from an edit to its diagnostics, against the time that LibCST takes to parse."""

import asyncio
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import libcst
import psutil
from lsprotocol import types
from packages import installed
from pygls.lsp.client import LanguageClient

EDITS = 9


def seconds_now() -> tuple[float, float]:
    """Return the time, and the CPU time that the server and its workers have taken."""
    return time.perf_counter(), sum(sum(one.cpu_times()[:4]) for one in psutil.Process().children())


async def time_edits(folder: Path, path: Path, text: str) -> list[tuple[float, ...]]:
    """Return, for each edit, both times until it is diagnosed, and until all roots are done."""
    client, uri = LanguageClient("benchmark", "1"), path.as_uri()
    arrivals: list[tuple[float, float]] = []

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def note(params: types.PublishDiagnosticsParams) -> None:
        if any(item.code == "DYN301" for item in params.diagnostics):
            arrivals.append(seconds_now())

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
        began = seconds_now()
        change = types.TextDocumentContentChangeWholeDocument(edited)
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await client.text_document_diagnostic_async(asked)
        ends = (arrivals[0], seconds_now())
        seconds.append(tuple(end[clock] - began[clock] for clock in (0, 1) for end in ends))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return seconds


def time_parse(text: str, clock: Callable[[], float]) -> float:
    began = clock()
    libcst.parse_module(text)
    return clock() - began


def main() -> None:
    folder = installed("litgpt", "litgpt==0.5.11")
    path = folder / "litgpt/model.py"
    text = path.read_text("utf-8")
    medians = map(statistics.median, zip(*asyncio.run(time_edits(folder, path, text)), strict=True))
    for name, clock in (("elapsed", time.perf_counter), ("CPU", time.process_time)):
        first, final = next(medians), next(medians)
        parse = statistics.median(time_parse(text, clock) for _ in range(EDITS))
        print(f"{name} time: the parse takes {parse:.3f} s")
        print(f"  the edit is diagnosed after {first:.3f} s, {first / parse:.1f} times as long")
        print(f"  all roots are checked after {final:.3f} s, {final / parse:.1f} times as long")


if __name__ == "__main__":
    main()
