// The server renders every page whole. This swaps in the parts that changed, and hears the keys.
"use strict";

const GONE = "sasi label does not answer. Run the command again, and open the address it prints.";
const GLANCE = 250; // ms; an answer that comes sooner is to a text that nobody has read
const SLOW = 200; // ms; a longer save goes on behind the next text
const $ = (id) => document.getElementById(id);
const keyOf = (card) => card.querySelector("[name=question]")?.value;

// Undo goes by the tab. Its id is stored only between pages, so a duplicated tab gets its own.
const tab = sessionStorage.tab ?? crypto.randomUUID();
delete sessionStorage.tab;
addEventListener("pagehide", () => (sessionStorage.tab = tab));

const unsaved = new Set(); // the questions whose answers are on their way
let saves = Promise.resolve();
let ahead = false; // the card was shown before the last answer was saved, and has no answer yet
let latest = 0; // a page that was asked for before a newer request is dropped
let shownAt = performance.now();
let timer;

function fill(part, nodes) {
  part.replaceChildren(...nodes);
  if (part.matches("#question, #list")) shownAt = performance.now();
  if (part.id === "question") centreSentence();
}

function centreSentence() {
  const mark = document.querySelector("#review mark");
  if (mark) $("review").scrollTop = mark.offsetTop - Math.max($("review").clientHeight - mark.offsetHeight, 0) / 2;
}

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  if (page.title !== document.title) return location.reload();
  const focused = document.activeElement.id;
  $("ready")?.replaceWith(page.getElementById("ready"));
  for (const part of page.querySelectorAll("[data-part]")) {
    if (part.id === "question" && (ahead || unsaved.size)) continue;
    if ($(part.id).innerHTML !== part.innerHTML) fill($(part.id), part.childNodes);
  }
  if (document.activeElement === document.body) $(focused)?.focus({ preventScroll: true });
  if (unsaved.size) moveOn();
  else if (document.querySelector("[data-busy]")) timer = setTimeout(load, 400);
}

// While a save is slow, the next text is one that the server sent in advance.
function moveOn() {
  if (!unsaved.size) return;
  $("said").textContent = "Saving…";
  if (ahead || !$("ready")) return;
  const next = [...$("ready").content.children].find((card) => !unsaved.has(keyOf(card)));
  ahead = Boolean(next);
  fill($("question"), next?.cloneNode(true).childNodes ?? ["Saving your answers…"]);
}

// With a `body` it saves. Returns whether that worked.
async function load(body, question) {
  const turn = ++latest;
  let problem = GONE;
  try {
    const response = await fetch(location.href, { method: body ? "POST" : "GET", body, headers: { "X-Tab": tab } });
    const text = await response.text();
    const isPage = response.headers.get("Content-Type").startsWith("text/html");
    if (response.ok || (isPage && response.status === 409)) {
      unsaved.delete(question);
      if (body || turn === latest) show(text);
      return true;
    }
    problem = isPage ? "sasi met an error; the terminal has the details." : text;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error; // which is how fetch fails
  }
  $("alert").textContent = body ? `Not saved: ${problem}` : problem;
}

function save(form, button) {
  const fields = new FormData(form, button);
  const isAnswer = ["yes", "no", "skip", "remove"].includes(button.value);
  const question = isAnswer ? fields.get("question") : Symbol();
  if (isAnswer && (!question || unsaved.has(question) || performance.now() - shownAt < GLANCE)) {
    $("said").textContent = "That was not counted: the text to judge had not been shown long enough.";
    return;
  }
  const card = $("question")?.cloneNode(true);
  const slow = isAnswer && setTimeout(moveOn, SLOW);
  unsaved.add(question);
  ahead = false;
  $("alert").textContent = "";
  saves = saves.then(async () => {
    clearTimeout(timer); // a poll must not overtake a save
    const saved = await load(fields.has("sheet") ? fields : new URLSearchParams(fields), question);
    clearTimeout(slow);
    if (saved) return;
    unsaved.delete(question);
    $("said").textContent = "";
    if (card && isAnswer) fill($("question"), card.childNodes);
  });
}

function filter(form, button) {
  const given = [...new FormData(form, button)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(given)}`);
  $("alert").textContent = "";
  load();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  (event.target.id === "filters" ? filter : save)(event.target, event.submitter);
});

// A clicked button keeps no focus, or Space would press it again.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

document.addEventListener("input", ({ target }) => {
  if (target.form?.id !== "filters") return;
  latest++;
  clearTimeout(timer);
  timer = setTimeout(filter, 200, target.form);
});

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  document.querySelector(`button[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
centreSentence();
if ($("overview")) fetch($("overview").dataset.source).then(async (reply) => ($("overview").innerHTML = reply.ok ? await reply.text() : ""));
if (document.querySelector("[data-busy]")) timer = setTimeout(load, 400);
