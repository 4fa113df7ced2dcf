"""The HTML page of a plan, as a reader meets it in Chromium."""

import json
import random
import shutil
from dataclasses import replace
from itertools import pairwise

import pytest
from playwright.sync_api import expect, sync_playwright

from conftest import PLAIN_FAULT
from dynamolint.engine.plan.model import VERDICTS, Declined, Plan, Remedy, SitePlan
from dynamolint.engine.report import CompileSite, Finding, Hidden, Report, Step, Unchecked
from dynamolint.output.page import excerpts, render
from dynamolint.output.page.call_tree import CallTree
from environments import NET, USER, check

MODEL = """\
import torch
from torch import nn


def scale(x):
    return x * x.max().item()


def shift(x):
    return x + 1


class Block(nn.Module):
    def forward(self, x):
        print("block")
        return scale(shift(x))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = Block()

    def forward(self, x):
        return self.block(shift(x))
"""
TRAIN = """\
import torch
from model import Net, shift

net = torch.compile(Net())
net(torch.ones(2))
Net().load_state_dict(net.state_dict())
torch.compile(shift)(torch.ones(2))
"""
MARKUP = """</script><img src=x onerror="document.title='ran'"><!--<script>&amp; $style ${x}"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("the page is tested in a browser, and `chromium` is not on PATH")
    expect.set_options(timeout=30_000)  # other tests keep the machine busy
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def show(browser, tmp_path_factory):
    """Opens a page. The test fails if the page has an error, or asks for anything else."""
    path = tmp_path_factory.mktemp("page") / "plan.html"
    context = browser.new_context(offline=True)
    page, complaints, requests = context.new_page(), [], set()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.add(request.url))

    def opened(html):
        path.write_text(html, "ascii")
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert complaints == []
    assert requests == {path.as_uri()}


def planned(workspace, *arguments):
    done = workspace.run(
        "plan", "--format", "html", "--torch-version", "2.13", "--jobs", "1", *arguments
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def function(number):
    return Step(path="model.py", line=10 * number + 1, name=f"f{number}")


def site_with(calls, line=1):
    """Functions are given by their numbers, and the first caller is the one that is compiled."""
    edges = [(None, function(calls[0][0])), *((function(a), function(b)) for a, b in calls)]
    return CompileSite(
        path="train.py", line=line, target="model.f0", fullgraph=False, calls=tuple(edges)
    )


def finding_at(*route, column=1, **fields):
    steps = [replace(function(number), line=function(number).line + 1) for number in route]
    usual = {"code": "DYN202", "rule": "tensor-to-number", "severity": "warning"}
    return Finding(
        path="model.py",
        line=steps[-1].line,
        end_line=steps[-1].line,
        column=column,
        end_column=column + 1,
        trace=(Step(path="train.py", line=1, name="torch.compile"), *steps),
        **usual | {"message": f"fault in f{route[-1]}", "help": "mend it"} | fields,
    )


def site_plan(site, findings=(), **fields):
    usual = {"verdict": "breaks", "verdict_after": "breaks", "steps": (), "unchecked": ()}
    return SitePlan(site=site, findings=tuple(findings), **usual | fields)


def html_of(*sites, source="x = 1", other_steps=(), **fields):
    usual = {
        "hidden": Hidden(),
        "torch_origin": "the default",
        "findings": tuple(finding for site in sites for finding in site.findings),
    }
    entries = tuple(site.site for site in sites)
    report = Report(torch=("2.13",), scope="compiled", files=1, entries=entries, **usual | fields)
    plan = Plan(report=report, sites=sites, other_steps=other_steps)
    return render(plan, lambda path, cell: [source] * 50)


def callers(finding):
    """Return the names of the functions under which a finding is drawn."""
    above = finding.locator("xpath=ancestor::details[contains(@class, 'branch')]/summary")
    return above.locator(".function").all_text_contents()


def open_all(page):
    """What is opened gets its content a moment later, and that may have more to open."""
    page.evaluate(
        """async () => {
            for (let closed; (closed = document.querySelector("details:not([open])")); ) {
                closed.open = true;
                await new Promise((done) => closed.addEventListener("toggle", done));
            }
        }"""
    )


def test_faults_are_marked_in_the_tree_and_open_onto_source_and_help(workspace, show):
    workspace.write("model.py", MODEL)
    workspace.write("train.py", TRAIN)
    assert planned(workspace, "--output", "out/plan.html") == ""
    page = show((workspace.root / "out/plan.html").read_text())
    plan = json.loads(planned(workspace, "--format", "json"))

    net, shift = page.locator("#sites .card").all()
    expect(net.get_by_role("heading", level=2)).to_have_text("model.Net.forward")
    expect(shift.locator(".verdict")).to_have_text("One graph")
    titles = [step["title"].replace("`", "") for step in plan["sites"][0]["steps"]]
    assert titles
    expect(net.locator(".step > summary")).to_contain_text(titles)

    fault = net.locator(".tree .finding", has_text="warning DYN202")
    assert callers(fault) == ["Net.forward", "Block.forward", "scale"]
    expect(fault.locator("pre")).to_have_count(0)
    fault.locator("summary").click()
    expect(fault.locator(".flagged")).to_have_text("return x * x.max().item()")
    expect(fault.locator("mark")).to_have_text("x.max().item()")
    [reported] = [finding for finding in check().findings if finding.code == "DYN202"]
    expect(fault.locator("dd").first).to_have_text(reported.help.replace("`", ""))
    expect(fault).to_contain_text("graph break on torch")

    misuse = net.locator("h3:text('Outside the traced code') + ul .finding")
    expect(misuse).to_contain_text("train.py:6")


def test_source_is_found_in_a_notebook_and_in_a_library(workspace, env, show):
    env.install("zoo", {"zoo/__init__.py": NET})
    cells = [USER, "%time y = 1\n" + PLAIN_FAULT]
    cells = [{"cell_type": "code", "source": source} for source in cells]
    workspace.write("study.ipynb", json.dumps({"nbformat": 4, "cells": cells}))
    page = show(planned(workspace))

    own = page.locator(".tree .finding", has_text="cell 2:7")
    own.locator("summary").click()
    assert callers(own) == ["step"]
    expect(own.locator("mark")).to_have_text("x.max().item()")
    foreign = page.locator(".tree .finding", has_text="cell 1:4")
    foreign.locator("summary").click()
    assert callers(foreign) == ["Net.forward"]
    expect(foreign.locator("figcaption").last).to_contain_text("zoo/__init__.py:7")
    expect(foreign.locator("mark").last).to_have_text("return x * x.max().item()")


def test_a_fault_that_two_sites_reach_is_one_finding_with_each_sites_severity(workspace, show):
    workspace.write("model.py", MODEL)
    uses = [f"torch.compile(Block(){option})(torch.ones(2))" for option in ("", ", fullgraph=True")]
    workspace.write("train.py", "\n".join(["import torch", "from model import Block", *uses]))
    workspace.write("broken.py", "import torch\ntorch.compile(")
    page = show(planned(workspace, "--select", "DYN301,unreadable-file"))
    expect(page.get_by_role("status")).to_have_text("2 findings")
    expect(page.locator("#limits")).to_contain_text("broken.py:2")
    lax, strict = (page.locator(".card", has_text=f"compiled at train.py:{n}") for n in (3, 4))
    expect(lax.locator(".tree .finding")).to_contain_text("warning DYN301")
    expect(lax).to_contain_text("Left out: 1 finding")
    expect(strict.locator(".tree .finding")).to_contain_text("error DYN301")


def test_a_file_with_an_odd_name_and_odd_text_is_shown_as_typed(workspace, show):
    name = "<b> &lt; 'mod\N{LATIN SMALL LETTER E WITH GRAVE}le' #1/<!--.py"
    line = f'return len("\N{GRINNING FACE}") * x.max().item()  # {MARKUP}'
    text = PLAIN_FAULT.replace("return x * x.max().item()", line).replace("    ", "\t")
    workspace.write(name, text.replace("\n", "\r\n").encode("utf-8-sig"))
    page = show(planned(workspace))
    fault = page.locator(".tree .finding")
    fault.locator("summary").click()
    expect(fault.locator("figcaption")).to_have_text(f"{name}:6")
    assert fault.locator(".flagged").text_content() == f"\t{line}\n"
    expect(fault.locator("mark")).to_have_text("x.max().item()")


def test_text_stays_text_in_every_field(show):
    def page_with(text):
        step = Step(path=text, line=1, name=text)
        words = dict.fromkeys(("message", "help", "reported"), text)
        fault = replace(finding_at(0, notes=(text,), **words), path=text, trace=(step, step))
        stray = replace(fault, line=9, end_line=9)
        gap = Unchecked(path=text, line=1, reason=text, help=text)
        remedy = Remedy(kind="edit", title=text, detail=text, cures=(fault,))
        site = CompileSite(path=text, line=1, target=text, fullgraph=True, calls=((None, step),))
        html = html_of(
            site_plan(
                site,
                [fault],
                steps=(remedy,),
                unchecked=(gap,),
                targets=(text, f"{text}!"),
                declined=(Declined(text, text),),
            ),
            source=text,
            other_steps=(replace(remedy, cures=(stray,)),),
            findings=(fault, stray),
            unchecked=(gap,),
            notices=(f"{text}!",),
            failures=(text,),
            torch_origin=text,
        )
        page = show(html)
        open_all(page)
        tags = page.evaluate("[...document.querySelectorAll(':not(wbr)')].map(e => e.tagName)")
        return tags, page.title(), page.locator("main").text_content()

    *plain, plain_text = page_with("@quux")
    *odd, odd_text = page_with(f"@{MARKUP}\u2028\u202e\udc80\0")
    assert odd == plain
    assert plain_text.count("quux") > 50
    assert odd_text == plain_text.replace("quux", MARKUP + "\N{REPLACEMENT CHARACTER}" * 4)


@pytest.fixture
def mixed(show):
    error = finding_at(0, 1, severity="error", code="DYN201", rule="tensor-condition")
    warning, note = finding_at(0, 2), finding_at(3, severity="note")
    steps = (
        Remedy(kind="option", title="capture", cures=(warning,), is_automatic=True),
        Remedy(kind="edit", title="choose", cures=(error,)),
    )
    return show(
        html_of(
            site_plan(site_with([(3, 4)], line=9), [note], verdict="whole", verdict_after="whole"),
            site_plan(
                site_with([(0, 1), (0, 2)]), [error, warning], verdict="crashes", steps=steps
            ),
        )
    )


def test_filters_narrow_the_findings_and_leave_the_verdicts(mixed):
    shown, status = mixed.locator(".tree .finding .prose"), mixed.get_by_role("status")
    verdicts = mixed.locator(".card > summary > .row > .verdict")
    expect(verdicts).to_have_text(["Crashes", "One graph"])
    mixed.get_by_text("compiled at train.py:9").click()
    expect(shown).to_have_text(["fault in f1", "fault in f2", "fault in f3"])

    mixed.get_by_role("checkbox", name="1 error").uncheck()
    expect(shown).to_have_text(["fault in f2", "fault in f3"])
    expect(verdicts).to_have_text(["Crashes", "One graph"])
    expect(mixed.locator(".step")).to_contain_text(["capture"])
    expect(mixed.get_by_role("heading", name="Steps")).to_contain_text("the filter hides 1")

    mixed.get_by_label("Rule").select_option("DYN201")
    expect(status).to_have_text("0 of 3 findings, 0 of 2 sites")
    mixed.get_by_role("checkbox", name="1 error").check()
    expect(shown).to_have_text(["fault in f1"])
    expect(mixed.locator(".step .position")).to_have_text(["2"])

    mixed.get_by_role("button", name="Clear the filter").click()
    expect(status).to_have_text("3 findings")
    mixed.get_by_role("searchbox").fill("F3")
    expect(shown).to_have_text(["fault in f3"])


def test_the_keyboard_reaches_a_fault_and_opens_it(mixed):
    fault = mixed.locator(".tree .finding").first
    for _ in range(20):
        if not fault.locator(":focus").count():
            mixed.keyboard.press("Tab")
    mixed.keyboard.press("Enter")
    expect(fault.get_by_text("mend it")).to_be_visible()


def test_the_page_fits_a_phone(mixed):
    mixed.set_viewport_size({"width": 360, "height": 700})
    open_all(mixed)
    assert mixed.evaluate("document.documentElement.scrollWidth") == 360


def test_every_verdict_has_its_own_words_and_the_worst_comes_first(show):
    site = site_with([(0, 1)])
    page = show(html_of(*(site_plan(site, verdict=v, verdict_after=v) for v in VERDICTS)))
    words = page.locator(".card .verdict").all_text_contents()
    assert len(set(words)) == len(VERDICTS)
    assert (words[0], words[-1]) == ("Crashes", "One graph")


def test_what_was_not_checked_is_said_whatever_the_filter(show):
    gap = Unchecked(path="train.py", line=1, reason="not resolved", help="annotate it")
    lost = CompileSite(path="train.py", line=1, target=None, fullgraph=False)
    html = html_of(
        site_plan(lost, verdict="unknown", verdict_after="unknown", unchecked=(gap,)),
        findings=(finding_at(7, certainty="assumed"),),
        unchecked=(gap,),
        hidden=Hidden(baseline=2),
        notices=("torch 3.0 has not been measured",),
        failures=("train.py: KeyError",),
    )
    page = show(html)
    lost_card, other = page.locator("#sites .card").all()
    expect(lost_card).to_contain_text("To check it: annotate it")
    expect(other).to_contain_text("fault in f7")
    page.get_by_role("searchbox").fill("nothing like it")
    expect(page.locator("header")).to_contain_text("incomplete")
    expect(page.locator("header")).to_contain_text("train.py: KeyError")
    page.get_by_role("link", name="1 part of the code").click()
    limits = page.locator("#limits")
    expect(limits).to_be_focused()
    for words in ("not resolved", "2 in the baseline", "torch 3.0 has not been measured"):
        expect(limits).to_contain_text(words)


def test_a_plan_without_sites_does_not_look_like_a_pass(show):
    page = show(html_of())
    expect(page.locator("header")).to_contain_text("No compile site was found")
    expect(page.locator("#limits")).to_contain_text("--scope modules")


def test_a_large_plan_draws_little_and_hides_no_error(show):
    calls = [(0, n) for n in range(1, 41)] + [(n % 40 + 1, n) for n in range(41, 2041)]
    findings = [finding_at(0, n % 40 + 1, n) for n in range(41, 2040)]
    findings.append(finding_at(0, 1, 2040, severity="error"))
    page = show(html_of(site_plan(site_with(calls), findings)))
    expect(page.get_by_role("status")).to_have_text("2,000 findings")
    assert page.locator("li").count() < 200
    expect(page.locator(".tree .finding").first).to_contain_text("fault in f2040")

    page.get_by_role("button", name="Show 15 more faulty calls").click()
    expect(page.locator(".tree > ul > li > details > ul > .call")).to_have_count(40)
    expect(page.locator("summary:focus")).to_contain_text("f26")
    page.get_by_role("searchbox").fill("in f1999")
    assert callers(page.locator(".tree .finding")) == ["f0", "f40", "f1999"]


def test_many_sites_come_a_batch_at_a_time_and_a_filter_finds_the_last(show):
    plans = [site_plan(site_with([(n, n + 1)], line=n), [finding_at(n)]) for n in range(1, 41)]
    page = show(html_of(*plans))
    page.get_by_role("button", name="Show 15 more sites").click()
    expect(page.locator("#sites .card")).to_have_count(40)
    page.get_by_role("searchbox").fill("f40")
    expect(page.locator(".tree .finding")).to_contain_text("fault in f40")


def test_a_very_deep_tree_opens_a_stretch_at_a_time(show):
    route = range(3000)
    site = site_with([*pairwise(route), (route[-1], 0)])
    page = show(html_of(site_plan(site, [finding_at(*route)])))
    folded = page.locator(".branch:not([open]) > summary")
    expect(folded).to_have_text("f14 1 warning model.py:141")
    folded.click()
    expect(folded).to_contain_text("f29")


def route_of(tree, finding):
    [node] = [node for node in tree.nodes if any(one is finding for one in node.findings)]
    names = [node.function.name]
    while node.parent is not None:
        node = tree.nodes[node.parent]
        names.insert(0, node.function.name)
    return names


def test_a_shared_helper_is_marked_under_the_caller_that_makes_it_fail():
    fault = finding_at(0, 2, 3)
    tree = CallTree(site_with([(0, 1), (0, 2), (1, 3), (2, 3)]), [fault])
    assert route_of(tree, fault) == ["f0", "f2", "f3"]
    assert [node.is_repeat for node in tree.nodes if node.function.name == "f3"] == [False, True]


def test_a_trace_from_another_site_is_placed_by_its_function():
    shared, eager = finding_at(8, 9, 3), finding_at(7)
    tree = CallTree(site_with([(0, 1), (1, 2), (2, 3), (1, 3)]), [shared, eager])
    assert route_of(tree, shared) == ["f0", "f1", "f3"]
    assert tree.outside == [eager]


def test_functions_of_one_name_are_told_apart_by_their_lines(workspace):
    source = "first = lambda x: x + 1\nsecond = lambda x: x.item()\nthird = lambda x: x - 1\n"
    use = "torch.compile(lambda x: first(x) + second(x) + third(x))(torch.ones(1))\n"
    workspace.write("main.py", f"import torch\n{source}{use}")
    report = check()
    [site] = report.entries
    tree = CallTree(site, [finding for finding in report.findings if finding.code == "DYN202"])
    assert [node.function.line for node in tree.nodes if node.findings] == [3]


@pytest.mark.parametrize("seed", range(20))
def test_any_graph_gives_a_tree_with_each_call_and_each_finding(seed):
    rng = random.Random(seed)
    calls = [(rng.randrange(n), n) for n in range(1, 12)]
    calls += [(rng.randrange(12), rng.randrange(12)) for _ in range(15)]
    site = site_with(calls)
    findings = [finding_at(*rng.choices(range(12), k=3), column=n) for n in range(1, 9)]
    tree = CallTree(site, findings)
    callers = [None if n.parent is None else tree.nodes[n.parent].function for n in tree.nodes]
    assert {*zip(callers, (node.function for node in tree.nodes), strict=True)} == {*site.calls}
    for finding in findings:
        assert route_of(tree, finding)[-1] == finding.trace[-1].name


def test_an_excerpt_marks_a_span_of_lines_and_drops_their_common_indent():
    lines = ["", "        a = 1", "        b = f(", "", "            c) + d", ""]
    finding = replace(finding_at(0), line=3, column=13, end_line=5, end_column=15)
    assert excerpts.of_finding(finding, lambda path, cell: lines) == [
        (2, "", "", "a = 1"),
        (3, "b = ", "f(", ""),
        (4, "", "", ""),
        (5, "    ", "c)", " + d"),
    ]
    assert excerpts.of_finding(finding, lambda path, cell: []) == []


def test_an_excerpt_of_a_long_line_keeps_the_fault():
    finding = replace(finding_at(0), line=1, end_line=1, column=5001, end_column=5006)
    [line] = excerpts.of_finding(finding, lambda path, cell: ["a" * 5000 + "fault" + "b" * 5000])
    assert line.marked == "fault"
    assert len(line.before + line.after) < 200
