// Elements, numbers and names, as all views show them.

const byId = (id) => document.getElementById(id);

// Names come from recordings, so they only ever go in as text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function formatTime(nanoseconds) {
  const [size, unit] = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
  ].find(([size]) => nanoseconds >= size) ?? [1, "ns"];
  return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

function formatShare(percent) {
  return `${percent.toFixed(2)}%`;
}

function signOf(number) {
  return number < 0 ? "−" : "+";
}

function formatGrowth([after, before]) {
  if (!after || !before) return after ? "new" : before ? "gone" : "";
  return `${signOf(after - before)}${Math.abs((100 * after) / before - 100).toFixed(1)}%`;
}

function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

// Each takes less from a name than the next: the arguments of templates, and then outer scopes.
const SHORTENINGS = [
  [/(?<=\w|::)(?<!operator)<(?:[^<>]|->)*(?<!-)>/gu, "‹…›"],
  [/(?<![\w:›])(?:\w+(?:(?:::)?‹…›)?|\(anonymous namespace\))::(?=\w)/u, ""],
];

function shortName(name, room) {
  let text = name.slice(0, 4096);
  for (const [pattern, shorter] of SHORTENINGS) {
    for (let before = ""; text.length > room && text !== before; ) {
      before = text;
      text = text.replace(pattern, shorter);
    }
  }
  const letters = [...text.replaceAll("‹…›", "<…>").slice(0, 2 * room)];
  return letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : letters.join("");
}
