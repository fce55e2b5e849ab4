// The controls. Each only changes the state, and the page is drawn from that.

const VIEWS = ["flame", "inverse", "table", "lanes"];
const MENUS = ["event", "thread", "widths", "colours"];

const data = JSON.parse(byId("data").textContent);
const profile = new Profile(data);
const events = eventChoices(profile);
const graph = new Graph(profile, (box) => change({ [state.view]: box.path.join(".") }), point);
const strip = new Strip(profile, (range) => change({ range }));
const table = new FunctionTable(profile, (id, isNewStep) =>
  change({ function: `${id}` }, isNewStep),
);
const lanes = data.timeline && new Lanes(data.timeline, pointInLanes);
const made = new Map();
let state;
let search;

// Makes a thing anew only when what it is made from has changed.
function madeFrom(name, sources, make) {
  if (!made.get(name)?.sources.every((source, i) => source === sources[i]))
    made.set(name, { sources, thing: make() });
  return made.get(name).thing;
}

function isGraph() {
  return state.view === "flame" || state.view === "inverse";
}

function sideShown() {
  return Number(profile.hasBase && state.widths === "before");
}

function compare(weights) {
  const [after, before] = weights.map((weight) => profile.formatWeight(weight));
  return `${before} → ${after} (${formatGrowth(weights)}${profile.isNoise(weights) ? ", within noise" : ""})`;
}

// Its name, its figures, and where it is from.
function describe({ id, name, weights, repeats, parent }) {
  const { binary, kind } = profile.functions[id] ?? {};
  const figures = [formatShare(profile.share(weights))];
  if (profile.hasBase)
    figures.push(`was ${formatShare(profile.share(weights, 1))}`, compare(weights));
  else figures.push(profile.formatWeight(weights[0]));
  if (!parent) figures.push(counted(profile.samples[0], "sample"));
  if (repeats) figures.push(`recursion ×${repeats} at most`);
  return [
    name,
    figures.join(" · "),
    [binary, kind > 0 ? KINDS[kind] : ""].filter(Boolean).join(" · "),
  ].filter(Boolean);
}

function showDetail([name = "", ...others]) {
  byId("detail").replaceChildren(
    element("span", { className: "name", title: name }, name),
    element("b", {}, others.length ? " · " : ""),
    element("span", { className: "figures" }, others.join(" · ")),
  );
}

// `box` is the frame under the pointer, if any.
function point(box, event) {
  if (!isGraph()) return;
  showDetail(describe(box ?? graph.selected));
  showTip(box ? describe(box) : [], event);
}

function pointInLanes(lines, event) {
  showDetail(lines);
  showTip(lines, event);
}

