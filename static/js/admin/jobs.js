// Keeps the jobs page current. Morphing leaves the focus on its button.
import { $, fill } from "../base/requests.js";

const REFRESH_MS = 2000;
const lists = $("#jobs");
let waiting = false; // a second request would abort the first, and a slow server would never be heard

setInterval(async () => {
  if (document.hidden || waiting) return;
  waiting = true;
  await fill(lists, lists.dataset.url, undefined, { swap: "innerMorph" }).catch(() => {});
  waiting = false;
}, REFRESH_MS);
