// The flame graph. Its canvas is only as tall as the window, however deep the stacks are.

const ROW_HEIGHT = 19;
const NARROWEST = 0.6;
const MARGIN = 8;
const HUES = [
  [36, 88],
  [6, 74],
  [166, 42],
  [272, 58],
  [212, 72],
  [0, 0],
  [62, 58],
  [112, 44],
  [324, 62],
];

function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// `variety`, from 0 to 4, tells neighbours of one kind apart.
function colourOfKind(kind, variety = 2) {
  const [hue, saturation] = HUES[kind] ?? [220, 6];
  if (isDark())
    return `hsl(${hue + 2 * variety - 4} ${saturation * 0.68}% ${(kind === CUT ? 42 : 28) + 1.5 * variety}%)`;
  return `hsl(${hue + 2 * variety - 4} ${saturation}% ${(kind === CUT ? 62 : 70) + 2 * variety}%)`;
}

function colourOfChange(points) {
  const strength = Math.min(1, Math.sqrt(Math.abs(points) / 10));
  const lightness = isDark() ? 24 + 16 * strength : 91 - 26 * strength;
  return `hsl(${points > 0 ? 4 : 214} ${Math.round(80 * Math.min(1, 3 * strength))}% ${lightness}%)`;
}

// Gives a canvas its size in CSS pixels, and returns a pen that is sharp on any screen.
function penFor(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

class Graph {
  constructor(profile, onPoint) {
    this.profile = profile;
    this.onPoint = onPoint;
    this.scroller = document.getElementById("scroller");
    this.canvas = document.getElementById("graph");
    this.side = 0;
    this.matches = null;
    this.scroller.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("click", (event) => this.zoomTo(this.boxAt(event) ?? this.zoomed));
    this.canvas.addEventListener("pointermove", (event) => onPoint(this.boxAt(event), event));
    this.canvas.addEventListener("pointerleave", () => onPoint(null));
    this.canvas.addEventListener("keydown", (event) => this.takeKey(event));
  }

  // Keeps the zoom, as far as the new tree has the same frames.
  show(root) {
    const path = [];
    for (
      let box = this.zoomed;
      box?.parent && box.constructor === root.constructor;
      box = box.parent
    )
      path.push(box.frame);
    let zoomed = root;
    for (const frame of path.reverse()) {
      const child = zoomed.children.find((box) => box.frame === frame && box.weights[this.side]);
      if (!child) break;
      zoomed = child;
    }
    this.root = root;
    this.zoomTo(zoomed);
  }

  zoomTo(box) {
    this.zoomed = box;
    this.selected = box;
    this.layOut();
    this.onPoint(null);
  }

  layOut() {
    const width = this.scroller.clientWidth - 2 * MARGIN;
    const scale = width / (this.zoomed.weights[this.side] || 1);
    this.rows = [];
    for (let box = this.zoomed; box; box = box.parent) {
      Object.assign(box, { left: MARGIN, width });
      this.rows[box.depth] = [box];
    }
    for (let row = [this.zoomed]; row.length; ) {
      const next = [];
      for (const box of row) {
        let left = box.left;
        for (const child of box.children) {
          child.left = left;
          child.width = child.weights[this.side] * scale;
          left += child.width;
          if (child.width >= NARROWEST) next.push(child);
        }
      }
      if (next.length) this.rows.push(next);
      row = next;
    }
    const height = Math.max(this.rows.length * ROW_HEIGHT + 2 * MARGIN, this.scroller.clientHeight);
    document.getElementById("extent").style.height = `${height}px`;
    this.draw();
  }

  colourOf(box) {
    const { profile } = this;
    const { name, kind } = profile.functions[box.frame];
    if (this.matches)
      return this.matches[box.frame]
        ? isDark()
          ? "#a3358f"
          : "#f58ae0"
        : isDark()
          ? "#2b2f36"
          : "#e9e9e6";
    if (profile.hasBase)
      return colourOfChange(profile.share(box.weights, 0) - profile.share(box.weights, 1));
    return colourOfKind(kind, (name.length + name.charCodeAt(name.length >> 1)) % 5 || 0);
  }

  drawBox(pen, box, top, letterWidth, ink) {
    const { name, kind } = this.profile.functions[box.frame];
    const width = box.width > 3 ? box.width - 1 : box.width;
    const room = Math.floor((width - 7) / letterWidth);
    pen.globalAlpha = box.depth < this.zoomed.depth ? 0.5 : 1;
    pen.fillStyle = this.colourOf(box);
    pen.fillRect(box.left, top, width, ROW_HEIGHT - 1);
    if (kind === CUT) {
      pen.setLineDash([3, 2]);
      pen.strokeRect(box.left + 0.5, top + 0.5, Math.max(0, width - 1), ROW_HEIGHT - 2);
      pen.setLineDash([]);
    }
    if (room < 3) return;
    const letters = name.length > room ? [...name.slice(0, 2 * room)] : [];
    pen.fillStyle = ink;
    pen.fillText(
      letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : name,
      box.left + 4,
      top + 13,
      width - 6,
    );
  }

  draw() {
    const { clientWidth, clientHeight, scrollTop } = this.scroller;
    const pen = penFor(this.canvas, clientWidth, clientHeight);
    const ink = themeColour("ink");
    const topOf = (depth) => MARGIN + depth * ROW_HEIGHT - scrollTop;
    this.canvas.style.height = `${clientHeight}px`;
    pen.font = "11.5px ui-monospace, Menlo, Consolas, monospace";
    pen.strokeStyle = ink;
    const letterWidth = pen.measureText("m").width;
    const first = Math.max(0, Math.floor((scrollTop - MARGIN) / ROW_HEIGHT));
    for (let depth = first; depth < this.rows.length && topOf(depth) < clientHeight; depth++) {
      for (const box of this.rows[depth]) this.drawBox(pen, box, topOf(depth), letterWidth, ink);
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

  takeKey(event) {
    if (event.key === "Enter") this.zoomTo(this.selected);
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    this.selected = this.neighbour(event.key) ?? this.selected;
    const top = this.selected.depth * ROW_HEIGHT;
    const lowest = top + 2 * MARGIN + ROW_HEIGHT - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.min(top, Math.max(this.scroller.scrollTop, lowest));
    this.draw();
    this.onPoint(null);
  }
}
