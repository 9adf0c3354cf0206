// Figures as files. They are drawn in the browser, and nothing is sent anywhere.
import { $ } from "../base/requests.js";
import { cloudsPicture } from "./clouds.js";
import { mapFigure } from "./map.js";
import { treeFigure, variancesFigure } from "./tree.js";
import { map } from "./view.js";

const PNG_SCALE = 3;
const plotted = (figure) => Plotly.toImage(figure, { format: "svg", width: 1100, height: 700 });
const PICTURES = {
  map: () => plotted(mapFigure({ forPrint: true })),
  tree: () => plotted(treeFigure()),
  variances: () => plotted(variancesFigure()),
  clouds: cloudsPicture,
  cloud: cloudsPicture,
};

async function asPng(svg) {
  const image = Object.assign(new Image(), { src: svg });
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export async function download({ figure, format, number }) {
  const svg = await PICTURES[figure](number);
  const text = decodeURIComponent(svg.slice(svg.indexOf(",") + 1));
  const href = URL.createObjectURL(format === "png" ? await asPng(svg) : new Blob([text], { type: "image/svg+xml" }));
  const name = [`map-${map}`, figure !== "map" && figure, number, $("main").dataset.synthetic].filter(Boolean).join("-");
  Object.assign(document.createElement("a"), { href, download: `${name}.${format}` }).click();
  URL.revokeObjectURL(href);
}
