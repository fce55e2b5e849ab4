// The events, processes and threads that can be chosen. A choice has a value, a label, and a test of
// whether a series belongs to it.

const WALL_CLOCK = "wall-clock";

function eventChoices(profile) {
  const later = profile.series.filter((series) => !series.side);
  const choices = [...new Set(later.map((series) => series.event))].map((name) => ({
    value: name,
    label: name,
    takes: (series) => series.event === name,
  }));
  if (later.some((series) => series.isOfWall))
    choices.unshift({ value: WALL_CLOCK, label: WALL_CLOCK, takes: (series) => series.isOfWall });
  return choices;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups.values()];
}

// Two recordings have no ids in common, so there processes and threads go by their last names.
function nameThreads(profile) {
  for (const own of groupBy(profile.series, ({ side, pid, tid }) => `${side} ${pid} ${tid}`)) {
    const names = [...new Set(own.map((series) => series.comm))];
    const last = names.at(-1);
    for (const series of own) {
      const { pid, tid, process } = series;
      series.processLabel = profile.hasBase ? process : `${process} (${pid})`;
      series.threadLabel = profile.hasBase
        ? last
        : `${names.length > 1 ? `${names[0]} → ` : ""}${last} (${tid})`;
      series.processKey = profile.hasBase ? JSON.stringify(process) : `${pid}`;
      series.threadKey = `${series.processKey}/${profile.hasBase ? last : tid}`;
    }
  }
}

function threadChoices(profile, event) {
  const all = profile.series.filter(event.takes);
  const weigh = (group) =>
    group.reduce((sum, series) => sum + (series.side ? 0 : series.weight), 0);
  const whole = weigh(all) || 1;
  const split = (group, key) =>
    groupBy(group, (series) => series[key])
      .map((members) => ({ members, weight: weigh(members) }))
      .sort((a, b) => b.weight - a.weight);
  const choiceOf = ({ members: [first], weight }, key, name) => ({
    value: first[key],
    label: `${name} · ${((100 * weight) / whole).toFixed(1)}%`,
    takes: (series) => series[key] === first[key],
  });
  const processes = split(all, "processKey");
  const isAlone = processes.length === 1;
  const everything = `All ${isAlone ? "threads" : "processes"}${profile.data.filters ? " (filtered)" : ""}`;
  const choices = [{ value: "", label: everything, takes: () => true }];
  for (const process of processes) {
    const threads = split(process.members, "threadKey");
    if (!isAlone) choices.push(choiceOf(process, "processKey", process.members[0].processLabel));
    for (const thread of isAlone || threads.length > 1 ? threads : []) {
      const name = (isAlone ? "" : "\u2003") + thread.members[0].threadLabel;
      choices.push(choiceOf(thread, "threadKey", name));
    }
  }
  return choices;
}

// Fills a menu, and returns the choice that has that value, or else the first.
function offer(menu, choices, value) {
  const chosen = choices.find((choice) => choice.value === value) ?? choices[0];
  if (menu.choices !== choices) {
    menu.choices = choices;
    menu.replaceChildren();
    for (const { label, value } of choices) menu.add(new Option(label, value));
  }
  menu.value = chosen.value;
  return chosen;
}
