// The controls, and what each changes.

const byId = (id) => document.getElementById(id);
const VIEWS = ["flame", "inverse", "table", "lanes"];

const data = JSON.parse(byId("data").textContent);
const profile = new Profile(data);
const graph = new Graph(profile, point);
const strip = new Strip(profile, select);
const table = new FunctionTable(profile);
const lanes = data.timeline && new Lanes(data.timeline, pointInLanes);
let view = VIEWS[0];

function formatWeight(weight) {
  const { event, isTime } = profile.series.find((series) => series.event === byId("event").value);
  const unit = event.startsWith("heap-") ? "bytes" : "events";
  return isTime ? formatTime(weight) : `${weight.toLocaleString("en")} ${unit}`;
}

function describe(box) {
  const { name, binary, kind } = profile.functions[box.frame];
  const [after, before] = [profile.share(box.weights, 0), profile.share(box.weights, 1)];
  const numbers = [`${after.toFixed(2)}%`, formatWeight(box.weights[0])];
  if (profile.hasBase) numbers.push(`was ${before.toFixed(2)}% (${formatChange(after - before)})`);
  if (!box.parent) numbers.push(`${profile.samples.toLocaleString("en")} samples`);
  return [
    name,
    numbers.join(" · "),
    [binary, kind > 0 ? KINDS[kind] : ""].filter(Boolean).join(" · "),
  ].filter(Boolean);
}

// `box` is the frame under the pointer, if any.
function point(box, event) {
  if (view === "lanes") return;
  byId("detail").textContent = describe(box ?? graph.selected).join(" · ");
  showTip(box ? describe(box) : [], event);
}

function pointInLanes(lines, event) {
  byId("detail").textContent = lines.join(" · ");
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

// Text that is no regular expression, such as "operator(", is looked for as it is.
function matcher(text) {
  const isLiteral = (name) => name.toLowerCase().includes(text.toLowerCase());
  try {
    const pattern = new RegExp(text, "i");
    return profile.functions.some(({ name }) => isLiteral(name))
      ? isLiteral
      : (name) => pattern.test(name);
  } catch {
    return isLiteral;
  }
}

function search() {
  const text = byId("search").value.trim();
  const isMatch = matcher(text);
  graph.matches = text
    ? profile.functions.map(({ name, kind }) => kind >= 0 && isMatch(name))
    : null;
  const weight = text && profile.weightUnder(graph.matches, graph.side);
  byId("matched").textContent =
    text && `${profile.share([weight, weight], graph.side).toFixed(2)}% matched`;
}

function show(wanted) {
  view = wanted;
  for (const name of VIEWS) byId(`show-${name}`).ariaPressed = name === view;
  byId("scroller").hidden = view === "table" || view === "lanes";
  byId("lanes").hidden = view !== "lanes";
  // The timeline has all threads and all the time, so those controls would do nothing.
  for (const id of ["timeline", "event", "thread", "search", "matched"])
    byId(id).hidden = view === "lanes";
  byId("functions").hidden = view !== "table";
  graph.show(view === "inverse" ? CalleeBox.root(profile) : new CallerBox(profile, null, 0));
  if (view === "table") table.show(graph.matches);
  if (view === "lanes") pointInLanes([]);
  lanes?.draw();
  showLegend();
}

function switchTo(wanted) {
  show(wanted);
  byId({ table: "rows", lanes: "lanes-canvas" }[view] ?? "graph").focus({ preventScroll: true });
}

// Two recordings have no thread ids in common, so there threads go by their names.
function threadOf(series) {
  return profile.hasBase ? series.comm : `${series.comm} (${series.tid})`;
}

function select() {
  const event = byId("event").value;
  const thread = byId("thread").selectedIndex ? byId("thread").value : null;
  graph.side = Number(byId("side").value);
  profile.select(
    (series) => series.event === event && (thread === null || threadOf(series) === thread),
    strip.first,
    strip.last,
  );
  strip.draw();
  search();
  show(view);
}

function offerThreads() {
  const weights = new Map();
  let whole = 0;
  for (const [index, group] of profile.groups.entries()) {
    const series = profile.series[group[0]];
    if (series.side || series.event !== byId("event").value) continue;
    weights.set(
      threadOf(series),
      (weights.get(threadOf(series)) ?? 0) + profile.groupWeights[index],
    );
    whole += profile.groupWeights[index];
  }
  byId("thread").replaceChildren(new Option("All threads"));
  for (const [name, weight] of [...weights].sort((a, b) => b[1] - a[1])) {
    byId("thread").add(
      new Option(`${name} · ${((100 * weight) / (whole || 1)).toFixed(1)}%`, name),
    );
  }
}

function legend() {
  if (view === "lanes") return lanes.legend;
  if (!profile.hasBase) return KINDS.map((name, kind) => [name, colourOfKind(kind)]);
  return [
    ["larger share", colourOfChange(10)],
    ["same", colourOfChange(0)],
    ["smaller share", colourOfChange(-10)],
  ];
}

function showLegend() {
  byId("legend").replaceChildren(
    ...legend().map(([name, colour]) => element("span", {}, swatch(colour), name)),
  );
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  select();
}

function stepBack() {
  if (view === "lanes") {
    lanes.zoom();
  } else if (view !== "table" && graph.zoomed.parent) {
    graph.zoomTo(graph.root);
  } else if (byId("search").value) {
    byId("search").value = "";
    select();
  } else {
    strip.clear();
  }
}

function showNeighbours() {
  if (view === "table" || view === "lanes" || !graph.selected.parent) return;
  table.chosen = graph.selected.frame;
  switchTo("table");
}

const SHORTCUTS = {
  1: () => switchTo("flame"),
  2: () => switchTo("inverse"),
  3: () => switchTo("table"),
  4: () => lanes && switchTo("lanes"),
  "/": () => byId("search").select(),
  f: showNeighbours,
  r: () => byId("strip").focus(),
  t: () => setTheme(!isDark()),
  "?": () => byId("keys").showModal(),
  Escape: stepBack,
};

function takeKey(event) {
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    byId("keys").open ||
    event.target.tagName === "SELECT"
  )
    return;
  if (event.target === byId("search")) {
    if (event.key === "Enter" || event.key === "Escape") switchTo(view);
    if (event.key === "Escape" && byId("search").value) {
      byId("search").value = "";
      select();
    }
  } else if (Object.hasOwn(SHORTCUTS, event.key)) {
    event.preventDefault();
    SHORTCUTS[event.key]();
  }
}

