// What the page is showing. The address keeps all of it but the word on trial, which comes from a note.
import { $, here } from "../base/requests.js";

export const { unit, term, map } = $("main").dataset;
export const view = { drawing: null, stars: null }; // stars: {word, least, dots}

export const chosen = (name) => $(`[name=${name}]:checked`)?.value;
/** A part of the page that still shows an earlier cut passes its own number of clusters. */
export const cutUrl = (path, clusters = $("#cut").value) => `${here}/explore/maps/${map}/cuts/${clusters}/${path}`;
export const plural = (count, noun = unit) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function readAddress() {
  const query = new URLSearchParams(location.search);
  const colouring = $("#colouring");
  colouring.selectedIndex = Math.max(0, [...colouring.options].findIndex(({ value }) => value === query.get("colour")));
  $(`[name=weighing][value=${query.get("words") === "typical" ? "typical" : "distinctive"}]`).checked = true;
}

export function writeAddress() {
  const query = { map, clusters: $("#cut").value, colour: $("#colouring").value, words: chosen("weighing") };
  history.replaceState(null, "", `?${new URLSearchParams(query)}`);
}
