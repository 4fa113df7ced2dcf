"""The verdict above each compile site, the plan that it opens, and the editor's environment."""

import asyncio
import json
import re
from pathlib import Path

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled
from pygls.uris import to_fs_path

from conftest import PLAIN_FAULT
from environments import NET, USER
from test_server import change, client, code_cell, open_file, pull, start

__all__ = ["client"]

MODEL = "def step(x):\n    print(x)\n    return x\n"
TRAIN = """\
import torch
from model import step
from elsewhere import lost

torch.compile(step)(torch.ones(1))
torch.compile(step, fullgraph=True)(torch.ones(1))
torch.compile(lambda x: x + 1)(torch.ones(1))
torch.compile(lost)(torch.ones(1))
"""
SHOWING = types.WindowClientCapabilities(show_document=types.ShowDocumentClientCapabilities(True))


async def lenses(client, uri):
    asked = types.CodeLensParams(types.TextDocumentIdentifier(uri))
    return await client.text_document_code_lens_async(asked)


async def titles(client, uri):
    return {
        lens.range.start.line + 1: lens.command.title.removeprefix("torch.compile: ")
        for lens in await lenses(client, uri)
    }


async def click(client, lens):
    asked = types.ExecuteCommandParams(lens.command.command, lens.command.arguments)
    await client.workspace_execute_command_async(asked)


def shown(client):
    return Path(to_fs_path(client.shown_documents[-1].uri))


def page_of(client, uri, line, **options):
    asked = {"uri": uri, "line": line}
    return client.protocol.send_request_async("dynamolint/planPage", asked, **options)


async def test_lenses_have_the_plan_s_verdicts_whatever_is_open_or_ignored(client, workspace):
    workspace.write("model.py", MODEL)
    workspace.write("setup.cfg", "[dynamolint]\nignore = DYN3\n")
    path = workspace.write("train.py", TRAIN)
    await start(client, workspace.root)
    found = await titles(client, open_file(client, path))
    assert found == {
        5: "breaks (1 finding)",
        6: "crashes (1 finding)",
        7: "whole",
        8: "unknown (1 unchecked part)",
    }
    sites = json.loads(workspace.run("plan", "--format=json").stdout)["sites"]
    assert {s["line"]: s["verdict"] for s in sites} == {n: t.split()[0] for n, t in found.items()}


async def test_lenses_follow_edits_of_other_files_and_half_typed_code(client, workspace):
    refreshes = []
    client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: refreshes.append(params))
    paths = workspace.write("model.py", MODEL), workspace.write("train.py", TRAIN)
    refreshing = types.CodeLensWorkspaceClientCapabilities(refresh_support=True)
    await start(
        client, workspace.root, workspace=types.WorkspaceClientCapabilities(code_lens=refreshing)
    )
    model, train = (open_file(client, path) for path in paths)
    assert await titles(client, model) == {}
    refreshes.clear()
    change(client, model, MODEL + "# a comment\n")
    assert (await titles(client, train))[5] == "breaks (1 finding)"
    assert not refreshes
    change(client, model, MODEL.replace("print(x)", "pass"))
    assert (await titles(client, train))[5] == "whole"
    assert len(refreshes) == 1
    change(client, train, TRAIN.replace("torch.compile(step, f", "(\n(f").replace("\n", "\r\n"))
    assert list(await titles(client, train)) == [5, 8, 9]
    change(client, train, "")
    assert await titles(client, train) == await titles(client, "file:///not/open.py") == {}


async def test_a_click_shows_that_site_s_plan_for_the_unsaved_text(client, workspace):
    files = {"my caf\xe9/model.py": "", "my caf\xe9/train.py": "", "my caf\xe9/setup.cfg": ""}
    model, train, _ = (workspace.write(name, text) for name, text in files.items())
    workspace.write("pickle.py", "raise SystemExit('a module of the user was run')")
    await start(client, train.parent, window=SHOWING)
    open_file(client, model, "\ufeff" + MODEL.replace("\n", "\r\n"))
    uri = open_file(client, train, TRAIN)
    first, *_ = await lenses(client, uri)
    await click(client, first)
    text = shown(client).read_text()
    assert text.startswith("train.py:5 model.step: breaks, and after --apply whole\n")
    assert "cures DYN301 at model.py:2" in text
    assert "train.py:8" not in text
    change(client, uri, "\n" + TRAIN)
    await click(client, first)
    assert "4 compile sites" in shown(client).read_text()
    assert (model.read_text(), train.read_text(), client.messages) == ("", "", [])