function showFindings() {
  const holder = byId("findings");
  holder.hidden = !profile.findings.length;
  if (holder.hidden) return;
  const others = profile.findings.length - 1;
  holder.firstElementChild.textContent =
    profile.findings[0][0] + (others ? `, and ${others} more` : "");
  for (const [headline, remedy, ...parts] of profile.findings) {
    holder.append(
      element("p", {}, element("b", {}, headline), "\n", [...parts, remedy].join("\n")),
    );
  }
}

function start() {
  const events = new Set(
    profile.series.filter((series) => !series.side).map((series) => series.event),
  );
  document.title = profile.title;
  byId("title").textContent = profile.title;
  byId("show-lanes").hidden = !lanes;
  byId("side").hidden = !profile.hasBase;
  byId("event").replaceChildren(...[...events].map((name) => new Option(name, name)));
  for (const name of VIEWS) byId(`show-${name}`).addEventListener("click", () => switchTo(name));
  byId("event").addEventListener("change", offerThreads);
  for (const id of ["event", "thread", "side"]) byId(id).addEventListener("change", select);
  byId("search").addEventListener("input", () => {
    search();
    if (view === "table") table.show(graph.matches);
    else graph.draw();
  });
  byId("theme").addEventListener("click", SHORTCUTS.t);
  byId("help").addEventListener("click", SHORTCUTS["?"]);
  byId("close-keys").addEventListener("click", () => byId("keys").close());
  addEventListener("keydown", takeKey);
  showFindings();
  offerThreads();
  setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  byId("graph").focus({ preventScroll: true });
  new ResizeObserver(() => {
    strip.draw();
    graph.layOut();
    lanes?.draw();
  }).observe(document.querySelector("main"));
}

start();
