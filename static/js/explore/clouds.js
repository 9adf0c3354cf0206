// The clouds: arranging their terms, moving among them by keyboard, and drawing them as a picture.
import { $, $$ } from "../base/requests.js";

const SVG = "http://www.w3.org/2000/svg";
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const [COLUMNS, GAP, TITLE] = [3, 20, 26];

const termsOf = (cloud) => $$("[data-anchor]", cloud);

$("#clouds").addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.matches("input") && key === "Enter") target.blur();
  if (!target.matches("[data-anchor]") || !(key in STEPS)) return;
  const terms = termsOf(target.parentNode);
  terms.at((terms.indexOf(target) + STEPS[key]) % terms.length).focus();
  event.preventDefault();
});

/** Put each cloud's heaviest terms in its middle. The keyboard and a screen reader still meet them first. */
export function arrangeClouds() {
  for (const cloud of $$("#clouds .cloud")) {
    termsOf(cloud).forEach((term, rank) => (term.style.order = rank % 2 ? rank : -rank));
  }
}

export function markWord(word) {
  termsOf($("#clouds")).forEach((each) => each.setAttribute("aria-current", each.dataset.anchor === word));
}

function element(name, attributes, ...children) {
  const made = document.createElementNS(SVG, name);
  Object.entries(attributes).forEach((attribute) => made.setAttribute(...attribute));
  made.append(...children);
  return made;
}

/** As rgb(), since drawing programs do not know the colour syntax that the style sheet's mixing gives. */
function plainColour(colour) {
  const pixel = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { fillStyle: colour });
  pixel.fillRect(0, 0, 1, 1);
  return `rgb(${pixel.getImageData(0, 0, 1, 1).data.slice(0, 3).join(",")})`;
}

/** A cloud's title and terms as SVG text, as they stand on the page. */
function drawn(article) {
  const box = $(".cloud", article).getBoundingClientRect();
  const terms = termsOf(article).map((term) => {
    const [{ x, y, width, height }, { color, fontSize, fontWeight }] = [term.getBoundingClientRect(), getComputedStyle(term)];
    const place = { x: x - box.x + width / 2, y: TITLE + y - box.y + height / 2 + 0.35 * parseFloat(fontSize), "text-anchor": "middle" };
    return element("text", { ...place, fill: plainColour(color), "font-size": fontSize, "font-weight": fontWeight }, term.textContent);
  });
  const title = `${article.dataset.cluster}. ${$("input", article).value} (${$(".patients", article).textContent})`;
  const size = Math.min(13, (1.6 * box.width) / title.length);
  const rule = element("rect", { y: TITLE - 6, width: box.width, height: 2, fill: getComputedStyle(article).getPropertyValue("--hue") });
  return { parts: [element("text", { y: 13, "font-size": size, "font-weight": 700 }, title), rule, ...terms], box };
}

/** One cluster's cloud, or else all of them, as the address of an SVG file. */
export function cloudsPicture(number) {
  const clouds = $$(number ? `#clouds [data-cluster="${number}"]` : "#clouds article").map(drawn);
  const [across, down] = [clouds[0].box.width + GAP, Math.max(...clouds.map(({ box }) => box.height)) + TITLE + GAP];
  const groups = clouds.map(({ parts }, place) =>
    element("g", { transform: `translate(${GAP + (place % COLUMNS) * across} ${GAP + Math.floor(place / COLUMNS) * down})` }, ...parts),
  );
  const [width, height] = [GAP + Math.min(COLUMNS, clouds.length) * across, GAP + Math.ceil(clouds.length / COLUMNS) * down].map(Math.ceil);
  const font = { "font-family": getComputedStyle(document.body).fontFamily };
  const picture = element("svg", { width, height, ...font }, element("rect", { width, height, fill: "#fff" }), ...groups);
  return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(picture))}`;
}
