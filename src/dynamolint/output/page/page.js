// Draws the plan that content.py describes. Text only ever enters the page as text nodes, and
// whatever is folded is built when it is first opened, so that a large plan stays quick.

const byId = (id) => document.getElementById(id);
const plan = JSON.parse(byId("content").textContent);

const SEVERITIES = ["error", "warning", "note"];
const VERDICTS = {
  crashes: { tone: "error", words: "Crashes", ofSites: "will crash" },
  "wrong-result": { tone: "error", words: "Wrong result", ofSites: "with a wrong result" },
  "no-effect": { tone: "warning", words: "No effect", ofSites: "with no effect" },
  breaks: { tone: "warning", words: "Graph breaks", ofSites: "with graph breaks" },
  recompiles: { tone: "warning", words: "Recompiles", ofSites: "will recompile" },
  unknown: { tone: "unknown", words: "Unknown", ofSites: "unknown" },
  whole: { tone: "good", words: "One graph", ofSites: "in one graph" },
};

const CERTAINTIES = {
  conditional: "it depends on something that the source does not settle, such as a setting",
  unlikely: "the visible defaults, configs and callers keep compiled code from it",
  assumed: "no compile site is known to reach it",
};

const ITEMS_AT_FIRST = 25; // of a list, before its "more" button
const ITEMS_PER_CLICK = 250;
const SHORT_LIST = 8; // of steps, and of what was not checked
const SITES_OPEN = 3;
const ROWS_UNFOLDED = 60; // of a tree, at first and for each click
const LEVELS_UNFOLDED = 14;
const SMALL_TREE = 16; // it is drawn in full, with the branches that have no finding

// Elements

/** The name is a tag with its classes, as in "span.mark.error". */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

/** Drops what a false condition left in a list of children, and spaces out the rest. */
function present(children) {
  return children.flat(2).filter(Boolean).flatMap((child, i) => (i ? [" ", child] : [child]));
}

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const place = (where) => dotted("span.place", where);
const mark = (tone, words) => element(`span.mark.${tone}`, words);
const verdict = (name, words = VERDICTS[name].words) =>
  element(`span.verdict.mark.${VERDICTS[name].tone}`, words);

/** Leaves out the file of a place if the row above has named it. */
const placeUnder = (where, path) =>
  place(where.startsWith(`${path}:`) ? where.slice(path.length + 1).replace(/^\d+$/, "line $&") : where);

/** Lets a long name or path wrap after a dot or a slash. */
function dotted(name, text) {
  const made = element(name);
  made.append(...text.split(/(?<=\/|\.(?!py))/).flatMap((part) => [part, element("wbr")]));
  return made;
}

