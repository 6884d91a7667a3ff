// The confirming page's behaviour. Text from the recording is only ever set as textContent.
"use strict";

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const audio = new Audio();
const kept = new Set(); // the people who are left as recorded
const answers = new Map(); // "keep" or "mask" for each turn, in the order given
const samples = new Map(); // each person's play button
let current = null; // the turn that is being asked about
let playing = null;
let heard = false; // `current` has played to its end
let keepsAtEnd = false;
let withDoubtful = false;
let saved = null; // the text that was saved last

const duration = (seconds) => (seconds < 120 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`);
const length = (turns) => duration(turns.reduce((sum, turn) => sum + turn.seconds, 0));
const count = (turns) => `${turns.length} ${turns.length === 1 ? "stretch" : "stretches"} (${length(turns)})`;
const wordsOf = (turn) => turn.words || (data.hasWords ? "(No words were recognised.)" : "");
const answerTo = (turn) => (answers.get(turn) === "keep" && !kept.has(turn.person) ? "open" : answers.get(turn));
const turnsFile = () => [data.heading, ...data.turns.map((turn) => turn.lines[answerTo(turn) ?? "open"]), ""].join("\n");

function unanswered() {
  const open = data.turns.filter((turn) => turn.asked && kept.has(turn.person) && !answers.has(turn));
  return open.sort((a, b) => a.sure - b.sure || b.doubt - a.doubt);
}

const queue = () => unanswered().filter((turn) => turn.sure || withDoubtful);

function play(turn) {
  audio.pause();
  playing = turn;
  if (turn) {
    audio.src = `data:audio/mpeg;base64,${data.sounds[turn.sound]}`;
    audio.playbackRate = Number(element("speed").value);
    audio.play().catch((error) => {
      if (error.name === "AbortError") return; // another sound has taken its place
      playing = null;
      element("hint").textContent = `The browser cannot play it: ${error.message}`;
    });
  }
  show();
}

function ask(turn = null) {
  current = turn;
  heard = keepsAtEnd = false;
  play(turn);
  if (turn) element("stretch").focus();
}

function answer(word) {
  if (!current) return;
  // Another voice is likeliest at the very end, so an early answer waits for it.
  if (word === "keep" && !heard && !(keepsAtEnd && playing === current)) {
    keepsAtEnd = true;
    return playing === current ? show() : play(current);
  }
  answers.set(current, word);
  ask(queue()[0]);
  if (!current) element("save").focus();
}

const lastAnswered = () => [...answers.keys()].filter((turn) => kept.has(turn.person)).pop();

function undo() {
  const turn = lastAnswered();
  if (answers.delete(turn)) ask(turn);
}

function save() {
  const link = document.createElement("a");
  saved = turnsFile();
  link.href = URL.createObjectURL(new Blob([saved], { type: "text/plain" }));
  link.download = data.file;
  link.click();
  show();
}

function summary() {
  if (data.people.length < 2) return "Only one person was found. If there are more, run streamsam turns with --people N.";
  if (!kept.size) return "Everyone is masked, so nothing stays raw.";
  const raw = data.turns.filter((turn) => answerTo(turn) === "keep");
  const left = queue().length ? `${count(queue())} to go, the most doubtful first.` : "Done.";
  return `${left} ${length(raw)} will stay as recorded, and all else is masked.`;
}

function show() {
  const masked = data.people.map((sample) => sample.person).filter((person) => !kept.has(person));
  const doubtful = unanswered().filter((turn) => !turn.sure);
  for (const [sample, { button, box }] of samples) {
    button.textContent = playing === sample ? "■ Stop" : "▶ Listen";
    box.disabled = !box.checked && masked.length === 1; // someone stays masked
  }
  element("summary").textContent = summary();
  element("start").hidden = Boolean(current) || !queue().length;
  element("more").hidden = Boolean(current) || withDoubtful || !doubtful.length;
  element("more").textContent = `Also hear ${count(doubtful)} in doubt`;
  element("back").hidden = !lastAnswered();
  element("stretch").hidden = !current;
  if (current) {
    element("question").textContent = `Is this person ${current.person}, and nobody else?`;
    element("times").textContent = current.times + (current.sure ? "" : ", in doubt");
    element("words").textContent = wordsOf(current);
    element("hint").textContent = keepsAtEnd ? "It is kept when it ends. M still masks it, and K skips the rest." : "";
  }
  const isSaved = saved === turnsFile();
  element("saved").textContent = isSaved ? `Saved as ${data.file}, in your downloads.` : saved ? "Changed since you saved." : "";
  element("command").textContent = data.command + (kept.size ? ` --only ${masked.join(",")}` : "");
}

for (const sample of data.people) {
  const card = element("person").content.cloneNode(true);
  const [button, box] = [card.querySelector("button"), card.querySelector("input")];
  card.querySelector("strong").textContent = `Person ${sample.person}`;
  card.querySelector(".total").textContent = `${duration(sample.total)} in all${sample.sure ? "" : ", all in doubt"}`;
  card.querySelector(".words").textContent = sample.words && `“${sample.words}”`;
  button.title = sample.times;
  button.onclick = () => play(playing === sample ? null : sample);
  box.setAttribute("aria-label", `Leave person ${sample.person} as recorded`);
  box.onchange = () => {
    if (box.checked) kept.add(sample.person);
    else kept.delete(sample.person);
    ask();
  };
  samples.set(sample, { button, box });
  element("people").append(card);
}

audio.ontimeupdate = () => (element("played").value = (playing === current && audio.currentTime / audio.duration) || 0);
audio.onended = () => {
  heard ||= playing === current;
  playing = null;
  if (heard && keepsAtEnd) answer("keep");
  else show();
};

element("name").textContent = data.name;
element("start").onclick = () => ask(queue()[0]);
element("more").onclick = () => {
  withDoubtful = true;
  ask(queue()[0]);
};
element("keep").onclick = () => answer("keep");
element("mask").onclick = () => answer("mask");
element("again").onclick = () => play(current);
element("back").onclick = undo;
element("save").onclick = save;
element("speed").onchange = () => {
  audio.playbackRate = Number(element("speed").value);
  element("stretch").focus();
};

const KEYS = { k: "keep", m: "mask", " ": "again", backspace: "back" };
addEventListener("keydown", (event) => {
  // In a script other than Latin, the keys in the places of K and M serve.
  const key = event.key > "\u024f" ? event.code.replace("Key", "") : event.key;
  const id = KEYS[key.toLowerCase()];
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || (id === "again" && event.target.id !== "stretch");
  if (!id || isTaken || !(current || id === "back")) return;
  event.preventDefault();
  if (!event.repeat) element(id).click(); // a held key must not answer for what nobody heard
});
addEventListener("beforeunload", (event) => {
  if (answers.size && saved !== turnsFile()) event.preventDefault();
});
show();
