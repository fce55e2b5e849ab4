// node generated.js FUNCTIONS: makes that many functions, then spins in
// innerSpin <- outerSpin.
function innerSpin(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0;
  return sum;
}

function outerSpin() {
  let sum = 0;
  for (const end = Date.now() + 700; Date.now() < end; ) sum ^= innerSpin(2000000);
  return sum;
}

for (let i = 0; i < Number(process.argv[2]); i++) {
  new Function(`return function made${i}(x) { return x + ${i}; }`)()(i);
}
outerSpin();
