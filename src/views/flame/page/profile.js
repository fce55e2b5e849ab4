// The data, and the sums over it. Nodes are in depth-first order, so all that lies under node i is
// i + 1 up to ends[i]. Node 0 is the root of all. Sums come in pairs: of the recording, and of its base.

const KINDS = [
  "user",
  "kernel",
  "inlined",
  "JIT",
  "off-CPU",
  "cut",
  "Python",
  "Java",
  "JavaScript",
];
const CUT = KINDS.indexOf("cut");

// In standard deviations, what chance exceeds one time in twenty.
const NOISE_LIMIT = 1.96;

function weightsAt(sums, index) {
  return [sums[0][index] ?? 0, sums[1][index] ?? 0];
}

function withCallees(own, parents) {
  const total = own.slice();
  for (let i = total.length - 1; i > 0; i--) total[parents[i]] += total[i];
  return total;
}

class Profile {
  constructor(data) {
    this.data = data;
    this.functions = data.functions.map(([name, binary, kind]) => ({ name, binary, kind }));
    this.functions.push({ name: "all", binary: "", kind: -1 });
    this.series = data.series.map(([event, comm, process, pid, tid, side, isTime, isOfWall]) => ({
      event,
      comm,
      process,
      pid,
      tid,
      side,
      isTime,
      isOfWall,
    }));
    this.hasBase = this.series.some((series) => series.side);
    this.count = data.nodes.length / 2 + 1;
    this.parents = new Int32Array(this.count).fill(-1, 0, 1);
    this.functionOf = new Int32Array(this.count).fill(this.functions.length - 1, 0, 1);
    this.ends = new Int32Array(this.count);
    for (let i = this.count - 1; i > 0; i--) {
      const parent = i - data.nodes[2 * i - 2];
      this.parents[i] = parent;
      this.functionOf[i] = data.frames[3 * this.frameOf(i)];
      this.ends[i] ||= i + 1;
      this.ends[parent] ||= this.ends[i];
    }
    // A group is a series, a slice, and then a step to a node and a weight's number for each cell.
    this.groupWeights = data.groups.map((group) => {
      let weight = 0;
      for (let at = 3; at < group.length; at += 2) weight += data.weights[2 * group[at] + 1];
      return weight;
    });
    for (const series of this.series) series.weight = 0;
    for (const [index, [series]] of data.groups.entries())
      this.series[series].weight += this.groupWeights[index];
  }

  // A frame is a function and a line of it.
  frameOf(node) {
    return this.data.nodes[2 * node - 1];
  }

  sourceOf(frame) {
    const [, line, file] = this.data.frames.slice(3 * frame, 3 * frame + 3);
    return line ? { path: this.data.files[file], line } : null;
  }

  pair(length) {
    return [new Float64Array(length), new Float64Array(this.hasBase ? length : 0)];
  }

  // Adds up the series that are wanted, over the slices from `first` to `last`.
  select(isWanted, [first, last]) {
    const { groups, weights, slices } = this.data;
    const wanted = this.series.map(isWanted);
    this.unit = this.series.find(isWanted);
    this.own = this.pair(this.count);
    this.samples = [0, 0];
    this.bySlice = new Float64Array(slices);
    for (const [index, group] of groups.entries()) {
      const { side } = this.series[group[0]];
      if (!wanted[group[0]]) continue;
      if (!side) this.bySlice[group[1]] += this.groupWeights[index];
      if (group[1] < first || group[1] > last) continue;
      const own = this.own[side];
      for (let at = 2, node = 1; at < group.length; at += 2) {
        node += group[at];
        this.samples[side] += weights[2 * group[at + 1]];
        own[node] += weights[2 * group[at + 1] + 1];
      }
    }
    this.totals = this.own.map((own) => withCallees(own, this.parents));
    this.wholes = weightsAt(this.totals, 0);
  }

  share(weights, side = 0) {
    return this.wholes[side] ? (100 * weights[side]) / this.wholes[side] : 0;
  }

  formatWeight(weight) {
    if (this.unit?.isTime) return formatTime(weight);
    return `${weight.toLocaleString("en")} ${this.unit?.event.startsWith("heap-") ? "bytes" : "events"}`;
  }

  // Whether chance alone could have made that difference between the two recordings.
  isNoise(weights) {
    const variance = (side) => (weights[side] * this.wholes[side]) / (this.samples[side] || 1);
    return Math.abs(weights[0] - weights[1]) <= NOISE_LIMIT * Math.sqrt(variance(0) + variance(1));
  }

  // Adds each node's total under the key that `keyOf` gives, if any. Recursion counts once.
  sumBy(keyOf, keyCount = this.functions.length) {
    const sums = this.pair(keyCount);
    const countedUntil = new Int32Array(keyCount);
    for (let i = 1; i < this.count; i++) {
      const key = keyOf(i);
      if (key < 0 || countedUntil[key] > i) continue;
      countedUntil[key] = this.ends[i];
      sums[0][key] += this.totals[0][i];
      if (this.hasBase) sums[1][key] += this.totals[1][i];
    }
    return sums;
  }

  // The same without callees.
  sumOwnBy(keyOf, keyCount = this.functions.length) {
    return this.own.map((own) => {
      const sums = new Float64Array(keyCount);
      for (let i = 1; i < own.length; i++) if (own[i] && keyOf(i) >= 0) sums[keyOf(i)] += own[i];
      return sums;
    });
  }
}
