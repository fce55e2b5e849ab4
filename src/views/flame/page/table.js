// Each function's own and total share, and the lines, callers and callees of the one that is chosen.

const ROWS_AT_FIRST = 300;
const MOST_NEIGHBOURS = 100;
const MOST_LINES = 12;
const LETTER_WIDTH = 6.8;

function numberCell(text) {
  return element("td", { className: "number" }, text);
}

function section(heading, count, lines) {
  const more = count > lines.length ? `, the heaviest ${lines.length} of ${count}` : "";
  return [
    element("h2", {}, lines.length ? heading + more : `${heading}: none`),
    element("table", {}, element("tbody", {}, ...lines)),
  ];
}

// The keys that have any weight, heaviest first.
function heaviestKeys(sums) {
  const weightOf = (key) => Math.max(...weightsAt(sums, key));
  return [...sums[0].keys()].filter(weightOf).sort((a, b) => weightOf(b) - weightOf(a));
}

// A column has a title, a value of a row to sort by, and its text.
function numberColumns(profile) {
  const share = (title, part) => [
    title,
    (row) => profile.share(row[part]),
    (row) => formatShare(profile.share(row[part])),
  ];
  const weight = (title, side) => [
    title,
    (row) => row.total[side],
    (row) => profile.formatWeight(row.total[side]),
  ];
  const growth = ([after, before]) => after - before;
  if (!profile.hasBase) return [share("Self", "self"), share("Total", "total")];
  return [
    [
      "Δ Self",
      (row) => growth(row.self),
      (row) => signOf(growth(row.self)) + profile.formatWeight(Math.abs(growth(row.self))),
    ],
    share("Total", "total"),
    weight("Before", 1),
    weight("After", 0),
    ["Change", (row) => growth(row.total), (row) => formatGrowth(row.total)],
  ];
}

class FunctionTable {
  constructor(profile, onChoose) {
    this.profile = profile;
    this.onChoose = onChoose;
    this.holder = byId("rows");
    this.side = byId("neighbours");
    this.numbers = numberColumns(profile);
    this.columns = [
      ...this.numbers,
      ["Function", (row) => profile.functions[row.id].name],
      ["Binary", (row) => profile.functions[row.id].binary],
    ];
    this.order = { column: this.columns[0], sign: -1 };
    this.limit = ROWS_AT_FIRST;
    this.holder.addEventListener("keydown", (event) => this.takeKey(event));
  }

  // The function that is wanted has a row even if it does not match.
  show(matches, wanted) {
    const { profile } = this;
    if (this.summed !== profile.totals) {
      this.summed = profile.totals;
      this.own = profile.sumOwnBy((node) => profile.functionOf[node]);
      this.totals = profile.sumBy((node) => profile.functionOf[node]);
    }
    const [, key] = this.order.column;
    this.rows = heaviestKeys(this.totals)
      .filter((id) => !matches || matches[id] || id === wanted)
      .map((id) => ({ id, self: weightsAt(this.own, id), total: weightsAt(this.totals, id) }))
      .map((row) => Object.assign(row, { key: key(row) }))
      .sort((a, b) => this.order.sign * ((a.key > b.key) - (a.key < b.key)));
    this.matches = matches;
    this.chosen = this.rows.some((row) => row.id === wanted) ? wanted : this.rows[0]?.id;
    this.draw();
  }

  title(column) {
    const isText = !this.numbers.includes(column);
    const isCurrent = column === this.order.column;
    const onclick = () => {
      this.order = { column, sign: isCurrent ? -this.order.sign : isText ? 1 : -1 };
      this.show(this.matches, this.chosen);
      this.holder.querySelector("[aria-sort] button").focus();
    };
    const cell = element(
      "th",
      { className: isText ? column[0].toLowerCase() : "number" },
      element("button", { onclick }, column[0]),
    );
    if (isCurrent) cell.ariaSort = this.order.sign > 0 ? "ascending" : "descending";
    return cell;
  }

