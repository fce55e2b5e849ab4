// Each function's own and total share, and the callers and callees of the one that is chosen.

const ROWS_AT_FIRST = 300;
const MOST_NEIGHBOURS = 100;

// Names come from recordings, so they only ever go in as text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}

function numberCell(text) {
  return element("td", { className: "number" }, text);
}

class FunctionTable {
  constructor(profile) {
    this.profile = profile;
    this.holder = document.getElementById("rows");
    this.order = { column: "Self", sign: -1 };
    this.limit = ROWS_AT_FIRST;
    this.holder.addEventListener("keydown", (event) => this.takeKey(event));
  }

  // Sums the profile's selection anew.
  show(matches) {
    const { profile } = this;
    const own = profile.ownByFunction();
    const totals = profile.sumBy((node) => profile.frames[node]);
    this.rows = [];
    for (const [frame, { name, binary }] of profile.functions.entries()) {
      const total = profile.weightsAt(totals, frame);
      const self = profile.weightsAt(own, frame);
      if (!(total[0] || total[1]) || (matches && !matches[frame])) continue;
      this.rows.push({
        frame,
        Self: profile.share(self),
        Total: profile.share(total),
        "Δ Self": profile.share(self) - profile.share(self, 1),
        "Δ Total": profile.share(total) - profile.share(total, 1),
        Function: name,
        Binary: binary,
      });
    }
    this.sort();
  }

  sort() {
    const { column, sign } = this.order;
    this.rows.sort(
      (a, b) => sign * ((a[column] > b[column]) - (a[column] < b[column])) || b.Total - a.Total,
    );
    this.choose(
      this.rows.some((row) => row.frame === this.chosen) ? this.chosen : this.rows[0]?.frame,
    );
  }

  title(column) {
    const isText = column === "Function" || column === "Binary";
    const isCurrent = column === this.order.column;
    const onclick = () => {
      this.order = { column, sign: isCurrent ? -this.order.sign : isText ? 1 : -1 };
      this.sort();
      this.holder.querySelector("[aria-sort] button").focus();
    };
    const cell = element(
      "th",
      { className: isText ? column.toLowerCase() : "number" },
      element("button", { onclick }, column),
    );
    if (isCurrent) cell.ariaSort = this.order.sign > 0 ? "ascending" : "descending";
    return cell;
  }

  line(frame, numbers, label) {
    const { name, binary, kind } = this.profile.functions[frame];
    return element(
      "tr",
      { onclick: () => this.choose(frame) },
      ...numbers.map(numberCell),
      element("td", { title: name }, swatch(colourOfKind(kind)), label),
      element("td", { className: "binary" }, binary),
    );
  }

  drawRows() {
    const numbers = this.profile.hasBase
      ? ["Self", "Δ Self", "Total", "Δ Total"]
      : ["Self", "Total"];
    const lines = this.rows.slice(0, this.limit).map((row) => {
      const texts = numbers.map((column) =>
        column[0] === "Δ" ? formatChange(row[column]) : `${row[column].toFixed(2)}%`,
      );
      return Object.assign(this.line(row.frame, texts, row.Function), {
        ariaSelected: row.frame === this.chosen,
      });
    });
    const titles = element(
      "tr",
      {},
      ...[...numbers, "Function", "Binary"].map((column) => this.title(column)),
    );
    const onclick = () => {
      this.limit *= 4;
      this.drawRows();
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
    const frames = [...sums[0].keys()]
      .filter((frame) => sums[0][frame])
      .sort((a, b) => sums[0][b] - sums[0][a]);
    const lines = frames.slice(0, MOST_NEIGHBOURS).map((frame) => {
      const share = `${profile.share(profile.weightsAt(sums, frame)).toFixed(2)}%`;
      return this.line(frame, [share], element("button", {}, profile.functions[frame].name));
    });
    const more =
      frames.length > lines.length ? `, the heaviest ${lines.length} of ${frames.length}` : "";
    return [
      element("h2", {}, lines.length ? heading + more : `${heading}: none`),
      element("table", {}, element("tbody", {}, ...lines)),
    ];
  }

  choose(frame) {
    const { frames, parents, functions } = this.profile;
    const side = document.getElementById("neighbours");
    const index = this.rows.findIndex((row) => row.frame === frame);
    this.chosen = frame;
    if (index < 10 * ROWS_AT_FIRST) this.limit = Math.max(this.limit, index + 1);
    this.drawRows();
    this.holder.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
    side.replaceChildren();
    if (frame === undefined) return;
    side.append(
      ...this.neighbours(`Callers of ${functions[frame].name}`, (node) =>
        frames[node] === frame && parents[node] ? frames[parents[node]] : -1,
      ),
      ...this.neighbours("Callees", (node) =>
        frames[parents[node]] === frame ? frames[node] : -1,
      ),
    );
  }

  takeKey(event) {
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -20, PageDown: 20 }[event.key];
    if (!step || !this.rows.length) return;
    event.preventDefault();
    const index = this.rows.findIndex((row) => row.frame === this.chosen) + step;
    this.holder.focus();
    this.choose(this.rows[Math.max(0, Math.min(this.rows.length - 1, index))].frame);
  }
}
