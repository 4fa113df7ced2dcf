"""`dynamolint server`: the language server."""

import asyncio
import logging
import re
from argparse import Namespace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from dynamolint import __version__
from dynamolint.engine.plan.glance import SiteVerdict
from dynamolint.engine.report import Finding, Step, file_of
from dynamolint.frontends import lsp_messages
from dynamolint.frontends.carrying import Change
from dynamolint.frontends.editing import Editing, Outcome
from dynamolint.frontends.lsp_connection import Connection
from dynamolint.frontends.lsp_documents import LINE_END, DocumentProtocol
from dynamolint.frontends.lsp_messages import View
from dynamolint.frontends.plan_process import PlanRequest, planned
from dynamolint.frontends.streams import OutputError
from dynamolint.project.errors import UsageError
from dynamolint.project.notebook_files import notebook_of_cells
from dynamolint.project.project import absolute
from dynamolint.project.text import normalised

_WATCHED = (
    "**/*.{py,ipynb,toml,cfg,lock,txt,in,yml,yaml,json,sh,sbatch,slurm}",
    "**/Pipfile",
    "**/.gitignore",
)
# Cells of every kind, since they all count in a cell's number.
_NOTEBOOKS = types.NotebookDocumentSyncOptions([types.NotebookDocumentFilterWithNotebook("*")])
_PLAN_PAGE = "dynamolint/planPage"

_Home = tuple[Path, int | None]
"""A file, and the number of a cell in it."""


class _SupersededError(Exception):
    """A newer edit has made the check under way useless."""


