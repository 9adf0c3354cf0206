// The t-SNE map.
import { $ } from "../base/requests.js";
import { asText, colourOf, figure, shapeOf, token } from "./plotting.js";
import { plural, term, unit, view } from "./view.js";

const GREY = "#c3cbd6";
const SCORE_BANDS = [[0, "#c9d6e6"], [0.1, "#8fb4dc"], [0.3, "#4f8bc9"], [0.6, "#1c5ba3"], [0.9, "#0a2550"]];
const KEEPS_APART_UP_TO = 1500; // dots, at the larger size

/** For each colouring, the groups of dots, from back to front. */
const GROUPS = {
  cluster: () =>
    view.drawing.clusters.map(({ number, name }) => ({
      name: `${number} ${name}`, color: colourOf(number), symbol: shapeOf(number), has: (dot) => dot.cluster === number,
    })),
  score: () => [
    { name: "No score", color: GREY, symbol: "circle-open", has: (dot) => dot.score === null },
    ...SCORE_BANDS.map(([low, color], band) => {
      const high = SCORE_BANDS[band + 1]?.[0];
      return { name: `${low} to ${high ?? 1}`, color, has: ({ score }) => score !== null && score >= low && !(score >= high) };
    }),
  ],
  anchor: () => [
    { name: "Not anchored", color: GREY, has: (dot) => !dot.anchored },
    { name: "Anchored", color: token("hue-2"), symbol: "diamond", has: (dot) => dot.anchored },
  ],
  label: () => [
    { name: "No label", color: GREY, has: (dot) => !dot.label },
    { name: "Labelled no", color: token("hue-2"), symbol: "x", size: 9, has: (dot) => dot.label < 0 },
    { name: "Labelled yes", color: token("hue-5"), symbol: "square", size: 9, has: (dot) => dot.label > 0 },
  ],
};

function about(dot) {
  const facts = [dot.score !== null && `score ${dot.score.toFixed(2)}`, dot.anchored && "anchored", dot.label && `labelled ${dot.label > 0 ? "yes" : "no"}`];
  const lines = [
    `Patient ${dot.id}`,
    `Cluster ${dot.cluster}: ${view.drawing.clusters[dot.cluster - 1]?.name}`,
    facts.filter(Boolean).join(", "),
    dot.count && `“${view.stars.word}” × ${dot.count}`,
  ];
  return lines.filter(Boolean).map(asText).join("<br>");
}

function trace(dots, name, marker) {
  const column = (field) => dots.map((dot) => dot[field]);
  const points = { x: column("x"), y: column("y"), customdata: column("key"), hovertext: dots.map(about) };
  return { type: "scatter", mode: "markers", hoverinfo: "text", name: asText(name), marker, ...points };
}

/** A cluster's number points to its most central dot, since its middle can lie between two islands. */
function numberOn({ number }) {
  const dots = view.drawing.dots.filter((dot) => dot.cluster === number);
  if (!dots.length) return [];
  const [x, y] = ["x", "y"].map((side) => dots.map((dot) => dot[side]).sort((a, b) => a - b)[dots.length >> 1]);
  const away = (dot) => Math.hypot(dot.x - x, dot.y - y);
  const central = dots.reduce((best, dot) => (away(dot) < away(best) ? dot : best));
  const box = { bgcolor: "#fff", bordercolor: colourOf(number), borderwidth: 2, borderpad: 1, opacity: 0.92 };
  return { x: central.x, y: central.y, text: `${number}`, font: { weight: 700 }, width: 16, ax: 20, ay: -20, arrowhead: 0, arrowwidth: 1, captureevents: true, ...box };
}

const starred = () => view.stars?.dots.filter((dot) => dot.count >= view.stars.least) ?? [];

export function mapFigure({ forPrint = false } = {}) {
  const { dots, clusters } = view.drawing;
  const colouring = $("#colouring").value;
  const usual = { size: dots.length > KEEPS_APART_UP_TO ? 4.5 : 6, opacity: view.stars && colouring === "cluster" ? 0.55 : 0.85 };
  const traces = GROUPS[colouring]().map(({ name, has, ...marker }) => trace(dots.filter(has), name, { ...usual, ...marker }));
  if (view.stars) {
    const marker = { symbol: "star", size: 9, color: token("ink"), line: { color: "#fff", width: 0.5 } };
    traces.push(trace(starred(), `“${view.stars.word}” ${view.stars.least}+`, marker));
  }
  return figure(traces, {
    xaxis: { visible: false },
    yaxis: { visible: false },
    annotations: clusters.flatMap(numberOn),
    showlegend: forPrint || colouring !== "cluster",
    legend: { itemclick: false, itemdoubleclick: false, itemsizing: "constant" },
    dragmode: "lasso",
    hovermode: "closest",
    uirevision: "kept",
  });
}

export function mapCaption() {
  const { dots, clusters, patients, sampled } = view.drawing;
  const mapped = clusters.reduce((sum, cluster) => sum + cluster.patients, 0);
  const more = dots.length - sampled;
  return [
    sampled < mapped
      ? `A sample: ${sampled.toLocaleString("en")} of ${plural(mapped)}${more ? `, plus ${more} of the anchored or labelled` : ""}.`
      : `Each dot is one of ${plural(mapped)}.`,
    sampled < mapped && view.stars && "Stars are drawn more often than their share.",
    patients > mapped && `${plural(patients - mapped, `other ${unit}`)} had no ${term}s to compare.`,
    "Click a dot to read it, or draw a loop around some.",
  ].filter(Boolean).join(" ");
}
