// Draws the plan that content.py describes. Text only ever enters the page as text nodes, and
// whatever is folded is built when it is first opened, so that a large plan stays quick.

const byId = (id) => document.getElementById(id);
const plan = JSON.parse(byId("content").textContent);

const SEVERITIES = ["error", "warning", "note"];
const VERDICTS = {
  crashes: { tone: "error", words: "Crashes" },
  "wrong-result": { tone: "error", words: "Wrong result" },
  "no-effect": { tone: "warning", words: "No effect" },
  breaks: { tone: "warning", words: "Graph breaks" },
  recompiles: { tone: "warning", words: "Recompiles" },
  unknown: { tone: "unknown", words: "Unknown" },
  whole: { tone: "good", words: "One graph" },
};

const ITEMS_AT_FIRST = 25; // of a list, before its "more" button
const ITEMS_PER_CLICK = 250;
const STEPS_AT_FIRST = 8;
const SITES_OPEN = 3;
const ROWS_UNFOLDED = 60; // of a tree, at first and for each click
const LEVELS_UNFOLDED = 14;
const SMALL_TREE = 16; // it is drawn in full, with the branches that have no finding

// Elements

function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

/** Drops what a false condition left in a list of children, and spaces out the rest. */
const present = (children) => children.flat(2).filter(Boolean).flatMap((c, i) => (i ? [" ", c] : [c]));
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const place = (where) => element("span.place", where);
const mark = (tone, words) => element(`span.mark.${tone}`, words);
const verdict = (name) => element(`span.verdict.mark.${VERDICTS[name].tone}`, VERDICTS[name].words);

