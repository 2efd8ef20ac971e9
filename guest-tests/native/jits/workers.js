// SPDX-License-Identifier: MIT
// Threads that keep compiling, optimising and dropping functions. Prints a sum for each.
const { Worker, isMainThread, parentPort, workerData } = require("worker_threads");

function work(seed) {
  let sum = seed;
  for (let round = 0; round < 60; round++) {
    const step = new Function("x", "y", `return (x * ${2 * round + 3} + y) % 1000003`);
    // The fraction makes the optimised code give up, near the end.
    for (let i = 0; i < 20000; i++) sum = Math.floor(step(sum, i < 19000 ? i : i + 0.5));
  }
  return sum;
}

if (isMainThread) {
  const sums = [1, 2, 3].map(
    (seed) => new Promise((done) => new Worker(__filename, { workerData: seed }).on("message", done)));
  Promise.all(sums).then((all) => console.log(all.join(" ")));
} else {
  parentPort.postMessage(work(workerData));
}
