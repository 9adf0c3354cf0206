// The word on trial: its table, its thresholds, and adding it. Tells the page with "stars" when its dots change.
import { $, $$, empty, fill, here, request, save, showError, toast } from "../base/requests.js";
import { chosen, cutUrl, view } from "./view.js";

const form = $("#certainty");
const box = $("#candidate").elements.anchor;
let turn = 0; // only the latest answer counts
let typed = null; // the form as it was last typed in, so that moving the cut there and back loses nothing

const formUrl = (path) => cutUrl(path, $("#stars").dataset.clusters);
export const wordOnTrial = () => form.elements.anchor?.value;

function showStars() {
  const word = wordOnTrial();
  view.stars = word ? { word, least: Number(chosen("least")), dots: JSON.parse($("#stars").dataset.dots) } : null;
  document.dispatchEvent(new Event("stars"));
}

/** With the thresholds of the anchor `like`, if one is named. */
export async function test(anchor, like = "") {
  turn++;
  typed = null;
  box.value = anchor;
  try {
    if (!(await fill(form, cutUrl("candidate"), { anchor, like }))) return;
    $("#candidate-error").textContent = "";
    turn++;
    showStars();
  } catch (error) {
    drop();
    box.value = anchor;
    $("#candidate-error").textContent = error.message;
  }
}

/** Show the word on trial at the slider's cut, keeping all that was typed. */
export async function followCut() {
  if (!wordOnTrial()) return;
  const [least, isReading] = [chosen("least"), $("#in-context").open];
  typed ??= [...new FormData(form), ["typed_at", $("#stars").dataset.clusters]];
  turn++;
  try {
    if (!(await fill(form, cutUrl("trial"), typed))) return;
  } catch (error) {
    return showError(form, error.message);
  }
  turn++;
  form.elements.least.value = least;
  $("#in-context").open = isReading;
  showStars();
}

async function readInContext() {
  if (!$("#in-context")?.open) return;
  try {
    if (await fill($("#context"), formUrl("examples"), new FormData(form))) $("#in-context").scrollIntoView({ block: "nearest" });
  } catch (error) {
    showError(form, error.message);
  }
}

export function drop() {
  turn++;
  box.value = $("#candidate-error").textContent = "";
  empty(form);
  showStars();
}

/** Count again, leaving the fields as they are. */
export async function recount() {
  if (!wordOnTrial()) return;
  const mine = ++turn;
  const answer = await request(formUrl("trial"), new FormData(form)).then((response) => response.text(), (error) => error);
  if (mine !== turn) return;
  if (answer instanceof Error) {
    $("#outcome [data-live]").replaceChildren();
    return showError(form, answer.message);
  }
  const fresh = new DOMParser().parseFromString(answer, "text/html");
  const parts = $$("[data-live]", fresh);
  $$("[data-live]", form).forEach((old, place) => old.isEqualNode(parts[place]) || old.replaceWith(parts[place]));
  $$("[name^=cluster_]", form).forEach((own) => (own.placeholder = form.elements.threshold.value));
  showError(form, $(".error", fresh).textContent);
  showStars();
}

form.addEventListener("input", ({ target: { name } }) => {
  if (name === "lowered_to" || name === "when_others") form.elements.lowered.checked = true;
  if (name !== "least") typed = null;
  if (name === "where") readInContext();
  if (name === "least") showStars();
  else if (name !== "switch") recount();
});

form.addEventListener("toggle", readInContext, { capture: true });

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const word = wordOnTrial();
  let revision;
  try {
    ({ revision } = await save(formUrl("anchors"), new FormData(form)));
  } catch (error) {
    await recount(); // someone else's edit may have made a choice necessary
    return showError(form, error.message);
  }
  if (word === wordOnTrial()) drop();
  const undo = async () => toast((await save(`${here}/undo`, { revision })).message);
  toast(`Saved “${word}”.`, { action: revision && { label: "Undo", run: undo } });
});

$("#candidate").addEventListener("submit", (event) => {
  event.preventDefault();
  box.value.trim() ? test(box.value) : drop();
});
