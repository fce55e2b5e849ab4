// Parses, groups and sorts made-up orders for 20 seconds, as a service might.
function parse(line) {
  const [, customer, cents] = /(\w+) pays (\d+)/.exec(line);
  return { customer, cents: Number(cents) };
}

function summarize(round) {
  const lines = Array.from({ length: 2000 }, (_, i) => `customer${(i * round) % 97} pays ${i}`);
  const totals = new Map();
  for (const { customer, cents } of JSON.parse(JSON.stringify(lines.map(parse)))) {
    totals.set(customer, (totals.get(customer) ?? 0) + cents);
  }
  return [...totals]
    .sort((a, b) => b[1] - a[1])
    .map(([customer, cents]) => `${customer}: ${cents}`)
    .join("\n");
}

for (let round = 0, end = Date.now() + 20000; Date.now() < end; round++) summarize(round % 1000);