function showTip(lines, event) {
  const tip = byId("tip");
  tip.hidden = !lines.length;
  if (tip.hidden) return;
  tip.textContent = lines.join("\n");
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 12))}px`;
  tip.style.top = `${event.clientY + (event.clientY + tip.offsetHeight + 40 > innerHeight ? -tip.offsetHeight - 8 : 16)}px`;
}

function legend() {
  if (state.view === "lanes") return lanes.legend;
  if (!profile.hasBase) {
    const kinds = new Set(profile.functions.map(({ kind }) => kind));
    return KINDS.flatMap((name, kind) => (kinds.has(kind) ? [[name, colourOfKind(kind)]] : []));
  }
  const byWeight = profile.unit?.isTime ? ["slower", "faster"] : ["more", "less"];
  const [more, less] = state.colours === "share" ? ["larger share", "smaller share"] : byWeight;
  return [
    [more, colourOfChange(1)],
    ["same", colourOfChange(0)],
    [less, colourOfChange(-1)],
  ];
}

function notes() {
  return [
    profile.hasBase && `From ${data.base} to ${data.name}: ${compare(profile.wholes)}`,
    data.filters && `Filtered by ${data.filters}. Shares are of what passes.`,
    !data.hasStacks && "This recording has no stacks, so callers are unknown. Record with -g.",
  ].filter(Boolean);
}

function selectSamples() {
  const event = offer(byId("event"), events, state.event);
  const threads = madeFrom("threads", [event], () => threadChoices(profile, event));
  const thread = offer(byId("thread"), threads, state.thread);
  strip.setRange(...numbersIn(state.range));
  madeFrom("selection", [thread, state.range], () =>
    profile.select(
      (series) => event.takes(series) && thread.takes(series),
      [strip.first, strip.last],
    ),
  );
  const text = state.search.trim();
  search = madeFrom("search", [text, profile.totals, state.widths, state.recursion], () =>
    text ? new Search(profile, text, sideShown()) : null,
  );
}

function rootBox() {
  const tree = madeFrom(
    "tree",
    [state.recursion],
    () => new FunctionTree(profile, state.recursion === "folded"),
  );
  madeFrom("weights", [tree, profile.totals], () => tree.weigh());
  return madeFrom(state.view, [tree.totals], () =>
    state.view === "flame" ? new CallerBox(tree) : CalleeBox.root(tree),
  );
}

function showControls() {
  const { view } = state;
  for (const name of VIEWS) byId(`show-${name}`).ariaPressed = name === view;
  byId("scroller").hidden = !isGraph();
  byId("functions").hidden = view !== "table";
  byId("lanes").hidden = view !== "lanes";
  // The timeline has all threads and all the time, so those controls would do nothing.
  for (const id of ["timeline", "event", "thread", "search"]) byId(id).hidden = view === "lanes";
  for (const id of ["widths", "colours"]) {
    byId(id).hidden = !profile.hasBase || !isGraph();
    byId(id).value = state[id];
  }
  byId("fold").hidden = !isGraph();
  byId("fold").ariaPressed = state.recursion === "folded";
  if (byId("search").value !== state.search) byId("search").value = state.search;
  byId("matched").textContent = search?.summary ?? "";
  byId("notes").replaceChildren(...notes().map((text) => element("div", {}, text)));
  byId("legend").replaceChildren(
    ...legend().map(([name, colour]) => element("span", {}, swatch(colour), name)),
  );
}

function showTable() {
  table.show(search?.matches, numbersIn(state.function)[0]);
  const row = table.rows.find(({ id }) => id === table.chosen);
  showDetail(
    row
      ? describe({ ...profile.functions[row.id], id: row.id, weights: row.total, parent: true })
      : [],
  );
}

function render() {
  if (!VIEWS.includes(state.view) || (state.view === "lanes" && !lanes)) state.view = VIEWS[0];
  selectSamples();
  showControls();
  showTip([]);
  strip.draw();
  if (isGraph()) {
    const look = { side: sideShown(), matches: search?.matches, colours: state.colours };
    graph.show(rootBox().descend(numbersIn(state[state.view]), look.side), look);
    point(null);
  } else if (state.view === "table") {
    showTable();
  } else {
    showDetail([]);
    lanes.draw();
  }
}

function change(choices, isNewStep = true) {
  state = { ...state, ...choices };
  writeAddress(state, isNewStep);
  render();
}

function focusView() {
  byId({ table: "rows", lanes: "lanes-canvas" }[state.view] ?? "graph").focus({
    preventScroll: true,
  });
}

function followAddress() {
  const { view } = state ?? {};
  state = readAddress();
  render();
  if (state.view !== view) focusView();
}

function switchTo(view, choices = {}) {
  change({ ...choices, view });
  focusView();
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

function goToMatch(step) {
  if (!search?.count || !isGraph()) return;
  const root = rootBox();
  const box = root.descend(root.pathTo(search.step(root.tree, step), sideShown()), sideShown());
  // As little zoom as lets it be seen.
  for (const around of [root, box.parent, box]) if (!graph.isDrawn(box)) graph.choose(around);
  graph.select(box);
  showControls();
}

function stepOut() {
  if (state.view === "lanes") lanes.zoom();
  else if (isGraph() && graph.zoomed.parent) graph.choose(graph.zoomed.parent);
  else change(state.search ? { search: "" } : { range: "" });
}

const SHORTCUTS = {
  1: () => switchTo("flame"),
  2: () => switchTo("inverse"),
  3: () => switchTo("table"),
  4: () => lanes && switchTo("lanes"),
  0: () => isGraph() && graph.choose(rootBox()),
  "/": () => {
    byId("search").focus();
    byId("search").select();
  },
  n: () => goToMatch(1),
  N: () => goToMatch(-1),
  f: () =>
    isGraph() &&
    graph.selected.path?.length &&
    switchTo("table", { function: `${graph.selected.id}` }),
  r: () => byId("strip").focus(),
  u: () => change({ recursion: state.recursion === "folded" ? "unfolded" : "folded" }),
  t: () => {
    setTheme(!isDark());
    render();
  },
  "?": () => byId("keys").showModal(),
  Escape: stepOut,
};

function takeKey(event) {
  const { key, target } = event;
  const isTyping = target === byId("search");
  const isInMenu = target.tagName === "SELECT";
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if ((isTyping || isInMenu) && (key === "Enter" || key === "Escape")) {
    event.preventDefault();
    focusView();
    if (isTyping && key === "Enter") goToMatch(event.shiftKey ? -1 : 1);
    if (isTyping && key === "Escape") change({ search: "" });
  } else if (!isTyping && Object.hasOwn(SHORTCUTS, key)) {
    event.preventDefault();
    if (isInMenu) focusView();
    SHORTCUTS[key]();
  }
}

// The arrows go through a menu one change at a time, so with those it keeps the focus.
function listenToMenu(id) {
  let isByArrow = false;
  byId(id).addEventListener("keydown", ({ key }) => {
    isByArrow = key.startsWith("Arrow");
  });
  byId(id).addEventListener("change", () => {
    change({ [id]: byId(id).value });
    if (!isByArrow) focusView();
    isByArrow = false;
  });
}

function showFindings() {
  const holder = byId("findings");
  holder.hidden = !data.findings.length;
  if (holder.hidden) return;
  const others = data.findings.length - 1;
  holder.firstElementChild.textContent =
    data.findings[0][0] + (others ? `, and ${others} more` : "");
  for (const [headline, remedy, ...parts] of data.findings) {
    holder.append(
      element("p", {}, element("b", {}, headline), "\n", [...parts, remedy].join("\n")),
    );
  }
}

function start() {
  document.title = data.title;
  Object.assign(byId("title"), { textContent: data.title, title: data.title });
  byId("show-lanes").hidden = !lanes;
  for (const name of VIEWS) byId(`show-${name}`).addEventListener("click", () => switchTo(name));
  for (const id of MENUS) listenToMenu(id);
  // All the letters of one search are one step.
  byId("search").addEventListener("input", ({ target }) => {
    change({ search: target.value, function: "" }, !target.isUnderWay);
    target.isUnderWay = true;
  });
  byId("search").addEventListener("blur", ({ target }) => {
    target.isUnderWay = false;
  });
  for (const [id, key] of Object.entries({ fold: "u", theme: "t", help: "?" }))
    byId(id).addEventListener("click", SHORTCUTS[key]);
  byId("close-keys").addEventListener("click", () => byId("keys").close());
  addEventListener("keydown", takeKey);
  addEventListener("popstate", followAddress);
  nameThreads(profile);
  showFindings();
  setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  followAddress();
  new ResizeObserver(() => {
    strip.draw();
    graph.layOut();
    lanes?.draw();
  }).observe(document.querySelector("main"));
}

start();
