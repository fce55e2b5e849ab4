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

class Profile {
  constructor(data) {
    Object.assign(this, data);
    this.functions = data.functions.map(([name, binary, kind]) => ({ name, binary, kind }));
    this.functions.push({ name: "all", binary: "", kind: -1 });
    this.series = data.series.map(([event, comm, tid, side, isTime]) => ({
      event,
      comm,
      tid,
      side,
      isTime,
    }));
    this.hasBase = this.series.some((series) => series.side);
    this.count = data.nodes.length / 2 + 1;
    this.parents = new Int32Array(this.count).fill(-1, 0, 1);
    this.frames = new Int32Array(this.count).fill(this.functions.length - 1, 0, 1);
    this.ends = new Int32Array(this.count);
    for (let i = this.count - 1; i > 0; i--) {
      const parent = i - data.nodes[2 * i - 2];
      this.parents[i] = parent;
      this.frames[i] = data.nodes[2 * i - 1];
      this.ends[i] ||= i + 1;
      this.ends[parent] ||= this.ends[i];
    }
    // A group is a series, a slice, and then a step to a node and a weight's number for each cell.
    this.groupWeights = data.groups.map((group) => {
      let weight = 0;
      for (let at = 3; at < group.length; at += 2) weight += data.weights[2 * group[at] + 1];
      return weight;
    });
  }

  pair(length) {
    return [new Float64Array(length), new Float64Array(this.hasBase ? length : 0)];
  }

  // Adds up the series that are wanted, over the slices from `first` to `last`.
  select(isWanted, first, last) {
    const { parents, weights } = this;
    this.own = this.pair(this.count);
    this.samples = 0;
    this.bySlice = new Float64Array(this.slices);
    for (const [index, group] of this.groups.entries()) {
      const series = this.series[group[0]];
      if (!isWanted(series)) continue;
      if (!series.side) this.bySlice[group[1]] += this.groupWeights[index];
      if (group[1] < first || group[1] > last) continue;
      const own = this.own[series.side];
      let samples = 0;
      for (let at = 2, node = 1; at < group.length; at += 2) {
        node += group[at];
        samples += weights[2 * group[at + 1]];
        own[node] += weights[2 * group[at + 1] + 1];
      }
      if (!series.side) this.samples += samples;
    }
    this.totals = this.own.map((own) => {
      const total = own.slice();
      for (let i = total.length - 1; i > 0; i--) total[parents[i]] += total[i];
      return total;
    });
    this.wholes = this.weightsAt(this.totals, 0);
  }

  weightsAt(sums, index) {
    return [sums[0][index] ?? 0, sums[1][index] ?? 0];
  }

  share(weights, side = 0) {
    return this.wholes[side] ? (100 * weights[side]) / this.wholes[side] : 0;
  }

  // The weight of the stacks that have any of those functions.
  weightUnder(isMatch, side) {
    let weight = 0;
    for (let i = 1; i < this.count; i = isMatch[this.frames[i]] ? this.ends[i] : i + 1) {
      if (isMatch[this.frames[i]]) weight += this.totals[side][i];
    }
    return weight;
  }

  // Adds each node's total to the function that `keyOf` gives, if any. Recursion counts once.
  sumBy(keyOf) {
    const sums = this.pair(this.functions.length);
    const countedUntil = new Int32Array(this.functions.length);
    for (let i = 1; i < this.count; i++) {
      const key = keyOf(i);
      if (key < 0 || countedUntil[key] > i) continue;
      countedUntil[key] = this.ends[i];
      sums[0][key] += this.totals[0][i];
      if (this.hasBase) sums[1][key] += this.totals[1][i];
    }
    return sums;
  }

  ownByFunction() {
    return this.own.map((own) => {
      const sums = new Float64Array(this.functions.length);
      for (let i = 1; i < own.length; i++) sums[this.frames[i]] += own[i];
      return sums;
    });
  }
}

// A frame of the graph. Its children are worked out only once it is wide enough to be seen.
class Box {
  constructor(profile, parent, frame, weights) {
    this.profile = profile;
    this.parent = parent;
    this.frame = frame;
    this.weights = weights;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get children() {
    this.known ??= this.findChildren();
    return this.known;
  }
}

class CallerBox extends Box {
  constructor(profile, parent, node) {
    super(profile, parent, profile.frames[node], profile.weightsAt(profile.totals, node));
    this.node = node;
  }

  findChildren() {
    const { profile } = this;
    const children = [];
    for (let i = this.node + 1; i < profile.ends[this.node]; i = profile.ends[i]) {
      if (profile.totals[0][i] || profile.totals[1][i])
        children.push(new CallerBox(profile, this, i));
    }
    return children;
  }
}

// `stacks` has two numbers for each stack: its leaf, and the node that comes next on the way up.
class CalleeBox extends Box {
  static root(profile) {
    const root = new CalleeBox(profile, null, profile.frames[0], profile.wholes);
    root.stacks = [];
    for (let i = 1; i < profile.count; i++) {
      if (profile.own[0][i] || profile.own[1][i]) root.stacks.push(i, i);
    }
    return root;
  }

  findChildren() {
    const { profile, stacks } = this;
    const byFrame = new Map();
    for (let at = 0; at < stacks.length; at += 2) {
      const leaf = stacks[at];
      const node = stacks[at + 1];
      if (!node) continue;
      let child = byFrame.get(profile.frames[node]);
      if (!child) {
        child = new CalleeBox(profile, this, profile.frames[node], [0, 0]);
        child.stacks = [];
        byFrame.set(child.frame, child);
      }
      child.stacks.push(leaf, profile.parents[node]);
      child.weights[0] += profile.own[0][leaf];
      if (profile.hasBase) child.weights[1] += profile.own[1][leaf];
    }
    this.stacks = null;
    return [...byFrame.values()].sort((a, b) => b.weights[0] - a.weights[0]);
  }
}

function formatTime(nanoseconds) {
  const [size, unit] = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
  ].find(([size]) => nanoseconds >= size) ?? [1, "ns"];
  return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

function formatChange(points) {
  return `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(2)}`;
}
