// The tree that the graph shows, which has functions and not their lines, and the boxes made of it.

// As in recursion.c, which folds in the same way.
const LONGEST_CYCLE = 32;

class FunctionTree {
  constructor(profile, foldsRecursion) {
    const numbers = () => new Int32Array(profile.count);
    this.profile = profile;
    this.count = 1;
    this.parents = numbers();
    this.functionOf = numbers().fill(profile.functionOf[0], 0, 1);
    this.firstChildren = numbers();
    this.nextSiblings = numbers();
    this.placeOf = numbers();
    this.repeats = numbers();
    this.cycles = new Map();
    this.laterChildren = new Map();
    for (let i = 1; i < profile.count; i++) {
      const parent = this.placeOf[profile.parents[i]];
      this.placeOf[i] =
        (foldsRecursion && this.cycleTo(parent, profile.functionOf[i])) ||
        this.child(parent, profile.functionOf[i]);
    }
    this.laterChildren = null;
    if (this.cycles.size) this.countRepeats();
  }

  child(parent, id) {
    const first = this.firstChildren[parent];
    const key = parent * this.profile.functions.length + id;
    const known = first && (this.functionOf[first] === id ? first : this.laterChildren.get(key));
    if (known) return known;
    const node = this.count++;
    this.parents[node] = parent;
    this.functionOf[node] = id;
    if (first) {
      this.laterChildren.set(key, node);
      this.nextSiblings[node] = this.nextSiblings[first];
      this.nextSiblings[first] = node;
    } else {
      this.firstChildren[parent] = node;
    }
    return node;
  }

  // The node that ended the first round, if that function under `parent` would end a second.
  cycleTo(parent, id) {
    const { parents, functionOf } = this;
    for (
      let node = parent, length = 1;
      node && length <= LONGEST_CYCLE;
      node = parents[node], length++
    ) {
      if (functionOf[node] !== id) continue;
      let inner = parent;
      for (
        let outer = parents[node];
        inner !== node && functionOf[inner] === functionOf[outer];
        outer = parents[outer]
      )
        inner = parents[inner];
      if (inner !== node) continue;
      this.cycles.set(node, Math.max(length, this.cycles.get(node) ?? 0));
      return node;
    }
    return 0;
  }

  countRepeats() {
    const { profile, placeOf, repeats } = this;
    const onPath = new Int32Array(this.count);
    const most = new Int32Array(this.count);
    for (let i = 1; i < profile.count; i++) {
      for (let left = i - 1; left !== profile.parents[i]; left = profile.parents[left])
        onPath[placeOf[left]]--;
      most[placeOf[i]] = Math.max(most[placeOf[i]], ++onPath[placeOf[i]]);
    }
    for (const [end, length] of this.cycles) {
      for (let node = end, left = length; left--; node = this.parents[node])
        repeats[node] = Math.max(repeats[node], most[end]);
    }
  }

  // Takes over the profile's selection.
  weigh() {
    this.own = this.profile.sumOwnBy((node) => this.placeOf[node], this.count);
    if (!this.profile.hasBase) this.own[1] = new Float64Array(0);
    this.totals = this.own.map((own) => withCallees(own, this.parents));
  }

  *childrenOf(node) {
    for (let child = this.firstChildren[node]; child; child = this.nextSiblings[child]) {
      if (this.totals[0][child] || this.totals[1][child]) yield child;
    }
  }

  // The functions from a node up to, but without, another.
  pathUp(from, until = 0) {
    const path = [];
    for (let node = from; node !== until; node = this.parents[node])
      path.push(this.functionOf[node]);
    return path;
  }
}

// A frame of the graph. Its children are worked out only once it is wide enough to be seen.
class Box {
  constructor(tree, parent, id, weights) {
    this.tree = tree;
    this.parent = parent;
    this.id = id;
    this.weights = weights;
    this.depth = parent ? parent.depth + 1 : 0;
    this.repeats = 0;
  }

  get children() {
    this.known ??= this.findChildren();
    return this.known;
  }

  get name() {
    return this.tree.profile.functions[this.id].name;
  }

  // The functions from the root down to it.
  get path() {
    const path = [];
    for (let box = this; box.parent; box = box.parent) path.push(box.id);
    return path.reverse();
  }

  // Follows a path as far as it has any weight.
  descend(path, side) {
    let box = this;
    for (const id of path) {
      const child = box.children.find((each) => each.id === id && each.weights[side]);
      if (!child) break;
      box = child;
    }
    return box;
  }
}

class CallerBox extends Box {
  constructor(tree, parent = null, node = 0) {
    super(tree, parent, tree.functionOf[node], weightsAt(tree.totals, node));
    this.node = node;
    this.repeats = tree.repeats[node];
  }

  findChildren() {
    return [...this.tree.childrenOf(this.node)]
      .map((node) => new CallerBox(this.tree, this, node))
      .sort((a, b) => (a.name > b.name) - (a.name < b.name));
  }

  pathTo(node) {
    return this.tree.pathUp(node).reverse();
  }
}

// `stacks` has two numbers for each stack: its leaf, and the node that comes next on the way up.
class CalleeBox extends Box {
  static root(tree) {
    const root = new CalleeBox(tree, null, tree.functionOf[0], tree.profile.wholes);
    root.stacks = [];
    for (let i = 1; i < tree.count; i++) {
      if (tree.own[0][i] || tree.own[1][i]) root.stacks.push(i, i);
    }
    return root;
  }

  findChildren() {
    const { tree, stacks } = this;
    const byFunction = new Map();
    for (let at = 0; at < stacks.length; at += 2) {
      const leaf = stacks[at];
      const node = stacks[at + 1];
      if (!node) continue;
      let child = byFunction.get(tree.functionOf[node]);
      if (!child) {
        child = new CalleeBox(tree, this, tree.functionOf[node], [0, 0]);
        child.stacks = [];
        byFunction.set(child.id, child);
      }
      child.stacks.push(leaf, tree.parents[node]);
      child.repeats = Math.max(child.repeats, tree.repeats[node]);
      child.weights[0] += tree.own[0][leaf];
      child.weights[1] += tree.own[1][leaf] ?? 0;
    }
    this.stacks = null;
    return [...byFunction.values()].sort((a, b) => b.weights[0] - a.weights[0]);
  }

  // By way of the heaviest stack that goes through it.
  pathTo(node, side) {
    const { own, totals, parents } = this.tree;
    let leaf = node;
    for (;;) {
      const [next] = [...this.tree.childrenOf(leaf)].sort(
        (a, b) => totals[side][b] - totals[side][a],
      );
      if (!next || totals[side][next] <= own[side][leaf])
        return this.tree.pathUp(leaf, parents[node]);
      leaf = next;
    }
  }
}
