// The colours of frames, in both themes.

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

// `change` goes from -1 to 1.
function colourOfChange(change) {
  const strength = Math.min(1, Math.sqrt(2 * Math.abs(change)));
  const lightness = isDark() ? 24 + 16 * strength : 91 - 26 * strength;
  return `hsl(${change > 0 ? 4 : 214} ${Math.round(80 * Math.min(1, 3 * strength))}% ${lightness}%)`;
}

function colourOfMatch(isMatch) {
  const [match, other] = isDark() ? ["#a3358f", "#2b2f36"] : ["#f58ae0", "#e9e9e6"];
  return isMatch ? match : other;
}

function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}