  // The style cuts off what is still too long.
  line(pane, id, numbers, tag) {
    const { name, binary, kind } = this.profile.functions[id];
    const room = (pane.nameWidth - 84 * numbers.length - 40) / LETTER_WIDTH;
    const label = element(
      tag,
      { className: "name" },
      shortName(name, Math.max(24, Math.floor(room))),
    );
    return element(
      "tr",
      { onclick: () => this.onChoose(id, true) },
      ...numbers.map(numberCell),
      element("td", { title: name }, swatch(colourOfKind(kind)), label),
      element("td", { className: "binary" }, binary),
    );
  }

  drawRows() {
    const index = this.rows.findIndex((row) => row.id === this.chosen);
    const shown = this.rows.slice(0, this.limit);
    if (index >= this.limit) shown.push(this.rows[index]);
    const lines = shown.map((row) => {
      const line = this.line(
        this.holder,
        row.id,
        this.numbers.map(([, , textOf]) => textOf(row)),
        "span",
      );
      return Object.assign(line, { ariaSelected: row.id === this.chosen });
    });
    const titles = element("tr", {}, ...this.columns.map((column) => this.title(column)));
    const onclick = () => {
      this.limit *= 4;
      this.drawRows();
      this.holder.focus();
    };
    this.holder.replaceChildren(
      element("table", {}, element("thead", {}, titles), element("tbody", {}, ...lines)),
    );
    if (lines.length < this.rows.length)
      this.holder.append(element("button", { onclick }, `Show more of ${this.rows.length}`));
  }

  neighbours(heading, keyOf) {
    const { profile } = this;
    const sums = profile.sumBy(keyOf);
    const ids = heaviestKeys(sums);
    const lines = ids.slice(0, MOST_NEIGHBOURS).map((id) => {
      const weights = weightsAt(sums, id);
      const numbers = profile.hasBase
        ? [
            profile.formatWeight(weights[1]),
            profile.formatWeight(weights[0]),
            formatGrowth(weights),
          ]
        : [formatShare(profile.share(weights))];
      return this.line(this.side, id, numbers, "button");
    });
    return section(heading, ids.length, lines);
  }

  sourceLines() {
    const { profile, chosen } = this;
    const frameCount = profile.data.frames.length / 3;
    const keyOf = (node) => (profile.functionOf[node] === chosen ? profile.frameOf(node) : -1);
    const [own, totals] = [profile.sumOwnBy(keyOf, frameCount), profile.sumBy(keyOf, frameCount)];
    const frames = heaviestKeys(totals).filter((frame) => totals[0][frame]);
    if (!frames.some((frame) => profile.sourceOf(frame))) return [];
    const lines = frames.slice(0, MOST_LINES).map((frame) => {
      const { path = "", line } = profile.sourceOf(frame) ?? {};
      return element(
        "tr",
        { className: "source" },
        ...[own, totals].map((sums) =>
          numberCell(formatShare(profile.share(weightsAt(sums, frame)))),
        ),
        element("td", { title: path }, line ? `${path.split("/").at(-1)}:${line}` : "no line"),
      );
    });
    return section("Lines, with their own and total shares", frames.length, lines);
  }

  draw() {
    const { functionOf, parents, functions } = this.profile;
    const { chosen, side } = this;
    const hadFocus = side.contains(document.activeElement);
    for (const pane of [this.holder, side]) pane.nameWidth = 0.8 * pane.clientWidth;
    if (this.holder.contains(document.activeElement)) this.holder.focus({ preventScroll: true });
    this.drawRows();
    this.holder.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
    side.replaceChildren();
    if (chosen === undefined) return;
    side.append(
      ...this.sourceLines(),
      ...this.neighbours(`Callers of ${shortName(functions[chosen].name, 200)}`, (node) =>
        functionOf[node] === chosen && parents[node] ? functionOf[parents[node]] : -1,
      ),
      ...this.neighbours("Callees", (node) =>
        functionOf[parents[node]] === chosen ? functionOf[node] : -1,
      ),
    );
    if (hadFocus) (side.querySelector("button") ?? this.holder).focus();
  }

  takeKey(event) {
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -20, PageDown: 20 }[event.key];
    if (!step || !this.rows.length) return;
    event.preventDefault();
    const index = this.rows.findIndex((row) => row.id === this.chosen) + step;
    this.onChoose(this.rows[Math.max(0, Math.min(this.rows.length - 1, index))].id, false);
  }
}
