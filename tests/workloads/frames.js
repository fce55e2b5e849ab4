// Spends its time in JavaScript stacks that are known. The argument chooses which.
const MILLISECONDS = 1000 * Number(process.env.SECONDS_EACH ?? 0.15);

function spin(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += Math.sqrt(i); // the hot line
  return sum;
}

function small(count) {
  return spin(count) + 1;
}

function burn() {
  let total = 0;
  for (const end = Date.now() + MILLISECONDS; Date.now() < end; ) {
    total += small(2000);
  }
  return total;
}

class Shape {
  constructor() {
    this.size = this.größe_测试_𠀀();
  }

  größe_测试_𠀀() {
    return burn();
  }
}

function mapper() {
  return [1].map(function callback() {
    return burn();
  });
}

function reviver() {
  return JSON.parse("1", function revive() {
    return burn();
  });
}

function* generator() {
  yield burn();
}

function descend(depth) {
  return depth ? descend(depth - 1) + 1 : burn();
}

// (func (export "run") (call 0)), where function 0 is imported.
const CALLS_IMPORT =
  "0061736d01000000010401600000020701016101620000030201000707010372756e00010a0601040010000b";

function webAssembly() {
  const module = new WebAssembly.Module(Buffer.from(CALLS_IMPORT, "hex"));
  const imported = () => void burn();
  new WebAssembly.Instance(module, { a: { b: imported } }).exports.run();
}

async function later() {
  await null;
  burn();
}

function shapes() {
  new Shape();
  mapper();
  reviver();
  generator().next();
  descend(1000);
  webAssembly();
  later();
}

function callEven(made) {
  made();
}

function callOdd(made) {
  made();
}

// Functions move and die, and others get their addresses.
function churn() {
  const end = Date.now() + 8 * MILLISECONDS;
  for (let number = 0; Date.now() < end; number++) {
    const [parity, caller] = number % 2 ? ["odd_", callOdd] : ["even", callEven];
    const body = `for (let i = 0; i < 2e5; i++) globalThis.kept = [i, ${number}];`;
    caller(new Function(`return function made_${parity}() { ${body} }`)());
    if (number % 8 === 0) globalThis.gc();
  }
}

function writer() {
  require("node:fs").writeSync(2, "\n");
  setTimeout(() => {}, 50);
}

// Prints V8's own account of its stack, and then waits with that stack.
function waiter() {
  const [account, cell] = [new Error().stack, new Int32Array(new SharedArrayBuffer(4))];
  require("node:fs").writeSync(1, `${account.replaceAll("\n", " ")}\n`);
  Atomics.wait(cell, 0, 0, 60000);
}

function serve() {
  [1].forEach(() => {
    waiter();
  });
}

Error.stackTraceLimit = 100;
({ shapes, churn, serve, writer })[process.argv[2]]();
