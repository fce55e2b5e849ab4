// The samples over time, in which a range of slices can be selected.

class Strip {
  constructor(profile, onSelect) {
    this.profile = profile;
    this.onSelect = onSelect;
    this.canvas = byId("strip");
    this.slices = profile.data.slices;
    this.first = 0;
    this.last = this.slices - 1;
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.anchor = this.sliceAt(event);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!this.canvas.hasPointerCapture(event.pointerId)) return;
      this.setRange(this.anchor, this.sliceAt(event));
      this.draw();
    });
    this.canvas.addEventListener("pointerup", (event) => {
      if (this.anchor === this.sliceAt(event)) this.setRange();
      this.tell();
    });
    this.canvas.addEventListener("keydown", (event) => this.takeKey(event));
  }

  get isWhole() {
    return this.last - this.first + 1 === this.slices;
  }

  sliceAt(event) {
    return Math.floor(
      ((event.offsetX - MARGIN) / (this.canvas.clientWidth - 2 * MARGIN)) * this.slices,
    );
  }

  setRange(from = 0, to = this.slices) {
    const within = (slice) => Math.max(0, Math.min(this.slices - 1, slice));
    this.first = within(Math.min(from, to));
    this.last = within(Math.max(from, to));
  }

  tell() {
    this.onSelect(this.isWhole ? "" : `${this.first}-${this.last}`);
  }

  // The flag that gives the same range in other commands.
  get flag() {
    const { start, sliceSize } = this.profile.data;
    const timeOf = (slice) => BigInt(start) + BigInt(slice) * BigInt(sliceSize);
    const seconds = (time) => `${time}`.padStart(10, "0").replace(/\d{9}$/, ".$&");
    return `--time ${seconds(timeOf(this.first))},${seconds(timeOf(this.last + 1) - 1n)}`;
  }

  takeKey(event) {
    const step = { ArrowLeft: -10, ArrowRight: 10 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    if (event.shiftKey) {
      this.setRange(this.first, Math.max(this.first, this.last + step));
    } else if (this.isWhole) {
      this.setRange(0, Math.abs(step) - 1);
    } else {
      const move = Math.max(-this.first, Math.min(this.slices - 1 - this.last, step));
      this.setRange(this.first + move, this.last + move);
    }
    this.tell();
  }

  draw() {
    const { clientWidth, clientHeight } = this.canvas;
    const { bySlice } = this.profile;
    const { slices, duration } = this.profile.data;
    const pen = penFor(this.canvas, clientWidth, clientHeight);
    const step = (clientWidth - 2 * MARGIN) / slices;
    const scale = (clientHeight - 20) / (Math.max(...bySlice) || 1);
    pen.fillStyle = themeColour("accent");
    pen.globalAlpha = this.isWhole ? 0 : 0.12;
    pen.fillRect(MARGIN + this.first * step, 0, (this.last - this.first + 1) * step, clientHeight);
    for (const [slice, weight] of bySlice.entries()) {
      const height = weight && Math.max(1, weight * scale);
      pen.globalAlpha = slice < this.first || slice > this.last ? 0.2 : 0.65;
      pen.fillRect(
        MARGIN + slice * step,
        clientHeight - height,
        step - Math.min(1, step / 4),
        height,
      );
    }
    const timeOf = (slice) => formatTime((slice * duration) / slices);
    byId("range").replaceChildren(
      ...(this.isWhole
        ? [`${formatTime(duration)} · drag to select a range`]
        : [`${timeOf(this.first)} to ${timeOf(this.last + 1)} · `, element("code", {}, this.flag)]),
    );
  }
}
