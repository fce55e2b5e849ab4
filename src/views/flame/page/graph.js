// The flame graph. Its canvas is only as tall as the window, however deep the stacks are.

const ROW_HEIGHT = 19;
const NARROWEST = 1;
const MARGIN = 8;

// Gives a canvas its size in CSS pixels, and returns a pen that is sharp on any screen.
function penFor(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

// Stands for those of a box's children that are too narrow to draw.
class Rest {
  constructor(parent) {
    this.parent = parent;
    this.depth = parent.depth + 1;
    this.weights = [0, 0];
    this.count = 0;
    this.children = [];
  }

  add(box) {
    this.count++;
    this.weights = this.weights.map((weight, side) => weight + box.weights[side]);
  }

  get name() {
    return counted(this.count, "small frame");
  }
}

class Graph {
  constructor(profile, onZoom, onPoint) {
    this.profile = profile;
    this.onZoom = onZoom;
    this.onPoint = onPoint;
    this.scroller = byId("scroller");
    this.canvas = byId("graph");
    this.scroller.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("click", (event) => this.choose(this.boxAt(event)));
    this.canvas.addEventListener("pointermove", (event) => onPoint(this.boxAt(event), event));
    this.canvas.addEventListener("pointerleave", () => onPoint(null));
    this.canvas.addEventListener("keydown", (event) => this.takeKey(event));
  }

  // `look` has the side that gives the widths, the search's matches, and what colours a change.
  show(zoomed, look) {
    const hasMoved = zoomed !== this.zoomed;
    this.look = look;
    this.zoomed = zoomed;
    this.layOut();
    if (hasMoved) this.select(zoomed);
  }

  choose(box) {
    if (!box) return;
    this.onZoom(box instanceof Rest ? box.parent : box);
    this.select(this.zoomed);
  }

  isDrawn(box) {
    return this.rows[box.depth]?.includes(box);
  }

  layOutChildren(box, scale, row) {
    const rest = new Rest(box);
    let left = box.left;
    const place = (child) => {
      Object.assign(child, { left, width: child.weights[this.look.side] * scale });
      left += child.width;
      row.push(child);
    };
    for (const child of box.children) {
      const weight = child.weights[this.look.side];
      if (weight * scale >= NARROWEST) place(child);
      else if (weight) rest.add(child);
    }
    if (rest.count) place(rest);
  }

  layOut() {
    if (!this.zoomed || this.scroller.hidden) return;
    const width = this.scroller.clientWidth - 2 * MARGIN;
    const scale = width / (this.zoomed.weights[this.look.side] || 1);
    this.rows = [];
    for (let box = this.zoomed; box; box = box.parent) {
      Object.assign(box, { left: MARGIN, width });
      this.rows[box.depth] = [box];
    }
    for (let row = [this.zoomed]; row.length; ) {
      const next = [];
      for (const box of row) this.layOutChildren(box, scale, next);
      if (next.length) this.rows.push(next);
      row = next;
    }
    if (!this.selected || !this.isDrawn(this.selected)) this.selected = this.zoomed;
    const height = Math.max(this.rows.length * ROW_HEIGHT + 2 * MARGIN, this.scroller.clientHeight);
    byId("extent").style.height = `${height}px`;
    this.draw();
  }

  changeOf({ weights }) {
    const { profile } = this;
    if (this.look.colours === "share")
      return (profile.share(weights, 0) - profile.share(weights, 1)) / 20;
    return profile.isNoise(weights) ? 0 : (weights[0] - weights[1]) / Math.max(...weights);
  }

  colourOf(box) {
    const { name, kind } = this.profile.functions[box.id];
    if (this.look.matches) return colourOfMatch(this.look.matches[box.id]);
    if (this.profile.hasBase) return colourOfChange(this.changeOf(box));
    return colourOfKind(kind, (name.length + name.charCodeAt(name.length >> 1)) % 5 || 0);
  }

  stripes(pen) {
    const tile = element("canvas", { width: 4, height: 4 });
    const tilePen = tile.getContext("2d");
    tilePen.fillStyle = themeColour("panel");
    tilePen.fillRect(0, 0, 4, 4);
    tilePen.fillStyle = themeColour("stripe");
    for (let i = 0; i < 4; i++) tilePen.fillRect(i, 3 - i, 1, 1);
    return pen.createPattern(tile, "repeat");
  }

  drawBox(pen, box, top, { letterWidth, ink, stripes }) {
    const width = box.width > 3 ? box.width - 1 : box.width;
    const repeats = box.repeats ? ` ×${box.repeats}` : "";
    const room = Math.floor((width - 7) / letterWidth) - repeats.length;
    pen.globalAlpha = box.depth < this.zoomed.depth ? 0.5 : 1;
    pen.fillStyle = box instanceof Rest ? stripes : this.colourOf(box);
    pen.fillRect(box.left, top, width, ROW_HEIGHT - 1);
    if (this.profile.functions[box.id]?.kind === CUT) {
      pen.setLineDash([3, 2]);
      pen.strokeRect(box.left + 0.5, top + 0.5, Math.max(0, width - 1), ROW_HEIGHT - 2);
      pen.setLineDash([]);
    }
    if (room < 3) return;
    pen.fillStyle = ink;
    pen.fillText(shortName(box.name, room) + repeats, box.left + 4, top + 13, width - 6);
  }

  draw() {
    const { clientWidth, clientHeight, scrollTop } = this.scroller;
    const pen = penFor(this.canvas, clientWidth, clientHeight);
    const topOf = (depth) => MARGIN + depth * ROW_HEIGHT - scrollTop;
    this.canvas.style.height = `${clientHeight}px`;
    pen.font = "11.5px ui-monospace, Menlo, Consolas, monospace";
    pen.strokeStyle = themeColour("ink");
    const tools = {
      letterWidth: pen.measureText("m").width,
      ink: themeColour("ink"),
      stripes: this.stripes(pen),
    };
    const first = Math.max(0, Math.floor((scrollTop - MARGIN) / ROW_HEIGHT));
    for (let depth = first; depth < this.rows.length && topOf(depth) < clientHeight; depth++) {
      for (const box of this.rows[depth]) this.drawBox(pen, box, topOf(depth), tools);
    }
    if (!this.selected.parent) return;
    pen.globalAlpha = 1;
    pen.lineWidth = 2;
    pen.strokeStyle = themeColour("accent");
    pen.strokeRect(
      this.selected.left,
      topOf(this.selected.depth),
      Math.max(1, this.selected.width - 1),
      ROW_HEIGHT - 1,
    );
  }

  boxAt(event) {
    const row =
      this.rows[Math.floor((event.offsetY + this.scroller.scrollTop - MARGIN) / ROW_HEIGHT)];
    return row?.find((box) => box.left <= event.offsetX && event.offsetX < box.left + box.width);
  }

  neighbour(key) {
    const { selected, rows } = this;
    const row = rows[selected.depth];
    if (key === "ArrowUp") return selected.parent;
    if (key === "ArrowLeft" || key === "ArrowRight")
      return row[row.indexOf(selected) + (key === "ArrowLeft" ? -1 : 1)];
    const below = (rows[selected.depth + 1] ?? []).filter((box) => box.parent === selected);
    return below.reduce((widest, box) => (widest?.width >= box.width ? widest : box), null);
  }

  // Brings it into sight, with some of what is under it.
  select(box) {
    const { scroller } = this;
    const top = box.depth * ROW_HEIGHT;
    const lowest = top + 2 * MARGIN + ROW_HEIGHT - scroller.clientHeight;
    this.selected = box;
    if (top < scroller.scrollTop) scroller.scrollTop = top - ROW_HEIGHT;
    else if (lowest > scroller.scrollTop) scroller.scrollTop = lowest + scroller.clientHeight / 2;
    this.draw();
    this.onPoint(null);
  }

  takeKey(event) {
    if (event.altKey) return;
    if (event.key === "Enter") this.choose(this.selected);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    this.select(this.neighbour(event.key) ?? this.selected);
  }
}
