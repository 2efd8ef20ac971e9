// SPDX-License-Identifier: MIT
// Ties the flame graph, the table and the annotated functions together. It follows flamegraph.js.

const rows = Array.from(document.querySelectorAll("#functions tr[id]"));
const numberOf = element => element.id.replace(/^\D+/, "");
const boxesOf = number => boxes.filter(box => box.group.dataset.function === number);

function widestOf(number) {
  return boxesOf(number).filter(box => !box.group.classList.contains("hidden"))
    .sort((a, b) => b.share - a.share)[0];
}

// What it calls is above it, so it goes near the bottom.
function reveal(box) {
  const graph = svg.parentNode, view = graph.getBoundingClientRect();
  const place = box?.group.getBoundingClientRect();

  if (place && (place.top < view.top || place.bottom > view.bottom))
    graph.scrollBy(0, place.bottom - view.bottom + view.height / 3);
}

// The address says which function is chosen, so that the browser's Back goes to the one before.
function showChosen() {
  const section = document.getElementById(/^#f\d+$/.test(location.hash) ? location.hash.slice(1) : "") ||
    document.querySelector("section");

  if (!section)
    return;
  for (const other of document.querySelectorAll("section:not([hidden])"))
    other.hidden = true;
  for (const other of document.querySelectorAll(".chosen"))
    other.classList.remove("chosen");
  section.hidden = false;
  section.parentNode.scrollTo(0, 0);
  for (const box of boxesOf(numberOf(section)))
    box.group.classList.add("chosen");

  const row = document.getElementById(`row${numberOf(section)}`);

  row.classList.add("chosen");
  row.scrollIntoView({ block: "nearest" });
  reveal(widestOf(numberOf(section)));
}

function choose(number) {
  if (document.getElementById(`f${number}`))
    location.hash = `f${number}`;
}

function zoomTo(number) {
  zoom(boxes[0]);

  const widest = widestOf(number);

  zoom(widest ?? boxes[0]);
  reveal(widest);
}

for (const box of boxes)
  box.group.addEventListener("click", () => choose(box.group.dataset.function));
for (const row of rows)
  row.addEventListener("click", () => choose(numberOf(row)));
for (const button of document.querySelectorAll(".zoom"))
  button.addEventListener("click", () => zoomTo(numberOf(button.closest("section"))));
document.getElementById("search").addEventListener("input", event => {
  const text = event.target.value.toLowerCase();

  say("share", search(text));
  for (const row of rows)
    row.hidden = !row.querySelector("a").title.toLowerCase().includes(text);
});
window.addEventListener("hashchange", showChosen);
svg.parentNode.scrollTo(0, svg.parentNode.scrollHeight);
showChosen();
