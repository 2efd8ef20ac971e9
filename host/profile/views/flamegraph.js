// SPDX-License-Identifier: MIT
// Zoom and search for a flame graph. A name is only ever used as text.
"use strict";

const WIDTH = 1200, MARGIN = 10, CHARACTER_WIDTH = 7.3, ROUNDING = 1e-7;
const svg = document.getElementById("flame");
const boxes = Array.from(svg.querySelectorAll("g"), group => ({
  group,
  name: group.dataset.name,
  label: group.dataset.label ?? group.dataset.name,
  start: Number(group.dataset.start),
  share: Number(group.dataset.share),
  y: Number(group.querySelector("rect").getAttribute("y")),
}));

function say(id, text) {
  document.getElementById(id).textContent = text;
}

function place(box, start, share) {
  const x = MARGIN + start * (WIDTH - 2 * MARGIN), width = share * (WIDTH - 2 * MARGIN);
  const room = Math.floor((width - 6) / CHARACTER_WIDTH), letters = Array.from(box.label);
  const rect = box.group.querySelector("rect"), label = box.group.querySelector("text");

  rect.setAttribute("x", x);
  rect.setAttribute("width", width);
  label.setAttribute("x", x + 3);
  if (letters.length <= room)
    label.textContent = box.label;
  else
    label.textContent = room < 3 ? "" : letters.slice(0, room - 1).join("") + "\u2026";
}

function spans(outer, inner) {
  return outer.y >= inner.y && inner.start >= outer.start - ROUNDING &&
    inner.start + inner.share <= outer.start + outer.share + ROUNDING;
}

function zoom(focus) {
  for (const box of boxes) {
    const callee = spans(focus, box), caller = !callee && spans(box, focus);

    box.group.classList.toggle("caller", caller);
    box.group.classList.toggle("hidden", !caller && !callee);
    if (caller)
      place(box, 0, 1);
    else if (callee)
      place(box, (box.start - focus.start) / focus.share, box.share / focus.share);
  }
}

// Returns what it has found, in words.
function search(text) {
  const matches = box => text !== "" && box.name.toLowerCase().includes(text.toLowerCase());
  let share = 0, reached = 0;

  for (const box of boxes)
    box.group.classList.toggle("match", matches(box));
  // A match within another adds nothing.
  for (const box of boxes.filter(matches).sort((a, b) => a.start - b.start)) {
    share += Math.max(0, box.start + box.share - Math.max(reached, box.start));
    reached = Math.max(reached, box.start + box.share);
  }
  return text ? `${(100 * share).toFixed(2)}% match` : "";
}

function addSearchBox() {
  const holder = document.createElementNS(svg.namespaceURI, "foreignObject");
  const input = document.createElementNS("http://www.w3.org/1999/xhtml", "input");

  for (const [name, value] of Object.entries({ x: WIDTH - 300, y: 6, width: 295, height: 26 }))
    holder.setAttribute(name, value);
  input.placeholder = "Search";
  input.addEventListener("input", () => say("matched", search(input.value)));
  svg.appendChild(holder).appendChild(input);
}

for (const box of boxes) {
  box.group.addEventListener("click", () => zoom(box));
  box.group.addEventListener("mouseenter",
    () => say("details", box.group.querySelector("title").textContent));
}
document.addEventListener("keydown", event => event.key === "Escape" && zoom(boxes[0]));
document.getElementById("hint").append(" Click a box to zoom, and \"all\" to go back.");
if (svg === document.documentElement) {
  addSearchBox();
  // The roots are at the bottom, which in a deep graph is out of sight.
  window.scrollTo(0, svg.scrollHeight);
}
