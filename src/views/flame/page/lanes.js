// The timeline: a lane for each thread, and the critical path through them.

const LANE_HEIGHT = 20;
const PIECE_FIELDS = 4;
const STATES = [
  ["running", "hsl(140 45% 46%)"],
  ["queued for a CPU", "hsl(40 92% 56%)"],
  ["blocked", "hsl(215 22% 72% / 0.55)"],
];
const PATH_COLOUR = "hsl(350 85% 50%)";

// Each process's threads stand together, and processes in the order in which they began.
function orderLanes(lanes) {
  const began = new Map();
  for (const { pid, start } of lanes) began.set(pid, Math.min(began.get(pid) ?? start, start));
  return [...lanes].sort(
    (a, b) =>
      began.get(a.pid) - began.get(b.pid) ||
      a.pid - b.pid ||
      (b.tid === b.pid) - (a.tid === a.pid) ||
      a.start - b.start,
  );
}

class Lanes {
  constructor(timeline, onPoint) {
    this.timeline = timeline;
    this.holder = byId("lanes");
    this.canvas = byId("lanes-canvas");
    this.rows = orderLanes(timeline.lanes);
    this.stints = [];
    for (const [row, lane] of this.rows.entries()) Object.assign(lane, { row, onPath: 0 });
    for (let i = 0; i < timeline.path.length; i += 3) {
      const [lane, from, to] = timeline.path.slice(i, i + 3);
      this.stints.push({ lane: timeline.lanes[lane], from, to });
      timeline.lanes[lane].onPath += to - from;
    }
    [this.from, this.to] = [0, timeline.duration];
    this.canvas.parentElement.style.height = `${(this.rows.length + 1) * LANE_HEIGHT}px`;
    this.holder.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("keydown", (event) => this.takeKey(event));
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.drag = [event.offsetX, event.offsetX];
    });
    this.canvas.addEventListener("pointermove", (event) => {
      onPoint(this.describe(event), event);
      if (!this.drag) return;
      this.drag[1] = event.offsetX;
      this.draw();
    });
    this.canvas.addEventListener("pointerleave", (event) => onPoint([], event));
    this.canvas.addEventListener("pointerup", () => {
      const [left, right] = this.drag?.sort((a, b) => a - b) ?? [0, 0];
      this.drag = null;
      if (right - left > 3) this.zoom(this.timeAt(left), this.timeAt(right));
      else this.draw();
    });
  }

  get isWhole() {
    return this.to - this.from >= this.timeline.duration;
  }

  get left() {
    return Math.min(320, this.holder.clientWidth / 3);
  }

  get scale() {
    return (this.holder.clientWidth - this.left - MARGIN) / (this.to - this.from || 1);
  }

  timeAt(x) {
    return this.from + (x - this.left) / this.scale;
  }

  xOf(time) {
    return this.left + (Math.max(this.from, Math.min(this.to, time)) - this.from) * this.scale;
  }

  yOf(lane) {
    return (lane.row + 1) * LANE_HEIGHT - this.holder.scrollTop;
  }

  zoom(from = 0, to = this.timeline.duration) {
    const length = Math.min(this.timeline.duration, Math.max(1000, to - from));
    this.from = Math.max(0, Math.min(this.timeline.duration - length, from));
    this.to = this.from + length;
    this.draw();
  }

  takeKey(event) {
    const quarter = (this.to - this.from) / 4;
    const [left, right] =
      { ArrowLeft: [-1, -1], ArrowRight: [1, 1], "+": [1, -1], "-": [-2, 2] }[event.key] ?? [];
    if (!left) return;
    event.preventDefault();
    this.zoom(this.from + left * quarter, this.to + right * quarter);
  }

  *piecesOf(lane) {
    for (let i = 0, start = lane.start; i < lane.pieces.length; i += PIECE_FIELDS) {
      const [length, queued, blocked, label] = lane.pieces.slice(i, i + PIECE_FIELDS);
      if (start > this.to) return;
      if (start + length > this.from)
        yield { start, length, times: [length - queued - blocked, queued, blocked], label };
      start += length;
    }
  }

  describe(event) {
    const row = Math.floor((event.offsetY + this.holder.scrollTop) / LANE_HEIGHT) - 1;
    const lane = event.offsetY >= LANE_HEIGHT && this.rows[row];
    if (!lane) return [];
    const lines = [`${lane.comm} (${lane.tid})`];
    const time = this.timeAt(event.offsetX);
    for (const { start, length, label } of event.offsetX < this.left ? [] : this.piecesOf(lane)) {
      if (start <= time && time < start + length)
        lines.push(`${formatTime(length)}: ${this.timeline.labels[label]}`);
    }
    if (lane.onPath) lines.push(`${formatTime(lane.onPath)} on the critical path`);
    return [...lines, lane.command].filter(Boolean);
  }

  // Each column of pixels shows the shares of the three states in its time.
  drawLane(pen, lane) {
    const width = Math.ceil(this.holder.clientWidth);
    const columns = STATES.map(() => new Float32Array(width + 1));
    for (const { start, length, times } of this.piecesOf(lane)) {
      const [left, right] = [this.xOf(start), this.xOf(start + length)];
      for (let x = Math.floor(left); x < right; x++) {
        const part = (Math.min(right, x + 1) - Math.max(left, x)) / length;
        for (const [state, time] of times.entries()) columns[state][x] += part * time;
      }
    }
    for (let x = 0; x < width; x++) {
      const all = columns[0][x] + columns[1][x] + columns[2][x];
      let y = this.yOf(lane) + LANE_HEIGHT - 4;
      for (const [state, [, colour]] of all ? STATES.entries() : []) {
        const height = (columns[state][x] / all) * (LANE_HEIGHT - 8);
        y -= height;
        pen.fillStyle = colour;
        pen.fillRect(x, y, 1, height);
      }
    }
  }

  drawLabel(pen, lane) {
    const indent = lane.tid === lane.pid ? MARGIN : 3 * MARGIN;
    pen.save();
    pen.beginPath();
    pen.rect(0, this.yOf(lane), this.left - MARGIN, LANE_HEIGHT);
    pen.clip();
    pen.fillStyle = themeColour(lane.onPath > this.timeline.duration / 100 ? "ink" : "faint");
    pen.fillText(
      `${lane.tid} ${lane.command.replace(/^\/\S*\//, "") || lane.comm}`,
      indent,
      this.yOf(lane) + LANE_HEIGHT / 2,
    );
    pen.restore();
  }

  drawPath(pen) {
    pen.strokeStyle = PATH_COLOUR;
    pen.lineWidth = 1.5;
    pen.beginPath();
    for (const { lane, from, to } of this.stints) {
      if (to < this.from || from > this.to) continue;
      pen.lineTo(this.xOf(from), this.yOf(lane) + LANE_HEIGHT - 2);
      pen.lineTo(this.xOf(to), this.yOf(lane) + LANE_HEIGHT - 2);
    }
    pen.stroke();
  }

  drawScale(pen) {
    const rough = 110 / this.scale;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const decimals = Math.max(0, Math.ceil(9 - Math.log10(step)));
    pen.fillStyle = themeColour("panel");
    pen.fillRect(0, 0, this.holder.clientWidth, LANE_HEIGHT);
    pen.fillStyle = themeColour("faint");
    pen.fillText(this.isWhole ? "Drag to zoom" : "Escape shows all", MARGIN, LANE_HEIGHT / 2);
    for (let time = Math.ceil(this.from / step) * step; time <= this.to; time += step) {
      pen.fillRect(this.xOf(time), 4, 1, LANE_HEIGHT - 4);
      pen.fillText(`${(time / 1e9).toFixed(decimals)} s`, this.xOf(time) + 4, LANE_HEIGHT / 2);
    }
  }

  draw() {
    if (this.holder.hidden) return;
    const height = Math.min(this.holder.clientHeight, (this.rows.length + 1) * LANE_HEIGHT);
    const first = Math.floor(this.holder.scrollTop / LANE_HEIGHT);
    const pen = penFor(this.canvas, this.holder.clientWidth, height);
    this.canvas.style.height = `${height}px`;
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    for (const lane of this.rows.slice(first, first + height / LANE_HEIGHT + 1)) {
      this.drawLabel(pen, lane);
      this.drawLane(pen, lane);
    }
    this.drawPath(pen);
    this.drawScale(pen);
    if (!this.drag) return;
    pen.globalAlpha = 0.2;
    pen.fillStyle = themeColour("accent");
    pen.fillRect(this.drag[0], 0, this.drag[1] - this.drag[0], height);
  }

  get legend() {
    const { isInferred, summed } = this.timeline;
    return [
      [summed ? "running, or in short waits" : STATES[0][0], STATES[0][1]],
      ...STATES.slice(1),
      [isInferred ? "critical path, inferred from exits" : "critical path", PATH_COLOUR],
    ];
  }
}