/** Sets what a message has in backticks as code. */
function prose(text) {
  const made = element("span.prose");
  made.append(...text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", part) : part)));
  return made;
}

/** `build` makes the content, and is told whether that is shown from the start. */
function disclosure(name, summary, build, isOpen = false) {
  const details = element(`details.${name}`, element("summary", element("div.row", summary)));
  const fill = () => details.children.length > 1 || details.append(build(isOpen));
  details.addEventListener("toggle", fill);
  details.open = isOpen;
  if (isOpen) fill();
  return details;
}

/** Adds the first items to a list, and a button that brings more. */
function extend(list, items, draw, noun, shown = ITEMS_AT_FIRST) {
  list.append(...items.slice(0, shown).map(draw));
  if (shown >= items.length) return list;
  const button = element("button", `Show ${counted(items.length - shown, noun)}`);
  const row = element("li.more", button);
  button.addEventListener("click", () => {
    const more = extend(element("ul"), items.slice(shown), draw, noun, ITEMS_PER_CLICK);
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

const listed = [...plan.sites, plan.elsewhere].flatMap((part) => part.findings);

/** A fault that several sites reach counts once. */
const countOf = (ids) => new Set(ids.map((id) => plan.findings[id].fault)).size;

/** Returns the number of findings of each severity. */
function tally(ids) {
  return SEVERITIES.map((name) => countOf(ids.filter((id) => plan.findings[id].severity === name)));
}

/** Reorders a list that is too long to be shown at once, so that no error is behind its button. */
function worstFirstIfLong(items, countsOf) {
  if (items.length <= ITEMS_AT_FIRST) return items;
  const counts = new Map(items.map((item) => [item, countsOf(item)]));
  return items.toSorted((a, b) => counts.get(b).map((n, i) => n - counts.get(a)[i]).find(Boolean) ?? 0);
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
  const [rule, doubt] = [plan.rules[finding.code], CERTAINTIES[finding.certainty]];
  const route = finding.trace.map(([name, where]) => element("li", name, place(where)));
  const commands = ["explain", finding.effect && "confirm"].filter(Boolean);
  const facts = [
    ["Help", prose(finding.help)],
    ["Fix", finding.fix && prose(finding.fix)],
    ["Effect", finding.effect],
    ["Certainty", doubt && `${finding.certainty}: ${doubt}`],
    ["Reported", finding.reported && `not measured: ${finding.reported}`],
    ...finding.notes.map((note) => ["Note", prose(note)]),
    ["Route", route.length && element("ol.route", route)],
    ["Rule", [`${rule.name}:`, prose(rule.summary)]],
    ["More", commands.map((name) => element("code.command", `dynamolint ${name} ${finding.code}`))],
  ].filter(([, value]) => value);
  return element(
    "div.body",
    excerpt(finding.where, finding.source),
    finding.causes.map((cause) => excerpt(`Its cause, in ${cause.where}`, cause.source)),
    element("dl", facts.map(([name, value]) => [element("dt", name), element("dd", value)])),
  );
}

function findingItem(id, steps = [], pathAbove = null) {
  const finding = plan.findings[id];
  const isSame = (other) => plan.findings[other].fault === finding.fault;
  const step = steps.findIndex((one) => one.findings.some(isSame)) + 1;
  const summary = [
    mark(finding.severity, `${finding.severity} ${finding.code}`),
    element(
      "span.grow",
      prose(finding.message),
      finding.certainty !== "certain" && element("span.tag", finding.certainty),
    ),
    step && element("span.tag", `step ${step}`),
    placeUnder(finding.where, pathAbove),
  ];
  return element("li", disclosure(`finding.${finding.severity}`, summary, () => findingBody(finding)));
}

function findingList(ids, steps, pathAbove) {
  const draw = (id) => findingItem(id, steps, pathAbove);
  const ordered = worstFirstIfLong(ids, (id) => tally([id]));
  return extend(element("ul.findings"), ordered, draw, "more finding");
}

// Steps

/** Says what a step is about, since its title may only say "it". */
function subject(ids) {
  const { message, where } = plan.findings[ids[0]];
  const more = ids.length > 1 ? ` and ${number(ids.length - 1)} more` : "";
  return element("span.detail", prose(message), place(`(${where}${more})`));
}

function stepItem([step, position]) {
  const found = matching(step.findings);
  const summary = [
    element("span.position", String(position)),
    element("span.kind", step.kind),
    element(
      "span.grow",
      prose(step.title),
      step.isAutomatic && element("span.tag.good", "--apply writes it"),
      step.kind !== "option" && found.length && subject(found),
      step.detail && element("span.detail", step.kind === "option" && "Cost:", prose(step.detail)),
    ),
    step.findings.length && element("span.cures", `cures ${counted(step.findings.length, "finding")}`),
  ];
  return element("li", disclosure("step", summary, () => findingList(found)));
}

function stepsPart(steps) {
  const numbered = steps.map((step, i) => [step, i + 1]);
  const shown = numbered.filter(([step]) => !isFiltered || matching(step.findings).length);
  const hidden = steps.length - shown.length;
  return steps.length && [
    heading("Steps", hidden ? `the filter hides ${number(hidden)}` : "cheapest first"),
    extend(element("ol.steps"), shown, stepItem, "more step", SHORT_LIST),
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
    dotted("span.function", node.name),
    node.isInLibrary && element("span.tag", "library"),
    node.isRepeat && element("span.tag", "also shown elsewhere"),
    tallyMarks(node.counts),
    place(node.where),
  ];
  const name = isFaulty(node) ? "li.call.faulty" : "li.call";
  if (!node.callees.length && !node.found.length) return element(name, element("div.row", label));

  const build = (isWithCaller) => {
    const [rows, below] = isWithCaller ? [budget, level + 1] : [{ left: ROWS_UNFOLDED }, 0];
    const drawCallee = (callee) => functionItem(callee, site, rows, below);
    const faulty = worstFirstIfLong(node.callees.filter(isFaulty), (callee) => callee.counts);
    const others = node.callees.filter((callee) => !isFaulty(callee));
    const list = findingList(node.found, site.steps, node.path);
    rows.left -= Math.min(node.found.length, ITEMS_AT_FIRST) + Math.min(faulty.length, ITEMS_AT_FIRST) + 1;
    if (isSmall || !isFaulty(node)) return extend(list, node.callees, drawCallee, "more call");
    extend(list, faulty, drawCallee, "more faulty call");
    return extend(list, others, drawCallee, "other call", 0);
  };
  const isWanted = isSmall || isFaulty(node) || node.parent === null;
  const isOpen = isWanted && budget.left > 0 && level < LEVELS_UNFOLDED;
  return element(name, disclosure("branch", label, build, isOpen));
}

function treePart(site) {
  const budget = { left: ROWS_UNFOLDED };
  const functions = new Set(site.nodes.map((node) => `${node.name} ${node.where}`)).size;
  const roots = worstFirstIfLong(linked(site), (node) => node.counts);
  const draw = (node) => functionItem(node, site, budget, 0);
  return functions && [
    heading("Call tree", `${counted(functions, "function")} traced`),
    element("div.tree", extend(element("ul"), roots, draw, "more call")),
  ];
}

// Sites

const heading = (title, remark) => element("h3", title, remark && element("span.muted", remark));

function uncheckedList(items) {
  const draw = ({ where, reason, help }) =>
    element(
      "li.row",
      mark("unknown", "not checked"),
      element("span.grow", prose(reason), help && element("span.detail", "To check it:", prose(help))),
      place(where),
    );
  return extend(element("ul.unchecked"), items, draw, "more part", SHORT_LIST);
}

function siteBody(site) {
  const outside = matching(site.outside);
  const declined = site.declined.map(({ title, reason }) => element("li", prose(`${title}, as ${reason}`)));
  const hidden = `Left out: ${counted(site.hidden, "finding")}, suppressed or not asked about.`;
  return element(
    "div.body",
    site.otherTargets.length && element("p", "It may also compile", site.otherTargets.join(", ")),
    stepsPart(site.steps),
    site.declined.length && [heading("Not offered"), element("ul.declined", declined)],
    treePart(site),
    outside.length && [heading("Outside the traced code"), findingList(outside, site.steps)],
    site.unchecked.length && [heading("Not checked"), uncheckedList(site.unchecked)],
    site.hidden && element("p.muted", hidden),
    !site.nodes.length && !site.unchecked.length && element("p.muted", "No source is traced here."),
  );
}

function siteSummary(site) {
  const isChanged = site.verdictAfter !== site.verdict;
  return [
    verdict(site.verdict),
    element(
      "div.grow",
      site.target ? dotted("h2.function", site.target) : element("h2", "Target not resolved"),
      site.otherTargets.length && element("span.muted", `and ${number(site.otherTargets.length)} more,`),
      place(`compiled at ${site.where}${site.fullgraph ? " with fullgraph=True" : ""}`),
    ),
    element(
      "div.outlook",
      element(
        "span.tally",
        tallyMarks(tally(matching(site.findings))),
        site.hidden && mark("unknown", `${number(site.hidden)} left out`),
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
  const byFile = Map.groupBy(matching(findings), (id) => plan.findings[id].path);
  const files = worstFirstIfLong([...byFile], ([, ids]) => tally(ids));
  const isFew = matching(findings).length <= ITEMS_AT_FIRST;
  const draw = ([path, ids]) => {
    const label = [dotted("span.function", path), tallyMarks(tally(ids))];
    return element("li.call.faulty", disclosure("branch", label, () => findingList(ids, steps, path), isFew));
  };
  return element(
    "div.body",
    stepsPart(steps),
    files.length && heading("Findings", `in ${counted(files.length, "file")}`),
    element("div.tree", extend(element("ul"), files, draw, "more file")),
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
  const draw = (part) => {
    const [summary, body] = part === elsewhere ? [elsewhereSummary, elsewhereBody] : [siteSummary, siteBody];
    const isWanted = part === parts[0] || (parts.length <= SITES_OPEN && part.verdict !== "whole");
    const card = disclosure("card", summary(part), () => body(part), chosen.get(part) ?? isWanted);
    card.firstElementChild.addEventListener("click", () => chosen.set(part, !card.open));
    return element("li", card);
  };
  const sites = parts.filter((part) => part !== elsewhere);
  const list = extend(element("ul"), sites, draw, "more site");
  list.append(...parts.slice(sites.length).map(draw));
  byId("sites").replaceChildren(list);
  return sites.length;
}

// The parts that no filter changes

function drawOverview() {
  const verdicts = (key) =>
    [...Map.groupBy(plan.sites, (site) => site[key])]
      .sort(([a], [b]) => Object.keys(VERDICTS).indexOf(a) - Object.keys(VERDICTS).indexOf(b))
      .map(([name, sites]) => verdict(name, `${counted(sites.length, "site")} ${VERDICTS[name].ofSites}`));
  const steps = [...plan.sites, plan.elsewhere].flatMap((part) => part.steps);
  const automatic = steps.filter((step) => step.isAutomatic);
  const cured = countOf(automatic.flatMap((step) => step.findings));
  const gain = `it cures ${number(cured)} of ${counted(countOf(listed), "finding")}`;
  const link = element("a", `${counted(plan.unchecked.length, "part")} of the code`);
  link.href = "#limits";
  const rows = [
    ["Now", plan.sites.length ? verdicts("verdict") : "No compile site was found."],
    ["After --apply", automatic.length && [verdicts("verdictAfter"), element("span.muted", gain)]],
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
  const isEmpty = !plan.sites.length && plan.scope === "compiled";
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
  const [shown, all] = [number(countOf(matching(listed))), counted(countOf(listed), "finding")];
  const atSites = plan.sites.length ? `, ${number(sites)} of ${counted(plan.sites.length, "site")}` : "";
  byId("status").textContent = isFiltered ? `${shown} of ${all}${atSites}` : all;
  byId("clear").hidden = !isFiltered;
}

function drawFilter() {
  tally(listed).forEach((count, i) => {
    const box = Object.assign(element("input"), { type: "checkbox", value: SEVERITIES[i], checked: true });
    if (count) byId("severities").append(element("label", box, mark(box.value, counted(count, box.value))));
  });
  const byRule = Map.groupBy(listed, (id) => plan.findings[id].code);
  for (const code of [...byRule.keys()].sort()) {
    const count = number(countOf(byRule.get(code)));
    byId("rule").append(new Option(`${code} ${plan.rules[code].name} (${count})`, code));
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
drawOverview();
drawLimits();
drawFilter();
applyFilter();
byId("facts").textContent = plan.facts.join(" \u00b7 ");
document.querySelector("main").hidden = false;