def _path_of(uri: str) -> Path:
    """A document that was never saved is taken to lie in the working directory."""
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return absolute(name or re.sub(r"\W", "_", uri) + ".py")


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__(
            "dynamolint",
            __version__,
            text_document_sync_kind=types.TextDocumentSyncKind.Full,
            notebook_document_sync=_NOTEBOOKS,
            protocol_cls=DocumentProtocol,
        )
        self.editing = Editing()
        self.findings: dict[str, list[Finding]] = {}
        self._sites: dict[str, list[SiteVerdict]] = {}
        self.exit_status = 0
        self._is_shut_down = False
        self._edits = 0
        self._checking: asyncio.Task[None] | None = None
        self._problems: list[str] = []
        self._notices: list[str] = []
        self._has_answer = asyncio.Event()

    def homes(self) -> dict[str, _Home]:
        """Return the open Python documents and cells."""
        cells: dict[str, _Home] = {}
        markup = set()
        for notebook in self.workspace.notebook_documents.values():
            for number, cell in enumerate(notebook.cells, 1):
                cells[cell.document] = (_path_of(notebook.uri), number)
                if cell.kind != types.NotebookCellKind.Code:
                    markup.add(cell.document)
        return {
            document.uri: cells.get(document.uri) or (_path_of(document.uri), None)
            for document in self.workspace.text_documents.values()
            if document.language_id == "python" or document.uri.endswith(".py")
            if document.uri not in markup
        }

    def view(self, uri: str) -> View:
        document = self.workspace.get_text_document(uri)
        uris = {home: known for known, home in self.homes().items()}

        def uri_of(step: Step) -> str:
            file = absolute(file_of(step))
            return uris.get((file, step.cell)) or file.as_uri()

        return View(uri, LINE_END.split(document.source), document.position_codec, uri_of)

    def diagnostics(self, uri: str) -> list[types.Diagnostic]:
        findings = self.findings.get(uri)
        view = self.view(uri) if findings else None
        return [lsp_messages.diagnostic(finding, view) for finding in findings or () if view]

    def lenses(self, uri: str) -> list[types.CodeLens]:
        """Those of a half-typed file move with their lines."""
        path, cell = self.homes().get(uri, (None, None))
        opened = self.editing.opened(path) if path else None
        if path is None or opened is None:
            return []
        text = normalised(self.workspace.get_text_document(uri).source)
        change = Change.between(text if cell else opened.buffers.get(path, text), text)
        lines = ((site, change.moved(site.line)) for site in self._sites.get(uri, ()))
        return [lsp_messages.lens(site, line, uri) for site, line in lines if line]

    async def plan(self, uri: str, line: int, *, is_html: bool) -> str | None:
        """Return the plan of a site, or tell the user why there is none."""
        await self.settled()
        path, cell = self.homes().get(uri, (None, None))
        opened = self.editing.opened(path) if path else None
        try:
            if path is None or opened is None:
                raise UsageError("its file is not open")
            return await planned(PlanRequest(opened, path, cell, line, is_html))
        except UsageError as error:
            self.tell(types.MessageType.Error, f"cannot make the plan: {error}")
            return None

    @cached_property
    def plans_folder(self) -> TemporaryDirectory[str]:
        """It is removed when the process ends."""
        return TemporaryDirectory(prefix="dynamolint-")

    def tell(self, kind: types.MessageType, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(kind, f"dynamolint: {message}"))

    def schedule(self) -> None:
        self._edits += 1
        self._has_answer.clear()
        if self._checking is None or self._checking.done():
            self._checking = asyncio.ensure_future(self._check_until_current())

    def note_shutdown(self) -> None:
        self._is_shut_down = True
        if self._checking is not None:
            self._checking.cancel()

    def note_exit(self) -> None:
        """pygls works out the same status, and then swallows it."""
        self.exit_status = 0 if self._is_shut_down else 1

    @property
    def is_pulled(self) -> bool:
        wishes = self.client_capabilities.text_document
        return wishes is not None and wishes.diagnostic is not None

    @property
    def can_refresh(self) -> bool:
        wishes = self.client_capabilities.workspace
        return bool(wishes and wishes.diagnostics and wishes.diagnostics.refresh_support)

    async def answered(self) -> None:
        """A first answer will do for a client that can be told to ask again."""
        is_checking = self._checking is not None and not self._checking.done()
        await (self._has_answer.wait() if is_checking and self.can_refresh else self.settled())

    async def settled(self) -> None:
        while self._checking is not None and not self._checking.done():
            await asyncio.shield(self._checking)

    def _texts(self, homes: dict[str, _Home]) -> dict[Path, str]:
        texts, notebooks = {}, dict[Path, dict[int, str]]()
        for uri, (path, cell) in homes.items():
            source = self.workspace.get_text_document(uri).source
            if cell is None:
                texts[path] = source
            else:
                notebooks.setdefault(path, {})[cell] = source
        for path, cells in notebooks.items():
            texts[path] = notebook_of_cells(cells.get(n) for n in range(1, max(cells) + 1))
        return texts

    async def _check_until_current(self) -> None:
        checked = 0
        while checked != self._edits:
            checked, homes = self._edits, self.homes()

            def stop_if_stale(done: int, known: int, checked: int = checked) -> None:
                if checked != self._edits:
                    raise _SupersededError

            named = [folder.uri for folder in self.workspace.folders.values()]
            folders = list(map(_path_of, filter(None, named or [self.workspace.root_uri])))
            try:
                first = await asyncio.to_thread(self.editing.take, self._texts(homes))
                stop_if_stale(0, 0)
                if first is not None:
                    self._publish(first, homes)
                outcome = await asyncio.to_thread(self.editing.check, folders, stop_if_stale)
            except _SupersededError:
                continue
            except asyncio.CancelledError:
                self._edits += 1  # this stops the thread, for which the process would wait
                raise
            except Exception as error:
                outcome = Outcome(problems=[f"internal error: {error!r}"])
            if checked == self._edits:
                self._publish(outcome, homes)

    def _publish(self, outcome: Outcome, homes: dict[str, _Home]) -> None:
        for problem in (new for new in outcome.problems if new not in self._problems):
            self.tell(types.MessageType.Error, problem)
        # They come and go as the user types, so they get the log and no pop-up.
        for notice in (new for new in outcome.notices if new not in self._notices):
            self.window_log_message(types.LogMessageParams(types.MessageType.Info, notice))
        if not outcome.is_provisional:
            self._problems, self._notices = outcome.problems, outcome.notices
            self._publish_sites(outcome, homes)
        fresh: dict[str, list[Finding]] = {uri: [] for uri in self.findings if uri not in homes}
        for uri, (path, cell) in homes.items():
            if path in outcome.findings:
                fresh[uri] = [finding for finding in outcome.findings[path] if finding.cell == cell]
        is_changed = any(self.findings.get(uri, found) != found for uri, found in fresh.items())
        self.findings = {
            uri: found for uri, found in (self.findings | fresh).items() if uri in homes
        }
        self._has_answer.set()
        # A client that pulls would show pushed diagnostics a second time.
        for uri in fresh if not self.is_pulled else ():
            version = self.workspace.get_text_document(uri).version if uri in homes else None
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, self.diagnostics(uri), version)
            )
        if self.is_pulled and is_changed and self.can_refresh:
            self.workspace_diagnostic_refresh(None)

    def _publish_sites(self, outcome: Outcome, homes: dict[str, _Home]) -> None:
        before = self._sites
        self._sites = {
            uri: sites
            for uri, (path, cell) in homes.items()
            if (sites := [site for site in outcome.sites.get(path, ()) if site.cell == cell])
        }
        wishes = self.client_capabilities.workspace
        if (
            self._sites != before
            and wishes
            and wishes.code_lens
            and wishes.code_lens.refresh_support
        ):
            self.workspace_code_lens_refresh(None)


def _on_edit(ls: Server, params: Any) -> None:
    ls.schedule()


def _on_layout_change(ls: Server, params: Any) -> None:
    ls.editing.reload()
    ls.schedule()


