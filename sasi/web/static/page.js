// The server renders every page whole. This swaps in the parts that changed, and hears the keys.
"use strict";

const GONE = "sasi label does not answer. Run the command again, and open the address it prints.";
let latest = 0; // an answer to an older request is dropped
let saving = false;
let timer;

function warn(message) {
  document.getElementById("alert").textContent = message;
}

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const [main, newMain] = [document, page].map((each) => each.querySelector("main"));
  const focused = document.activeElement.id;
  if (main.dataset.screen !== newMain.dataset.screen) {
    document.title = page.title;
    main.replaceWith(newMain);
  }
  for (const part of page.querySelectorAll("[data-part]")) {
    const old = document.getElementById(part.id);
    if (old.innerHTML === part.innerHTML) continue;
    old.replaceChildren(...part.childNodes);
    if (part.id === "question") centreSentence();
  }
  if (document.activeElement === document.body) {
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
  if (newMain.isConnected) centreSentence();
  pollIfBusy();
}

function centreSentence() {
  const mark = document.querySelector("#review mark");
  if (!mark) return;
  const room = Math.max(mark.parentElement.clientHeight - mark.offsetHeight, 0);
  mark.parentElement.scrollTop = mark.offsetTop - room / 2;
}

function pollIfBusy() {
  clearTimeout(timer);
  if (document.querySelector("[data-busy]")) timer = setTimeout(load, 400);
}

// With a `body` it saves, and the page moves on only once the server says that it has.
async function load(body) {
  clearTimeout(timer); // a poll must not overtake a save
  const turn = ++latest;
  let problem = GONE;
  try {
    const response = await fetch(location.href, body && { method: "POST", body });
    const text = await response.text();
    if (turn !== latest) return;
    const isPage = response.headers.get("Content-Type").startsWith("text/html");
    if (response.ok || (isPage && !body && response.status === 409)) {
      warn("");
      return show(text);
    }
    problem = isPage ? "sasi met an error; the terminal has the details." : text;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error; // which is how fetch fails
  }
  warn(body ? `Not saved: ${problem}` : problem);
}

function filter(form) {
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `?${new URLSearchParams(given)}`);
  load();
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (event.target.matches(".filters")) return filter(event.target);
  if (saving) return; // a second press would answer for a text that nobody has seen
  saving = true;
  try {
    const fields = new FormData(event.target, event.submitter);
    await load(event.target.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields));
  } finally {
    saving = false;
  }
});

document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches(".filters")) return;
  latest++;
  clearTimeout(timer);
  timer = setTimeout(filter, target.matches("select") ? 0 : 200, target.form);
});

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) return;
  const key = CSS.escape(event.key.toLowerCase());
  document.querySelector(`button[aria-keyshortcuts="${key}"]`)?.click();
});

centreSentence();
pollIfBusy();