async def test_a_client_that_shows_no_documents_is_told_where_the_plan_is(client, workspace):
    await start(client, workspace.root)
    (lens,) = await lenses(client, open_file(client, workspace.root / "new.py", PLAIN_FAULT))
    await click(client, lens)
    file = Path(client.messages[-1].message.partition("the plan is in ")[2])
    assert "cures DYN202 at new.py:6" in file.read_text()
    workspace.write("setup.cfg", "[dynamolint]\nscop = 1\n")
    await click(client, lens)
    assert re.search("cannot make the plan: .*did you mean `scope`", client.messages[-1].message)
    assert await page_of(client, "file:///not/open.py", 1) is None
    assert client.messages[-1].message.endswith("its file is not open")


async def test_the_lens_and_the_page_of_a_cell(client, workspace):
    await start(client, workspace.root)
    texts = [
        "# Title",
        f"import torch\n{MODEL}",
        "%matplotlib inline\n%time torch.compile(step)(1)",
    ]
    cells, items = zip(*(code_cell(n, text) for n, text in enumerate(texts)), strict=True)
    cells[0].kind, items[0].language_id = types.NotebookCellKind.Markup, "markdown"
    notebook = types.NotebookDocument((workspace.root / "a b.ipynb").as_uri(), "jupyter", 1, cells)
    client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
    assert [await titles(client, item.uri) for item in items] == [{}, {}, {2: "breaks (1 finding)"}]
    (lens,) = await lenses(client, items[2].uri)
    page = await page_of(client, *lens.command.arguments)
    content = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])
    assert [site["where"] for site in content["sites"]] == ["a b.ipynb:cell 3:2"]
    assert (len(content["findings"]), content["elsewhere"]["findings"]) == (1, [])


async def test_edits_are_checked_while_a_plan_is_made_and_cancelling_ends_it(client, workspace):
    await start(client, workspace.root)
    uri = open_file(client, workspace.write("main.py", PLAIN_FAULT))
    (lens,) = await lenses(client, uri)
    page = asyncio.ensure_future(page_of(client, *lens.command.arguments, msg_id="plan"))
    server = psutil.Process(client._server.pid)
    while not any("-P" in child.cmdline() for child in server.children()):
        assert not page.done()
        await asyncio.sleep(0.01)
    server.children()[0].suspend()
    change(client, uri, PLAIN_FAULT.replace(".item()", ""))
    assert list((await titles(client, uri)).values()) == ["whole"]
    client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("plan"))
    with pytest.raises(JsonRpcRequestCancelled):
        await page
    assert server.children() == []


async def start_with(client, environments):
    options = {"environments": environments}
    await client.initialize_session(
        types.InitializeParams(
            types.ClientCapabilities(window=SHOWING), initialization_options=options
        )
    )


async def test_the_editor_s_environment_yields_to_the_project_s(client, workspace, env):
    env.install("zoo", {"zoo.py": NET})
    workspace.write("other/lib/python3.11/site-packages/zoo.py", NET.replace(".item()", ""))
    settings = {"a": "", "b": "[dynamolint]\nenvironment = ../other\n", "c": ""}
    for name, text in settings.items():
        workspace.write(f"{name}/setup.cfg", text)
    paths = [workspace.write(f"{name}/main.py", USER) for name in settings]
    selected = {workspace.root: str(env.prefix), workspace.root / "c": "../other"}
    await start_with(client, {folder.as_uri(): path for folder, path in selected.items()})
    uris = [open_file(client, path) for path in paths]
    found = [(await titles(client, uri))[4] for uri in uris]
    assert found == ["breaks (1 finding)", "whole", "whole"]
    await click(client, (await lenses(client, uris[0]))[0])
    assert "(in zoo.py:7)" in shown(client).read_text()


@pytest.mark.parametrize(("path", "complaint"), [("gone", "does not exist"), (1, "must map")])
async def test_a_wrong_environment_is_named_and_checks_go_on(path, complaint, client, workspace):
    await start_with(client, {workspace.root.as_uri(): path})
    assert len(await pull(client, open_file(client, workspace.write("main.py", PLAIN_FAULT)))) == 1
    (message,) = client.messages
    assert complaint in message.message