def _on_initialize(ls: Server, params: types.InitializeParams) -> None:
    match params.initialization_options:
        case {"environments": dict(named)} if all(isinstance(one, str) for one in named.values()):
            ls.editing.environments = {_path_of(uri): path for uri, path in named.items()}
        case {"environments": _}:
            ls.tell(types.MessageType.Error, "`environments` must map folders' URIs to paths")


def _on_initialized(ls: Server, params: Any) -> None:
    workspace = ls.client_capabilities.workspace
    watching = workspace.did_change_watched_files if workspace else None
    if watching is not None and watching.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions(
            [*map(types.FileSystemWatcher, _WATCHED)]
        )
        registration = types.Registration(
            "files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options
        )
        ls.client_register_capability(types.RegistrationParams([registration]))


async def _pull(
    ls: Server, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport:
    await ls.answered()
    return types.RelatedFullDocumentDiagnosticReport(ls.diagnostics(params.text_document.uri))


async def _findings_at(ls: Server, uri: str, asked: types.Range) -> list[Finding]:
    await ls.settled()
    findings = ls.findings.get(uri, ())
    view = ls.view(uri) if findings else None
    return [finding for finding in findings if view and view.overlaps(finding, asked)]


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    found = await _findings_at(
        ls, params.text_document.uri, types.Range(params.position, params.position)
    )
    text = "\n\n---\n\n".join(map(lsp_messages.explanation, found))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if found else None


async def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    found = await _findings_at(ls, uri, params.range)
    # The findings of a half-typed file are old, so their edits would land in the wrong place.
    found = found if found and ls.editing.is_whole(ls.homes()[uri][0]) else []
    return [action for finding in found for action in lsp_messages.actions(finding, ls.view(uri))]


async def _code_lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    await ls.settled()
    return ls.lenses(params.text_document.uri)


async def _plan_page(ls: Server, params: Any) -> str | None:
    return await ls.plan(params.uri, params.line, is_html=True)


async def _show_plan(ls: Server, uri: str, line: int) -> None:
    """Text in a file is what every editor can show, in a terminal or over SSH too."""
    text = await ls.plan(uri, line, is_html=False)
    if text is None:
        return
    # A new name each time, as an editor would keep showing a file that it has open.
    folder = Path(ls.plans_folder.name)
    file = folder / f"plan-{len(list(folder.iterdir())) + 1}.txt"
    file.write_text(text, "utf-8")
    wishes = ls.client_capabilities.window
    if wishes and wishes.show_document and wishes.show_document.support:
        asked = types.ShowDocumentParams(file.as_uri(), take_focus=True)
        if (await ls.window_show_document_async(asked)).success:
            return
    ls.tell(types.MessageType.Info, f"the plan is in {file}")


def server(options: Namespace) -> int:
    # It warns of each cancellation that comes after the answer, which editors log as an error.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    running = Server()
    # pygls marks each handler with its method, so every method needs a function of its own.
    for method in (types.TEXT_DOCUMENT_DID_CHANGE, types.NOTEBOOK_DOCUMENT_DID_CHANGE):
        running.feature(method)(lambda ls, params: _on_edit(ls, params))
    for method in (
        *(
            types.TEXT_DOCUMENT_DID_OPEN,
            types.TEXT_DOCUMENT_DID_SAVE,
            types.TEXT_DOCUMENT_DID_CLOSE,
        ),
        *(types.NOTEBOOK_DOCUMENT_DID_OPEN, types.NOTEBOOK_DOCUMENT_DID_CLOSE),
        *(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, types.WORKSPACE_DID_CHANGE_CONFIGURATION),
        types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
    ):
        running.feature(method)(lambda ls, params: _on_layout_change(ls, params))
    running.feature(types.INITIALIZE)(_on_initialize)
    running.feature(types.INITIALIZED)(_on_initialized)
    pulling = types.DiagnosticOptions(inter_file_dependencies=True, workspace_diagnostics=False)
    running.feature(types.TEXT_DOCUMENT_DIAGNOSTIC, pulling)(_pull)
    running.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    fixing = types.CodeActionOptions([types.CodeActionKind.QuickFix])
    running.feature(types.TEXT_DOCUMENT_CODE_ACTION, fixing)(_code_actions)
    running.feature(types.TEXT_DOCUMENT_CODE_LENS)(_code_lenses)
    running.command(lsp_messages.PLAN_COMMAND)(_show_plan)
    running.feature(_PLAN_PAGE)(_plan_page)
    running.feature(types.SHUTDOWN)(lambda ls, params: ls.note_shutdown())
    running.feature(types.EXIT)(lambda ls, params: ls.note_exit())
    connection = Connection()
    running.start_io(cast(BinaryIO, connection), cast(BinaryIO, connection))
    if connection.failure is not None:
        raise OutputError(connection.failure)
    return running.exit_status
