// Shows one question at a time. Answers never wait for the server: the next questions are already in hand.
import { bind } from "../base/keys.js";
import { jump, showFirstMark } from "../base/marks.js";
import { $, $$, fill, here, toast } from "../base/requests.js";
import { loader, say } from "../review/cards.js";
import { post, send, unsent } from "../review/outbox.js";

const AHEAD = 3; // questions kept ready behind the one on show
const ANSWER_WORDS = { yes: "yes", no: "no", unsure: "not sure" };

const url = `${here}/teach`;
const stage = $("#card");
let hand = []; // the first is on show. Each knows the fit that chose it
const answered = [];
const state = { shown: null, fit: null, finished: null, loadError: "", saveError: "", lastAnswer: "" };

function show() {
  const [card] = hand;
  const ended = !card && state.finished !== null;
  stage.hidden = ended;
  $("#no-question").hidden = !ended;
  say("#no-question span", state.finished ?? "");
  say("#question", card?.question ?? (ended ? "No question for now" : state.loadError || "Loading…"));
  say("#last-answer", state.lastAnswer);
  say("#trouble", state.saveError && `Your last answers are not saved yet. They are sent again until they are, so leave this page open. ${state.saveError}`);
  $$("[data-answer]").forEach((button) => (button.disabled = !card));
  $("[data-act=undo]").disabled = !answered.length;
  if (card === state.shown) return;
  state.shown = card;
  Object.assign(stage.dataset, { key: card?.key ?? "", kind: card?.kind ?? "" });
  stage.innerHTML = card?.html ?? "";
  $$("[data-answer] span").forEach((words, position) => (words.textContent = card?.words[position] ?? ["Yes", "No"][position]));
  if (card?.kind === "patient") showFirstMark(stage);
}

// A new fit has learned from the answers, so its questions go ahead of the older ones. The one on show stays.
const upToDate = () => hand.filter((card, position) => position === 0 || card.fit === state.fit);

const load = loader({
  wantsMore: () => state.finished === null && upToDate().length <= AHEAD,
  async fetchMore() {
    const holding = [...upToDate(), ...unsent()].map(({ key }) => ["holding", key]);
    const [answeredBefore, fitBefore] = [answered.length, state.fit];
    const { card, fit, finished } = await post(`${url}/next`, holding);
    if (state.fit !== fitBefore && state.fit !== fit) return; // overtaken by a newer fit
    state.fit = fit;
    const kept = upToDate();
    if (!card) [hand, state.finished] = [kept, finished];
    else if (![...kept, ...answered.slice(answeredBefore).map((given) => given.card)].some(({ key }) => key === card.key)) {
      const older = hand.filter((other) => !kept.includes(other) && other.key !== card.key);
      hand = [...kept, { ...card, fit }, ...older].slice(0, AHEAD + 1);
    }
  },
  report(loadError) {
    state.loadError = loadError;
    show();
  },
});

async function store(path, { card, answer }) {
  const retrying = (error) => {
    state.saveError = error.message;
    show();
  };
  try {
    const { notice } = await send(`${url}/${path}`, { key: card.key, answer }, retrying);
    if (notice) toast(notice);
  } catch (error) {
    toast(`Not saved. ${error.message}`, { failed: true });
    state.lastAnswer = "";
  }
  state.saveError = "";
  document.dispatchEvent(new Event("changed"));
  showProgress();
  show();
}

function answer(answer) {
  const card = hand.shift();
  if (!card) return;
  answered.push({ card, answer });
  store("answer", { card, answer });
  state.lastAnswer = `You said ${ANSWER_WORDS[answer]} to ${card.name}`;
  show();
  load();
}

function undo() {
  const given = answered.pop();
  if (!given) return;
  hand = [given.card, ...hand.filter(({ key }) => key !== given.card.key)];
  store("undo", given);
  state.lastAnswer = `Took back the answer to ${given.card.name}`;
  show();
}

const showProgress = () => fill($("#teaching-progress"), `${url}/progress`).catch(() => {}); // the status light tells of it

let progressOf; // the fit that the foot of the page describes
document.addEventListener("status", ({ detail: { fit } }) => {
  if (fit === progressOf) return;
  progressOf = fit;
  showProgress();
  if (fit !== state.fit) Object.assign(state, { fit, finished: null });
  load();
});

bind(
  {
    yes: () => answer("yes"),
    no: () => answer("no"),
    unsure: () => answer("unsure"),
    undo,
    down: () => jump(stage, 1),
    up: () => jump(stage, -1),
  },
  { y: "yes", Y: "yes", n: "no", N: "no", s: "unsure", S: "unsure", u: "undo", U: "undo", j: "down", k: "up" },
  { repeating: ["down", "up"] },
);
load();
