// What the Plotly figures share.

const SHAPES = ["circle", "square", "diamond", "triangle-up", "triangle-down"];
const HUES = 12;

export const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
export const colourOf = (cluster) => token(`hue-${(cluster - 1) % HUES}`);
export const shapeOf = (cluster) => SHAPES[(cluster - 1) % SHAPES.length];

/** Plotly reads tags, links among them, in any text that it is given. Even <b> would break the security policy. */
export const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const axis = (title, more) => ({ title: { text: title, standoff: 4 }, fixedrange: true, zeroline: false, automargin: true, ...more });

export function figure(data, layout) {
  const font = { family: "Arial, Helvetica, sans-serif", size: 12, color: token("ink") };
  return {
    data,
    layout: { font, margin: { l: 8, r: 8, t: 4, b: 4 }, showlegend: false, hoverlabel: { bgcolor: "#fff", font }, ...layout },
    // "Share chart" would upload the data, and Plotly's notices need inline styles.
    config: { displayModeBar: false, showSendToCloud: false, showTips: false, responsive: true, scrollZoom: true, doubleClick: "autosize" },
  };
}
