// The review queue. It is driven by the URLs on #queue, whose contract is in templates/review/queue.html.
import { bind } from "../base/keys.js";
import { hasMarks, jump, showFirstMark } from "../base/marks.js";
import { $, $$, linkButton, toast } from "../base/requests.js";
import { loader, say } from "./cards.js";
import { post, send, unsent } from "./outbox.js";

// The page holds AHEAD cards, and as many again as were answered lately, so that a fast reviewer outlasts a hiccup.
const AHEAD = 10;
const LATELY_MS = 5000;

const urls = $("#queue").dataset;
const stage = $("#card");
const comment = $("#comment");
const hand = []; // unanswered; the first is on show
const answered = [];
const kept = []; // the ids of cards that were passed over, and are not to come again
let lastSent;
const state = { shown: null, finished: null, loadError: "", saveError: "", saved: "" };

function show() {
  const [card] = hand;
  const saving = unsent().length;
  stage.hidden = !card;
  $("#no-card").hidden = Boolean(card);
  $("#no-card").textContent = state.finished ?? (state.loadError || "Loading…");
  $$("[data-verdict]").forEach((button) => (button.disabled = !card));
  $("[data-act=undo]").disabled = !answered.length;
  say("#saving", saving ? `Saving ${saving}…` : state.saved);
  say("#trouble", state.saveError && `Not saved yet: ${saving}. They are kept, and sent again until they are saved, so leave this page open. ${state.saveError}`);
  say("#card-notice span", card?.notice ?? "");
  $("#card-notice").hidden = !card?.notice;
  if (card === state.shown) return;
  if (hand.includes(state.shown)) state.shown.comment = comment.value;
  state.shown = card;
  comment.value = card?.comment ?? "";
  stage.dataset.card = card?.id ?? "";
  stage.innerHTML = card?.html ?? "";
  if (card) showFirstMark(stage);
}

const holding = () => [...hand.map((card) => card.id), ...unsent().map((values) => values.card), ...kept];
const wanted = () => AHEAD + answered.filter((card) => performance.now() - card.answeredAt < LATELY_MS).length;

const load = loader({
  wantsMore: () => state.finished === null && hand.length < wanted(),
  async fetchMore() {
    const { cards, progress, finished } = await post(urls.next, holding().map((id) => ["holding", id]));
    hand.push(...cards.filter((card) => !holding().includes(card.id)));
    if (!answered.length) $("#progress").innerHTML = progress;
    state.finished = cards.length ? null : finished;
  },
  report(loadError) {
    state.loadError = loadError;
    show();
  },
});

async function store(url, values, saved, onRefusal) {
  const sent = send(url, values, (error) => {
    state.saveError = error.message;
    show();
  });
  lastSent = sent;
  show();
  try {
    const { progress, notice } = await sent;
    $("#progress").innerHTML = progress;
    state.saved = notice ? "" : saved;
    if (notice) toast(notice);
    document.dispatchEvent(new Event("changed"));
  } catch (error) {
    state.saved = "Not saved";
    toast(`Not saved. ${error.message}`, { failed: true });
    onRefusal(error);
  }
  state.saveError = "";
  show();
}

/** Whether the card was there. */
const takeOut = (card, cards) => cards.includes(card) && Boolean(cards.splice(cards.indexOf(card), 1));

function answer(verdict) {
  const card = hand.shift();
  if (!card) return;
  answered.push(Object.assign(card, { comment: comment.value, answeredAt: performance.now() }));
  // A refused card comes back second, so that a key already on its way does not answer it unseen.
  const bringBack = ({ status, message, problem: { label } }) => {
    if (label) Object.assign(card, { seen: label.verdict, warned: true, notice: `${message}${label.comment && ` The comment says: “${label.comment}”`}` });
    if (takeOut(card, answered) && status !== 404) hand.splice(1, 0, card);
  };
  const values = { card: card.id, verdict, comment: card.comment, seen: card.seen ?? "", seen_comment: card.seenComment ?? "" };
  if (card.warned) values.warned = true;
  card.warned = false;
  store(urls.answer, values, `Saved: ${verdict}`, bringBack);
  load();
}

function undo() {
  const card = answered.pop();
  if (!card) return;
  hand.unshift(card);
  store(urls.undo, { card: card.id }, "Undone", () => takeOut(card, hand));
}

/** Go on without changing the label that the card's notice tells of. */
function keep() {
  kept.push(hand.shift().id);
  show();
  load();
}

async function listAnswers() {
  if (!urls.answers) return;
  await Promise.allSettled([lastSent]);
  const { answers } = await post(urls.answers, {});
  const cell = (...content) => {
    const element = document.createElement("td");
    element.append(...content);
    return element;
  };
  const rows = answers.map((given) => {
    const row = document.createElement("tr");
    const badge = Object.assign(document.createElement("span"), { className: `badge ${given.verdict}`, textContent: given.verdict });
    row.append(cell(linkButton(given.name, () => reopen(given))), cell(badge), cell(given.comment));
    return row;
  });
  $("#answers tbody").replaceChildren(...rows);
  $("#answers table").hidden = !rows.length;
  $("#answers .empty").hidden = rows.length > 0;
  if (!$("#answers").open) $("#answers").showModal();
}

async function reopen({ id, verdict, comment: said }) {
  const [card] = (await post(urls.reopen, { card: id })).cards;
  for (const cards of [hand, answered]) takeOut(cards.find((other) => other.id === id), cards);
  hand.unshift({ ...card, comment: said, seen: verdict, seenComment: said, notice: `You answered ${verdict}. Answer again to change it.` });
  $("#answers").close();
  show();
}

function step(direction) {
  const timeline = $(".timeline", stage);
  if (hasMarks(stage)) jump(stage, direction);
  else timeline?.scrollBy(0, direction * timeline.clientHeight * 0.8);
}

comment.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && comment.blur());
bind(
  {
    yes: () => answer("yes"),
    no: () => answer("no"),
    unsure: () => answer("unsure"),
    undo,
    keep,
    answers: listAnswers,
    comment: () => comment.focus(),
    down: () => step(1),
    up: () => step(-1),
    help: () => $("#keys").showModal(),
  },
  {
    y: "yes", Y: "yes", "+": "yes", "=": "yes", n: "no", N: "no", "-": "no", s: "unsure", S: "unsure",
    u: "undo", U: "undo", c: "comment", C: "comment", a: "answers", A: "answers", j: "down", k: "up", "?": "help",
  },
  { repeating: ["down", "up"] },
);
load();
