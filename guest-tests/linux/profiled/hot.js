// SPDX-License-Identifier: MIT
"use strict";

function collatz(start) {
  let steps = 0;

  for (let n = start; n > 1; steps++)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

let steps = 0;

for (let start = 1; start < 50000; start++)
  steps += collatz(start);
console.log(steps);
