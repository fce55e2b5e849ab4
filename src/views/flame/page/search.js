// Finds functions by a part of their names, or by a regular expression.

function isCalled(name, stem) {
  return name.endsWith(stem) && !/\w$/.test(name.slice(0, -stem.length));
}

// The ways to read what was typed, likeliest first.
function* readingsOf(text) {
  const lower = text.toLowerCase();
  yield (name) => name.toLowerCase().includes(lower);
  // Names have parameters only where namesakes need them.
  const [, stem] = lower.match(/^(.+?)(?<!operator)\([^|()]*\)(?: const)?$/) ?? [];
  if (stem) yield (name) => isCalled(name.toLowerCase().split(" (")[0], stem);
  if (/\boperator\W/.test(lower)) return;
  try {
    const pattern = new RegExp(text, "i");
    // One that matches nothing at all, such as "a|", would match every name.
    if (!pattern.test("")) yield (name) => pattern.test(name);
  } catch {
    // It was not meant as one.
  }
}

class Search {
  constructor(profile, text, side) {
    const { functions, functionOf } = profile;
    this.side = side;
    this.position = -1;
    for (const isMatch of readingsOf(text)) {
      this.matches = functions.map(({ name, kind }) => kind >= 0 && isMatch(name));
      if (this.matches.includes(true)) break;
    }
    const under = profile.sumBy((node) => (this.matches[functionOf[node]] ? 0 : -1), 1);
    const each = profile.sumBy((node) => functionOf[node])[side];
    this.share = profile.share(weightsAt(under, 0), side);
    this.count = this.matches.filter((isMatch, id) => isMatch && each[id]).length;
  }

  get summary() {
    if (!this.count) return this.matches.includes(true) ? "not in this selection" : "no such name";
    const place = this.position < 0 ? "" : ` · frame ${this.position + 1} of ${this.nodes.length}`;
    return `${formatShare(this.share)} matched · ${counted(this.count, "function")}${place}`;
  }

  // The node of the next match, heaviest first.
  step(tree, by) {
    const totals = tree.totals[this.side];
    this.nodes ??= [...totals.keys()]
      .filter((node) => totals[node] && this.matches[tree.functionOf[node]])
      .sort((a, b) => totals[b] - totals[a]);
    this.position = (Math.max(this.position + by, -1) + this.nodes.length) % this.nodes.length;
    return this.nodes[this.position];
  }
}
