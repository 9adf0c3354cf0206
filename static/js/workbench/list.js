// The ranked list: filters, pages, and which row is open.
import { $, $$, fill, here, showError } from "../base/requests.js";
import { closePatient, openPatient } from "./patient.js";
import { addedBy, filters, view, withFit, writeAddress } from "./view.js";

const SEARCH_AFTER_MS = 200;
const rows = () => $$("#rows > li");

/** `open` is "first" or "last" to open that row; otherwise the open patient and the scroll position stay. */
export async function loadList({ open, push } = {}) {
  const asked = view.fit;
  let scrolled, focused;
  const before = () => ([scrolled, focused] = [$("#rows")?.scrollTop, document.activeElement?.id === "rows"]);
  try {
    const values = [...new FormData(filters), ["page", view.page]];
    if (!(await fill($("#list"), withFit(`${here}/patients`), values, { before }))) return;
  } catch (error) {
    view.behind ||= !error.status;
    return showError(filters, error.message);
  }
  $(".error", filters).replaceChildren();
  const shown = $("#pager")?.dataset;
  if (!shown) return;
  view.page = Number(shown.page);
  // The server may have answered with another fit. But if a newer one was chosen meanwhile, its list is on the way.
  if (view.fit === asked) Object.assign(view, { fit: Number(shown.fit), revision: Number(shown.revision) });
  $("#status").dataset.fit = view.fit;
  for (const [tab, total] of Object.entries(JSON.parse(shown.totals))) $(`#total-${tab}`).textContent = total.toLocaleString("en");
  $("#only-added").hidden = !addedBy();
  $("#only-added span").textContent = `Only those whom “${addedBy()}” would add`;
  if (open && !rows().length) closePatient(); // or a key would label someone who is not listed
  writeAddress({ push });
  if (focused) $("#rows")?.focus();
  if (!open && scrolled) $("#rows")?.scrollTo(0, scrolled);
  if (open || !view.patient) await choose(rows().at(open === "last" ? -1 : 0));
  else markOpenRow();
}

function markOpenRow() {
  for (const row of rows()) row.ariaSelected = String(row.dataset.key === view.patient);
  const open = $("#rows > [aria-selected=true]");
  if (open) $("#rows").setAttribute("aria-activedescendant", open.id);
  return open;
}

export function goTo(key) {
  view.patient = key;
  markOpenRow()?.scrollIntoView({ block: "nearest" });
  writeAddress();
  return openPatient();
}

const choose = (row) => row && goTo(row.dataset.key);

export function move(step) {
  const place = rows().findIndex((row) => row.dataset.key === view.patient);
  const next = rows()[place < 0 ? 0 : place + step];
  return next ? choose(next) : turnPage(step, step > 0 ? "first" : "last");
}

export function turnPage(step, open = "first") {
  const shown = $("#pager")?.dataset;
  const page = Number(shown?.page) + step;
  if (!(page >= 1 && page <= shown.last)) return;
  view.page = page;
  return loadList({ open, push: true });
}

export function filterBy(values = {}) {
  for (const [name, value] of Object.entries(values)) filters[name].value = value;
  view.page = 1;
  return loadList({ open: "first", push: true });
}

let searchTimer;
filters.addEventListener("input", ({ target }) => {
  clearTimeout(searchTimer);
  if (target === filters.search) searchTimer = setTimeout(filterBy, SEARCH_AFTER_MS);
  else filterBy(target === filters.show && target.value ? { tab: "all" } : {});
});
filters.addEventListener("submit", (event) => event.preventDefault());
filters.search.addEventListener("keydown", ({ key }) => key === "Enter" && $("#rows")?.focus());
$("#list").addEventListener("click", ({ target }) => choose(target.closest("#rows > li")));
$("#list").addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  move(step);
});
