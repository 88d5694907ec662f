"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filters = document.getElementById("filters");

function showPart() {
  const parts = all("main > article");
  const current = parts.find((part) => `#${part.id}` === location.hash) ?? parts[0];
  for (const part of parts) part.hidden = part !== current;
  for (const link of all("nav a")) {
    link.ariaCurrent = link.hash === `#${current.id}` ? "page" : null;
  }
  filters.hidden = !("filtered" in current.dataset);
  const present = new Set(all("[data-channel]", current).map((item) => item.dataset.channel));
  for (const box of all(".chip input")) box.parentElement.hidden = !present.has(box.value);
}

function applyFilters() {
  const wanted = document.getElementById("model-filter").value.trim().toLowerCase();
  const unticked = new Set(all(".chip input:not(:checked)").map((box) => box.value));
  for (const item of all("[data-model]")) {
    item.classList.toggle("out", !item.dataset.model.toLowerCase().includes(wanted));
  }
  for (const item of all("[data-channel]")) {
    item.classList.toggle("out", unticked.has(item.dataset.channel));
  }
}

function sortBy(header) {
  const table = header.closest("table");
  const numeric = header.classList.contains("number");
  const scoresFirst = numeric && header.textContent !== "Rank";
  const descending = header.ariaSort ? header.ariaSort === "ascending" : scoresFirst;
  const sign = descending ? -1 : 1;
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (!numeric) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    // What is not defined stays at the bottom either way.
    const missing = ("value" in b.dataset) - ("value" in a.dataset);
    return missing || sign * (a.dataset.value - b.dataset.value) || 0;
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
  for (const other of all("th", table)) other.ariaSort = null;
  header.ariaSort = descending ? "descending" : "ascending";
}

function showMetric(section) {
  const chosen = section.querySelector("select").value;
  for (const map of all("[data-metric]", section)) map.hidden = map.dataset.metric !== chosen;
}

for (const button of all("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
for (const section of all(".metrics")) {
  section.addEventListener("change", () => showMetric(section));
  showMetric(section);
}
for (const link of all("nav a")) {
  // Following the link itself would scroll past the notices and filters.
  link.addEventListener("click", (event) => {
    event.preventDefault();
    history.pushState(null, "", link.hash);
    showPart();
    scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight));
  });
}
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", showPart);
showPart();
