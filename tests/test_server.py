"""The language server, through a real client."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient

import dynamolint
from conftest import PLAIN_FAULT, places
from dynamolint.frontends.editing import Editing
from environments import NET, USER

EXAMPLE = Path(__file__).parent.parent / "examples/captioner"


@pytest_lsp.fixture(
    config=ClientServerConfig(server_command=[sys.executable, "-m", "dynamolint", "server"])
)
async def client(lsp_client: LanguageClient):
    yield
    await lsp_client.shutdown_session()
    assert lsp_client._server.returncode == 0


async def start(client, *folders, **capabilities):
    listed = [types.WorkspaceFolder(folder.as_uri(), folder.name) for folder in folders]
    wishes = types.ClientCapabilities(**capabilities)
    await client.initialize_session(types.InitializeParams(wishes, workspace_folders=listed))


def open_file(client, path, text=None):
    item = types.TextDocumentItem(
        path.as_uri(), "python", 1, path.read_text() if text is None else text
    )
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    return item.uri


def change(client, uri, text):
    whole = types.TextDocumentContentChangeWholeDocument(text)
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(
            types.VersionedTextDocumentIdentifier(version=2, uri=uri), [whole]
        )
    )


async def pull(client, uri):
    asked = types.DocumentDiagnosticParams(types.TextDocumentIdentifier(uri))
    return list((await client.text_document_diagnostic_async(asked)).items)


async def pushed(client, uri):
    await pull(client, uri)  # it is answered once all edits have been checked
    return [(item.range.start.line + 1, item.code) for item in client.diagnostics[uri]]


async def test_all_front_ends_agree(client, workspace):
    shutil.copytree(EXAMPLE, workspace.root, dirs_exist_ok=True)
    files = sorted(path.name for path in workspace.root.glob("*.py"))
    whole = [(f["path"], f["line"], f["column"], f["code"]) for f in workspace.json()["findings"]]
    assert len(whole) == 2
    assert [place for name in files for place in places(dynamolint.check(name))] == whole
    printed = workspace.run(
        "--select=DYN", "--format=%(path)s %(row)d %(col)d %(code)s", *files, module="flake8"
    )
    assert printed.stdout.split() == [str(part) for place in whole for part in place]
    await start(client, workspace.root)
    served = [
        (name, item.range.start.line + 1, item.range.start.character + 1, item.code)
        for name in files
        for item in await pull(client, open_file(client, workspace.root / name))
    ]
    assert served == whole


async def test_an_edit_refreshes_other_files_and_half_typed_code_changes_nothing(client, workspace):
    shutil.copytree(EXAMPLE, workspace.root, dirs_exist_ok=True)
    await start(client, workspace.root)
    train, layers = (open_file(client, workspace.root / name) for name in ("train.py", "layers.py"))
    assert await pushed(client, layers) == [(9, "DYN201"), (12, "DYN101")]
    first = client.diagnostics[layers][0]
    assert [step.message for step in first.related_information] == [
        "torch.compile",
        "Captioner.forward",
        "Pool.forward",
    ]
    assert first.code_description.href.endswith("tensor_condition/README.md")
    for uri in (train, layers):
        change(client, uri, "def half(")
    assert await pushed(client, layers) == [(9, "DYN201"), (12, "DYN101")]
    change(client, layers, "\n" + (workspace.root / "layers.py").read_text())
    assert await pushed(client, layers) == [(10, "DYN201"), (13, "DYN101")]
    for _ in range(20):
        change(client, train, (workspace.root / "train.py").read_text())
        change(client, train, "import torch\nfast = torch.compile(torch.sin)\n")
    assert await pushed(client, layers) == []


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 19), ("utf-16", 17), ("utf-32", 16)])
async def test_columns_in_each_encoding(encoding, column, client, workspace):
    await start(
        client,
        workspace.root,
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
    )
    text = "\f" + PLAIN_FAULT.replace("x * x", "'\N{FIRE}', x").replace("\n", "\r\n")
    (item,) = await pull(client, open_file(client, workspace.root / "unsaved.py", text))
    assert (item.range.start.line, item.range.start.character) == (5, column)


async def test_each_cause_in_the_environment_leads_to_its_file(client, workspace, env):
    env.install("zoo", {"zoo.py": NET.replace("return", "x = x * x.min().item()\n        return")})
    await start(client, workspace.root)
    uri = open_file(client, workspace.write("main.py", USER))
    ends = [item.related_information[-1].location for item in await pull(client, uri)]
    library = (env.site / "zoo.py").as_uri()
    assert [(end.uri, end.range.start.line) for end in ends] == [(library, 6), (library, 7)]
    change(client, uri, "\n" + USER)
    assert await pushed(client, uri) == [(5, "DYN202")] * 2


async def test_hover_and_code_actions(client, workspace):
    await start(client, workspace.root)
    uri = open_file(client, workspace.write("main.py", PLAIN_FAULT))
    document, inside = types.TextDocumentIdentifier(uri), types.Position(5, 20)
    hover = await client.text_document_hover_async(types.HoverParams(document, inside))
    assert "DYN202 tensor-to-number" in hover.contents.value
    assert (
        await client.text_document_hover_async(types.HoverParams(document, types.Position(0, 0)))
        is None
    )
    asked = types.CodeActionParams(
        document, types.Range(inside, inside), types.CodeActionContext([])
    )
    fix, suppression = await client.text_document_code_action_async(asked)
    assert [edit.new_text for edit in fix.edit.changes[uri]] == ["x.max().detach()"]
    (edit,) = suppression.edit.changes[uri]
    change(client, uri, PLAIN_FAULT.replace(PLAIN_FAULT.splitlines()[5], edit.new_text))
    assert await pull(client, uri) == []


async def test_each_folder_has_its_settings_and_they_are_reloaded(client, workspace):
    paths = [workspace.write(f"{name}/main.py", PLAIN_FAULT) for name in "ab"]
    workspace.write("a/setup.cfg", "[dynamolint]\nignore = DYN2\n")
    workspace.write("b/setup.cfg", "")
    await start(client, *(path.parent for path in paths))
    uris = [open_file(client, path) for path in paths]
    assert [len(await pull(client, uri)) for uri in uris] == [0, 1]
    for content, count in (("", 1), ("[dynamolint]\nscop = 1\n", 0)):
        event = types.FileEvent(
            workspace.write("a/setup.cfg", content).as_uri(), types.FileChangeType.Changed
        )
        client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        assert [len(await pull(client, uri)) for uri in uris] == [count, 1]
    assert "did you mean `scope`" in client.messages[-1].message


async def test_notebook_cells(client, workspace):
    await start(client, workspace.root)
    texts = [
        "%pip install torch\nimport torch",
        "def step(x):\n    print(x)",
        "torch.compile(step)(1)",
    ]
    items = [types.TextDocumentItem(f"cell:{n}", "python", 1, text) for n, text in enumerate(texts)]
    cells = [types.NotebookCell(types.NotebookCellKind.Code, item.uri) for item in items]
    notebook = types.NotebookDocument(
        (workspace.root / "new.ipynb").as_uri(), "jupyter-notebook", 1, cells
    )
    client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
    assert await pushed(client, "cell:1") == [(2, "DYN301")]
    assert client.diagnostics["cell:1"][0].related_information[0].location.uri == "cell:2"


def ranged(start, end, text):
    return types.TextDocumentContentChangePartial(
        types.Range(types.Position(*start), types.Position(*end)), text
    )


async def served_line(client, uri):
    """Return the line of the first finding as the server has it: its suppression repeats it."""
    first, *_ = await pull(client, uri)
    asked = types.CodeActionParams(
        types.TextDocumentIdentifier(uri), first.range, types.CodeActionContext([])
    )
    (edit,) = (await client.text_document_code_action_async(asked))[-1].edit.changes[uri]
    return edit.range.start.line, edit.new_text.partition("  # dynamolint")[0]


@pytest.mark.parametrize(
    ("encoding", "width", "line_end"),
    [("utf-8", 4, "\n"), ("utf-16", 2, "\r\n"), ("utf-32", 1, "\r")],
)
async def test_ranged_edits_of_a_document(encoding, width, line_end, client, workspace):
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    await start(client, workspace.root, general=general)
    text = "\f# \u2028 \x85\n" + PLAIN_FAULT.replace("x * x", "'\N{FIRE}', x")
    uri = open_file(client, workspace.root / "unsaved.py", text.replace("\n", line_end))
    changes = [
        ranged((6, 15 + width), (6, 16 + width), "(x + 1)"),
        ranged((2, 0), (4, 0), ""),
        ranged((4, 999), (4, 999), " * 2"),
        ranged((99, 0), (99, 0), "y = 1"),
    ]
    document = types.VersionedTextDocumentIdentifier(version=2, uri=uri)
    client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))
    assert await served_line(client, uri) == (4, "    return '\N{FIRE}', (x + 1).max().item() * 2")


def code_cell(name, text):
    item = types.TextDocumentItem(f"vscode-notebook-cell:/a%20b.ipynb#{name}", "python", 1, text)
    return types.NotebookCell(types.NotebookCellKind.Code, item.uri), item


async def test_edits_of_cells_and_of_their_order(client, workspace):
    await start(client, workspace.root)
    uri = (workspace.root / "a b.ipynb").as_uri()
    head, head_item = code_cell("head", "import torch")
    step, step_item = code_cell("step", "def step(x):\r\n    return '\N{FIRE}', x.max().item()")
    site, site_item = code_cell("site", "")
    notebook = types.NotebookDocument(uri, "jupyter-notebook", 1, [head, step])
    client.notebook_document_did_open(
        types.DidOpenNotebookDocumentParams(notebook, [head_item, step_item])
    )

    def change_cells(**changes):
        client.notebook_document_did_change(
            types.DidChangeNotebookDocumentParams(
                types.VersionedNotebookDocumentIdentifier(2, uri),
                types.NotebookDocumentChangeEvent(
                    cells=types.NotebookDocumentCellChanges(**changes)
                ),
            )
        )

    def typed(cell, *changes):
        document = types.VersionedTextDocumentIdentifier(version=2, uri=cell.document)
        return [types.NotebookDocumentCellContentChanges(document, changes)]

    def spliced(start, count, cells, **opened_and_closed):
        array = types.NotebookCellArrayChange(start, count, cells)
        return types.NotebookDocumentCellChangeStructure(array, **opened_and_closed)

    assert await pushed(client, step.document) == []
    change_cells(
        structure=spliced(2, 0, [site], did_open=[site_item]),
        text_content=typed(site, ranged((0, 0), (0, 0), "fast = torch.compile(step)")),
    )
    assert await pushed(client, step.document) == [(2, "DYN202")]
    change_cells(
        text_content=typed(step, ranged((1, 20), (1, 22), "in"), ranged((0, 0), (0, 0), "\f\r\n"))
    )
    assert await served_line(client, step.document) == (2, "    return '\N{FIRE}', x.min().item()")
    change_cells(structure=spliced(0, 2, [step, head]))
    assert await pushed(client, step.document) == [(3, "DYN202")]
    assert client.diagnostics[step.document][0].related_information[0].location.uri == site.document
    for kind, found in ((types.NotebookCellKind.Markup, []), (site.kind, [(3, "DYN202")])):
        change_cells(data=[types.NotebookCell(kind, site.document)])
        assert await pushed(client, step.document) == found
    closed = [types.TextDocumentIdentifier(site.document)]
    change_cells(structure=spliced(2, 1, None, did_close=closed))
    assert await pushed(client, step.document) == []
    assert client.messages == []


async def test_the_baseline_in_an_editor(client, workspace):
    path = workspace.write("main.py", PLAIN_FAULT)
    workspace.write("setup.cfg", "[dynamolint]\nbaseline = known\ntorch-version = 2.7\n")
    workspace.run("--write-baseline")
    await start(client, workspace.root)
    uri = open_file(client, path)
    assert await pull(client, uri) == []
    change(client, uri, PLAIN_FAULT.replace("compile", "compile(fullgraph=True)"))
    (item,) = await pull(client, uri)
    assert item.message.endswith("(worse than the baseline's warning)")
    change(client, uri, "")
    assert await pull(client, uri) == []
    (logged,) = client.log_messages
    assert "1 baseline entry matching nothing" in logged.message


def framed(*methods):
    """Return a session as bytes, with a check under way when `methods` arrive."""
    item = {"uri": "untitled:1", "languageId": "python", "version": 1, "text": PLAIN_FAULT}
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": item}},
        {"id": 2, "method": "textDocument/diagnostic", "params": {"textDocument": item}},
        *({"method": method, **({"id": 3} if method == "shutdown" else {})} for method in methods),
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    return b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)


def serve(session, output=subprocess.PIPE):
    command = [sys.executable, "-m", "dynamolint", "server"]
    done = subprocess.run(
        command, input=session, stdout=output, stderr=subprocess.PIPE, check=False
    )
    return done.returncode, done.stderr.decode()


@pytest.mark.parametrize(
    ("session", "status"),
    [(framed("shutdown", "exit"), 0), (framed("exit"), 1), (framed(), 0), (framed("exit")[:-5], 0)],
    ids=["clean", "no shutdown", "input closed", "input cut"],
)
def test_each_ending_is_quiet(session, status, workspace):
    assert serve(session) == (status, "")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_server_that_cannot_write_ends(workspace):
    with Path("/dev/full").open("wb") as full:
        status, errors = serve(framed(), full)
    assert status == 2
    assert errors == "dynamolint: cannot write to standard output: No space left on device\n"


def test_the_first_answer_to_an_edit_adds_its_finding_and_moves_the_others(workspace):
    path = workspace.write("main.py", PLAIN_FAULT + PLAIN_FAULT[14:].replace("step", "other"))
    editing = Editing()
    assert editing.take({path: path.read_text()}) is None
    editing.check([workspace.root], print)
    first = editing.take(
        {path: path.read_text().replace("    return", "    print(x)\n    return", 1)}
    )
    expected = [(6, "DYN301"), (7, "DYN202"), (11, "DYN202")]
    for outcome in (first, editing.check([workspace.root], print)):
        assert [(finding.line, finding.code) for finding in outcome.findings[path]] == expected


async def test_a_client_that_pulls_and_can_refresh_gets_the_edit_and_the_earlier_findings(
    client, workspace
):
    path = workspace.write("main.py", PLAIN_FAULT)
    await start(
        client,
        workspace.root,
        text_document=types.TextDocumentClientCapabilities(
            diagnostic=types.DiagnosticClientCapabilities()
        ),
        workspace=types.WorkspaceClientCapabilities(
            diagnostics=types.DiagnosticWorkspaceClientCapabilities(refresh_support=True)
        ),
    )
    uri = open_file(client, path)
    assert [item.code for item in await pull(client, uri)] == ["DYN202"]
    change(client, uri, PLAIN_FAULT.replace("    return", "    print(x)\n    return"))
    assert [item.code for item in await pull(client, uri)] == ["DYN301", "DYN202"]