/** Sets what a message has in backticks as code. */
function prose(text) {
  const made = element("span.prose");
  made.append(...text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", part) : part)));
  return made;
}

function disclosure(name, summary, build, isOpen = false) {
  const details = element(`details.${name}`, element("summary", element("div.row", summary)));
  const fill = () => details.children.length > 1 || details.append(build(isOpen));
  details.addEventListener("toggle", fill);
  details.open = isOpen;
  if (isOpen) fill();
  return details;
}

/** Adds the first items to a list, and a button that brings more. */
function extend(list, items, draw, atFirst = ITEMS_AT_FIRST, describe = (n) => `${number(n)} more`) {
  const shown = items.length <= atFirst + Math.min(atFirst, 2) ? items.length : atFirst;
  list.append(...items.slice(0, shown).map(draw));
  if (shown === items.length) return list;
  const button = element("button", `Show ${describe(items.length - shown)}`);
  const row = element("li.more", button);
  button.addEventListener("click", () => {
    const more = extend(element("ul"), items.slice(shown), draw, ITEMS_PER_CLICK, describe);
    const first = more.firstElementChild;
    row.replaceWith(...more.children);
    first.tabIndex = -1;
    (first.querySelector("summary") ?? first).focus({ preventScroll: true });
  });
  list.append(row);
  return list;
}

// Findings

let matches = plan.findings.map(() => true);
let isFiltered = false;
const matching = (ids) => ids.filter((id) => matches[id]);

/** Returns the number of findings of each severity. */
function tally(ids) {
  return SEVERITIES.map((name) => ids.filter((id) => plan.findings[id].severity === name).length);
}

function tallyMarks(counts) {
  const marks = SEVERITIES.map((name, i) => counts[i] && mark(name, counted(counts[i], name)));
  return element("span.tally", marks);
}

function excerpt(where, lines) {
  const rows = lines.map(([line, before, marked, after]) => {
    const row = element(marked ? "span.line.flagged" : "span.line");
    row.dataset.number = line;
    row.append(before, marked && element("mark", marked), after, "\n");
    return row;
  });
  const source = element("pre");
  source.append(...rows);
  const missing = element("p.muted", "The source could not be read.");
  return element("figure", element("figcaption", where), rows.length ? source : missing);
}

function findingBody(finding) {
  const rule = plan.rules[finding.code];
  const route = finding.trace.map(([name, where]) => element("li", name, place(where)));
  const commands = ["explain", finding.effect && "confirm"].filter(Boolean);
  const facts = [
    ["Help", prose(finding.help)],
    ["Fix", finding.fix && prose(finding.fix)],
    ["Effect", finding.effect],
    ["Reported", finding.reported && `not measured: ${finding.reported}`],
    ...finding.notes.map((note) => ["Note", prose(note)]),
    ["Route", route.length && element("ol.route", route)],
    ["Rule", [`${rule.name}:`, prose(rule.summary)]],
    ["More", commands.map((name) => element("code", `dynamolint ${name} ${finding.code}`))],
  ].filter(([, value]) => value);
  return element(
    "div.body",
    excerpt(finding.where, finding.source),
    finding.causes.map((cause) => excerpt(`Its cause, in ${cause.where}`, cause.source)),
    element("dl", facts.map(([name, value]) => [element("dt", name), element("dd", value)])),
  );
}

function findingItem(id, steps = []) {
  const finding = plan.findings[id];
  const step = steps.findIndex((one) => one.findings.includes(id)) + 1;
  const summary = [
    mark(finding.severity, `${finding.severity} ${finding.code}`),
    element(
      "span.grow",
      prose(finding.message),
      finding.certainty !== "certain" && element("span.tag", finding.certainty),
      step && element("span.tag", `step ${step}`),
    ),
    place(finding.where),
  ];
  return element("li", disclosure(`finding.${finding.severity}`, summary, () => findingBody(finding)));
}

const findingList = (ids, steps) => extend(element("ul.findings"), ids, (id) => findingItem(id, steps));

// Steps

function stepItem([step, position]) {
  const found = matching(step.findings);
  const summary = [
    element("span.position", String(position)),
    element("span.kind", step.kind),
    element(
      "span.grow",
      prose(step.title),
      step.isAutomatic && element("span.tag.good", "--apply writes it"),
      step.detail && element("span.detail", prose(step.detail)),
    ),
    step.findings.length && element("span.cures", `cures ${number(step.findings.length)}`),
  ];
  return element("li", disclosure("step", summary, () => findingList(found)));
}

function stepsPart(steps) {
  const numbered = steps.map((step, i) => [step, i + 1]);
  const shown = numbered.filter(([step]) => !isFiltered || matching(step.findings).length);
  const hidden = steps.length - shown.length;
  return steps.length && [
    heading("Steps", hidden ? `the filter hides ${number(hidden)}` : "cheapest first"),
    extend(element("ol.steps"), shown, stepItem, STEPS_AT_FIRST, (n) => counted(n, "more step")),
  ];
}

// Call trees

/** Links the nodes of a site, and counts the matching findings at and below each. */
function linked(site) {
  const top = { callees: [], counts: [0, 0, 0] };
  const nodes = site.nodes.map((node) => {
    const found = matching(node.findings);
    return { ...node, found, callees: [], counts: tally(found) };
  });
  for (const node of nodes.toReversed()) {
    const caller = nodes[node.parent] ?? top;
    caller.callees.push(node);
    node.counts.forEach((count, i) => (caller.counts[i] += count));
  }
  for (const node of [top, ...nodes]) node.callees.sort((a, b) => a.order - b.order);
  return top.callees;
}

const isFaulty = (node) => node.counts.some(Boolean);

/** Opens the ways to the findings, as far as the budget of rows goes. */
function functionItem(node, site, budget, level) {
  const isSmall = site.nodes.length <= SMALL_TREE && !isFiltered;
  const label = [
    element("span.function", node.name),
    node.isInLibrary && element("span.tag", "library"),
    node.isRepeat && element("span.tag", "more at its other call"),
    tallyMarks(node.counts),
    place(node.where),
  ];
  const name = isFaulty(node) ? "li.call.faulty" : "li.call";
  if (!node.callees.length && !node.found.length) return element(name, element("div.row", label));

  const build = (isWithCaller) => {
    const [rows, below] = isWithCaller ? [budget, level + 1] : [{ left: ROWS_UNFOLDED }, 0];
    const drawCallee = (callee) => functionItem(callee, site, rows, below);
    const [faulty, others] = [node.callees.filter(isFaulty), node.callees.filter((c) => !isFaulty(c))];
    const list = element("ul");
    rows.left -= Math.min(node.found.length, ITEMS_AT_FIRST) + Math.min(faulty.length, ITEMS_AT_FIRST) + 1;
    extend(list, node.found, (id) => findingItem(id, site.steps), ITEMS_AT_FIRST, (n) => counted(n, "more finding"));
    if (isSmall || !isFaulty(node)) return extend(list, node.callees, drawCallee);
    extend(list, faulty, drawCallee, ITEMS_AT_FIRST, (n) => `${counted(n, "more call")} with findings`);
    return extend(list, others, drawCallee, 0, (n) => counted(n, "other call"));
  };
  const isWanted = isSmall || isFaulty(node) || node.parent === null;
  const isOpen = isWanted && budget.left > 0 && level < LEVELS_UNFOLDED;
  return element(name, disclosure("branch", label, build, isOpen));
}

function treePart(site) {
  const budget = { left: ROWS_UNFOLDED };
  const functions = new Set(site.nodes.map((node) => `${node.name} ${node.where}`)).size;
  const draw = (node) => functionItem(node, site, budget, 0);
  return functions && [
    heading("Call tree", `${counted(functions, "function")} traced`),
    element("div.tree", extend(element("ul"), linked(site), draw)),
  ];
}

// Sites

const heading = (title, remark) => element("h3", title, remark && element("span.muted", remark));

function uncheckedList(items) {
  const draw = ({ where, reason, help }) =>
    element(
      "li.row",
      mark("unknown", "not checked"),
      element("span.grow", prose(reason), element("span.detail", "To check it:", prose(help))),
      place(where),
    );
  return extend(element("ul.unchecked"), items, draw, STEPS_AT_FIRST);
}

function siteBody(site) {
  const outside = matching(site.outside);
  return element(
    "div.body",
    stepsPart(site.steps),
    treePart(site),
    outside.length && [heading("Outside the traced code"), findingList(outside, site.steps)],
    site.unchecked.length && [heading("Not checked"), uncheckedList(site.unchecked)],
    !site.nodes.length && !site.unchecked.length && element("p.muted", "No source is traced here."),
  );
}

function siteSummary(site) {
  const isChanged = site.verdictAfter !== site.verdict;
  return [
    verdict(site.verdict),
    element(
      "div.grow",
      element("h2.function", site.target ?? "Target not resolved"),
      place(`compiled at ${site.where}${site.fullgraph ? " with fullgraph=True" : ""}`),
    ),
    element(
      "div.outlook",
      element(
        "span.tally",
        tallyMarks(tally(matching(site.findings))),
        site.unchecked.length && mark("unknown", `${number(site.unchecked.length)} not checked`),
      ),
      isChanged && element("span.after", "after", element("code", "--apply"), verdict(site.verdictAfter)),
    ),
  ];
}

function elsewhereSummary({ findings }) {
  return [
    element(
      "div.grow",
      element("h2", "Other code"),
      element("span.muted", "Findings that belong to no known compile site"),
    ),
    tallyMarks(tally(matching(findings))),
  ];
}

function elsewhereBody({ steps, findings }) {
  const files = [...Map.groupBy(matching(findings), (id) => plan.findings[id].path)];
  const isFew = matching(findings).length <= ITEMS_AT_FIRST;
  const draw = ([path, ids]) => {
    const label = [element("span.function", path), tallyMarks(tally(ids))];
    return element("li.call.faulty", disclosure("branch", label, () => findingList(ids, steps), isFew));
  };
  return element(
    "div.body",
    stepsPart(steps),
    files.length && heading("Findings", `in ${counted(files.length, "file")}`),
    element("div.tree", extend(element("ul"), files, draw, ITEMS_AT_FIRST, (n) => counted(n, "more file"))),
  );
}

/** Whether each card is open, once the reader has chosen. */
const chosen = new Map();

/** Draws the cards that the filter leaves, and returns the number of sites among them. */
function drawCards() {
  const { elsewhere } = plan;
  const hasOther = elsewhere.findings.length || elsewhere.steps.length;
  const parts = [...plan.sites, ...(hasOther ? [elsewhere] : [])].filter(
    (part) => !isFiltered || matching(part.findings).length,
  );
  const cards = parts.map((part, i) => {
    const [summary, body] = part === elsewhere ? [elsewhereSummary, elsewhereBody] : [siteSummary, siteBody];
    const isWanted = i === 0 || (parts.length <= SITES_OPEN && part.verdict !== "whole");
    const card = disclosure("card", summary(part), () => body(part), chosen.get(part) ?? isWanted);
    card.firstElementChild.addEventListener("click", () => chosen.set(part, !card.open));
    return card;
  });
  byId("sites").replaceChildren(...cards);
  return parts.filter((part) => part !== elsewhere).length;
}

// The parts that no filter changes

function drawOverview() {
  const verdicts = (key) =>
    [...Map.groupBy(plan.sites, (site) => site[key])]
      .sort(([a], [b]) => Object.keys(VERDICTS).indexOf(a) - Object.keys(VERDICTS).indexOf(b))
      .map(([name, sites]) => element("span.share", element("b", number(sites.length)), verdict(name)));
  const steps = [...plan.sites, plan.elsewhere].flatMap((part) => part.steps);
  const link = element("a", `${counted(plan.unchecked.length, "part")} of the compiled code`);
  link.href = "#limits";
  const rows = [
    ["Now", plan.sites.length ? verdicts("verdict") : "No compile site was found."],
    ["After --apply", steps.some((step) => step.isAutomatic) && plan.sites.length && verdicts("verdictAfter")],
    ["Not checked", plan.unchecked.length && link],
  ].filter(([, value]) => value);
  const failure = element(
    "div.failure",
    mark("error", "This plan is incomplete, as dynamolint itself failed:"),
    element("ul", plan.failures.map((text) => element("li", text))),
  );
  byId("overview").append(
    ...(plan.failures.length ? [failure] : []),
    element("dl", rows.map(([name, value]) => [element("dt", name), element("dd", value)])),
  );
}

function drawLimits() {
  const isEmpty = !plan.sites.length && !plan.findings.length;
  const remarks = [
    isEmpty && "No compile site reaches these files. `--scope modules` checks their modules all the same.",
    ...plan.notices,
    plan.hidden && `Findings that this page leaves out: ${plan.hidden}.`,
    "The verdicts are predicted from the source, and no code was run. " +
      "`dynamolint confirm -- COMMAND` checks them against a real run.",
  ].filter(Boolean);
  byId("limits").append(
    element("h2", "What was not checked"),
    uncheckedList(plan.unchecked),
    element("ul.remarks", remarks.map((text) => element("li", prose(text)))),
  );
}

// The filter

const searchable = plan.findings.map((finding) =>
  [finding.code, finding.where, finding.message, ...finding.trace.slice(1).flat()].join("\n").toLowerCase(),
);

function applyFilter() {
  const unticked = [...byId("severities").elements].filter((box) => !box.checked).map((box) => box.value);
  const [rule, text] = [byId("rule").value, byId("text").value.trim().toLowerCase()];
  isFiltered = Boolean(unticked.length || rule || text);
  matches = plan.findings.map(
    ({ severity, code }, id) =>
      !unticked.includes(severity) && (!rule || code === rule) && searchable[id].includes(text),
  );
  const sites = drawCards();
  const [shown, all] = [number(matches.filter(Boolean).length), counted(plan.findings.length, "finding")];
  const atSites = plan.sites.length ? `, ${number(sites)} of ${counted(plan.sites.length, "site")}` : "";
  byId("status").textContent = isFiltered ? `${shown} of ${all}${atSites}` : all;
  byId("clear").hidden = !isFiltered;
}

function drawFilter() {
  tally([...plan.findings.keys()]).forEach((count, i) => {
    const box = Object.assign(element("input"), { type: "checkbox", value: SEVERITIES[i], checked: true });
    if (count) byId("severities").append(element("label", box, mark(box.value, counted(count, box.value))));
  });
  const byRule = Map.groupBy(plan.findings, (finding) => finding.code);
  for (const [code, { name }] of Object.entries(plan.rules)) {
    byId("rule").append(new Option(`${code} ${name} (${number(byRule.get(code).length)})`, code));
  }
  byId("filters").hidden = !plan.findings.length;
  byId("filters").addEventListener("input", applyFilter);
  byId("clear").addEventListener("click", () => {
    for (const box of byId("severities").elements) box.checked = true;
    byId("rule").value = byId("text").value = "";
    byId("text").focus();
    applyFilter();
  });
}

document.title = `torch.compile plan: ${plan.project}`;
byId("project").textContent = plan.project;
byId("facts").textContent = plan.facts.join(" \u00b7 ");
drawOverview();
drawLimits();
drawFilter();
applyFilter();
document.querySelector("main").hidden = false;
