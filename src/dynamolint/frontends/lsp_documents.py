"""Keeping the server's copy of each document and cell equal to the editor's."""

import re
from collections.abc import Generator
from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.workspace import PositionCodec, Workspace

LINE_END = re.compile(r"\r\n|\r|\n")
"""The protocol knows no others, where `str.splitlines` has form feeds and more."""


class DocumentProtocol(LanguageServerProtocol):
    @lsp_method(types.INITIALIZE)
    def lsp_initialize(
        self, params: types.InitializeParams
    ) -> Generator[Any, Any, types.InitializeResult]:
        result = yield from super().lsp_initialize(params)
        made = self.workspace
        self._workspace = _Documents(
            made.root_uri,
            types.TextDocumentSyncKind.Full,
            list(made.folders.values()),
            made.position_encoding,
        )
        return result


class _Documents(Workspace):
    """It applies ranged edits itself, which editors send for cells whatever the server asks for.

    Under full sync pygls takes one for the whole text, and otherwise it miscounts the lines.
    """

    def update_text_document(
        self,
        text_doc: types.VersionedTextDocumentIdentifier,
        change: types.TextDocumentContentChangeEvent,
    ) -> None:
        if isinstance(change, types.TextDocumentContentChangePartial):
            text = self.get_text_document(text_doc.uri).source
            start, end = sorted(
                _offset(text, position, self.position_codec)
                for position in (change.range.start, change.range.end)
            )
            edited = text[:start] + change.text + text[end:]
            change = types.TextDocumentContentChangeWholeDocument(edited)
        super().update_text_document(text_doc, change)


def _offset(text: str, position: types.Position, codec: PositionCodec) -> int:
    """A position past the end of its line, or of the text, means that end."""
    starts = [0, *(line_end.end() for line_end in LINE_END.finditer(text))]
    if position.line >= len(starts):
        return len(text)
    offset, units = starts[position.line], 0
    while units < position.character and offset < len(text) and text[offset] not in "\r\n":
        units += codec.client_num_units(text[offset])
        offset += 1
    return offset
