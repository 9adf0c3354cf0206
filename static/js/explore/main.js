// Ties the map, the clouds and the word on trial together.
import { bind } from "../base/keys.js";
import { jump, showFirstMark } from "../base/marks.js";
import { $, $$, fill, here, request, save } from "../base/requests.js";
import { drop, followCut, recount, test, wordOnTrial } from "./candidate.js";
import { arrangeClouds, markWord } from "./clouds.js";
import { download } from "./downloads.js";
import { mapCaption, mapFigure } from "./map.js";
import { TREE_CAPTION, treeFigure, variancesFigure } from "./tree.js";
import { chosen, cutUrl, plural, readAddress, view, writeAddress } from "./view.js";

const FIGURES = {
  map: { make: mapFigure, caption: mapCaption, on: { plotly_click: openPatient, plotly_selected: outline, plotly_clickannotation: showCloud } },
  tree: { make: treeFigure, caption: () => TREE_CAPTION, on: { plotly_click: ({ points }) => moveCut(points[0].customdata) } },
};
let asked = 0;
let loading = 0;
let seen = null; // the last status

function draw() {
  if (!view.drawing) return;
  const name = chosen("figure");
  $("#figures").hidden = $("#under-figure").hidden = name === "clouds";
  if (name === "clouds") return;
  Object.keys(FIGURES).forEach((each) => ($(`#${each}`).hidden = each !== name));
  const [plot, { make, caption, on }] = [$(`#${name}`), FIGURES[name]];
  $("#caption").textContent = caption();
  const isNew = !plot.data;
  Plotly.react(plot, make());
  if (isNew) Object.entries(on).forEach((listener) => plot.on(...listener));
}

async function loadDrawing() {
  const turn = ++asked;
  loading++;
  const drawing = await request(cutUrl("drawing")).then((response) => response.json()).finally(() => loading--);
  if (turn !== asked) return;
  view.drawing = drawing;
  draw();
}

async function loadClouds() {
  await fill($("#clouds"), cutUrl(`clouds?weighing=${chosen("weighing")}`));
  arrangeClouds();
  markWord(wordOnTrial());
}

function moveCut(count) {
  $("#cut").value = $("#cut-count").textContent = count;
  writeAddress();
  return Promise.all([loadDrawing(), loadClouds(), followCut()]);
}

function showCloud({ annotation }) {
  $(`#clouds [data-cluster="${annotation.text}"]`)?.scrollIntoView({ block: "nearest" });
}

/** On a narrow screen, step 1 is a drawer. */
function showNotes() {
  const isOpen = $("#notes").classList.toggle("open");
  $("#open-notes").setAttribute("aria-expanded", isOpen);
  $(isOpen ? "#close-notes" : "#open-notes").focus();
}

async function openPatient({ points }) {
  const search = wordOnTrial()?.replace(/^!/, "") ?? "";
  if (await fill($("#sheet"), `${here}/explore/patients/${points[0].customdata}`, { search })) showFirstMark($("#sheet"));
}

async function outline(selected) {
  const corners = selected?.lassoPoints;
  if (!corners) return;
  const values = ["x", "y"].flatMap((side) => corners[side].map((value) => [side, value]));
  const { within, patients } = await (await request(cutUrl("outline"), values)).json();
  $("#outlined strong").textContent = `${plural(patients)} in the loop`;
  $$("#outlined a").forEach((link) => (link.href = `${here}${link.dataset.path}?within=${within}`));
  if ($("#save-loop")) {
    $("#save-loop [name=within]").value = within;
    $("#loop-size").textContent = plural(patients);
  }
  $("#outlined").hidden = false;
}

function clearOutline() {
  $("#outlined").hidden = true;
  Plotly.update($("#map"), { selectedpoints: null }, { selections: [] });
}

bind({
  test: (word) => test(word.dataset.anchor),
  like: (button) => test(wordOnTrial(), button.dataset.like),
  drop,
  download: (button) => download(button.dataset),
  "best-cut": (button) => moveCut(button.dataset.count),
  "show-notes": showNotes,
  "clear-outline": clearOutline,
  "next-mark": () => jump($("#sheet"), 1),
}, {});

$("#cut").addEventListener("input", ({ target }) => ($("#cut-count").textContent = target.value));
$("#advanced").addEventListener("toggle", ({ target }) => {
  if (!target.open) return;
  Plotly.react($("#variances"), variancesFigure());
  target.scrollIntoView({ block: "nearest" });
});
$("main").addEventListener("change", async ({ target }) => {
  if (target.id === "cut") return moveCut(target.value);
  if (target.name === "weighing") loadClouds();
  if (target.name === "figure" || target.id === "colouring") draw();
  writeAddress();
  if (target.matches("#clouds input")) {
    const { cluster, clusters } = target.closest("article").dataset;
    target.value = (await save(cutUrl(`clusters/${cluster}/name`, clusters), { name: target.value })).name;
    await Promise.all([loadDrawing(), recount()]);
  }
});
document.addEventListener("stars", () => {
  markWord(wordOnTrial());
  draw();
});
document.addEventListener("status", ({ detail: status }) => {
  const before = seen;
  seen = status;
  if (before && before.version !== status.version) return location.reload(); // every row has moved
  if (before?.fit !== status.fit || before?.revision !== status.revision) fill($("#leads"), `${here}/explore/leads`);
  if (view.drawing && view.drawing.fit < status.fit && !loading) loadDrawing();
  if (before && before.revision !== status.revision) recount();
});

readAddress();
moveCut($("#cut").value);
