// All that the user has chosen. It is kept in the page's address, so that it outlasts a reload, can
// be sent to someone, and is undone by Back.

const CHOICES = {
  view: "flame",
  event: "",
  thread: "",
  range: "",
  search: "",
  flame: "", // these two are the paths to what each view is zoomed to
  inverse: "",
  function: "",
  widths: "after",
  colours: "time",
  recursion: "folded",
};

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(
    Object.entries(CHOICES).map(([name, usual]) => [name, given.get(name) ?? usual]),
  );
}

function writeAddress(state, isNewStep) {
  const changed = Object.entries(state).filter(([name, value]) => value !== CHOICES[name]);
  const hash = new URLSearchParams(changed).toString();
  if (hash === location.hash.slice(1)) return;
  try {
    history[isNewStep ? "pushState" : "replaceState"](null, "", `#${hash}`);
  } catch {
    // Firefox refuses a flood, as from a key that is held down. The next change makes up for it.
  }
}

// An address may be damaged, or of another page.
function numbersIn(text) {
  return (text.match(/\d+/g) ?? []).map(Number);
}
