// Keeps a page of the console current, sends its forms without leaving it, and has terms checked as they
// are typed. The server renders everything and decides everything.
"use strict";

const REFRESH_GAP_MS = 600;
const CHECK_AFTER_MS = 200;
// Buttons that have just moved or changed take no click for this long: it was meant for what was there.
const SETTLE_MS = 700;
const TOAST_MS = 7000;

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const cases = () => [...document.querySelectorAll("[data-case]")];
const hasDraft = (node) => node.nodeType === Node.ELEMENT_NODE &&
  [...node.querySelectorAll("[data-act] textarea")].some((field) => field.value.trim());

// Patching a page in place

/** Make `old` like `fresh`. What a person typed, chose or opened stays, as does all within `data-keep`. */
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.matches("textarea, input:not([type=hidden])")) return;
  const isOurs = (name) => name === "open" || name === "aria-disabled";
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isOurs(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isOurs(name)) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

/** Pair children by their id, or else in order by their tag. One that is gone but has a draft stays. */
function patchChildren(old, fresh) {
  const keyOf = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
  const spare = new Map();
  for (const child of old.childNodes) {
    if (!spare.has(keyOf(child))) spare.set(keyOf(child), []);
    spare.get(keyOf(child)).push(child);
  }
  const pairs = [...fresh.childNodes].map((child) => [spare.get(keyOf(child))?.shift(), child]);
  const kept = new Set([...spare.values()].flat().filter((child) => !drop(child)));
  let place = old.firstChild;
  for (const [match, child] of pairs) {
    while (kept.has(place)) place = place.nextSibling;
    if (match && match === place) place = place.nextSibling;
    else old.insertBefore(match ?? child, place);
    if (match) patch(match, child);
  }
}

/** Remove a node that the server no longer shows, unless text was typed in it. Says whether it went. */
function drop(node) {
  if (!hasDraft(node)) {
    node.remove();
    return true;
  }
  if (node.classList.contains("gone")) return false;
  node.classList.add("gone");
  const news = "This no longer waits for you. What you typed was not recorded.";
  node.querySelector(".news")?.replaceChildren(news, dismisser(node));
  return false;
}

function dismisser(node) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Dismiss" });
  button.addEventListener("click", () => node.remove());
  return button;
}

/** Show a newer copy of the page, and guard whatever changed or moved under the reader's hand. */
function show(page) {
  const focused = document.activeElement;
  const placeOf = (card) => card.querySelector(".controls").getBoundingClientRect().top;
  const noted = (card) => ({ seen: card.dataset.seen, place: placeOf(card), gone: card.matches(".gone") });
  const before = new Map(cases().map((card) => [card, noted(card)]));
  document.title = page.title;
  for (const id of ["sections", "main"]) patch(byId(id), page.getElementById(id));
  for (const card of cases()) {
    const was = before.get(card);
    const changed = was && was.seen !== card.dataset.seen;
    if (was?.gone && !card.matches(".gone")) card.querySelector(".news")?.replaceChildren();
    if (changed) card.querySelector(".news").replaceChildren("This changed while it was on your screen. Read it again.");
    const moved = was ? Math.abs(was.place - placeOf(card)) > 8 : before.size > 0;
    if (changed || moved) holdButtons(card, sleep(SETTLE_MS));
  }
  if (focused !== document.activeElement) {
    (focused.isConnected ? focused : byId("main")).focus({ preventScroll: true });
  }
}

const holds = new WeakMap();

/** Let no button within `node` act until `done`. Unlike `disabled`, this leaves the focus where it is. */
async function holdButtons(node, done) {
  const buttons = [...node.querySelectorAll("button[name=act]")];
  const count = (step) => buttons.forEach((button) => {
    holds.set(button, (holds.get(button) ?? 0) + step);
    button.ariaDisabled = holds.get(button) ? "true" : null;
  });
  count(1);
  await done.finally(() => count(-1));
}

// Following the record

let isStale = false;
let refreshing = null;

/** Fetch the page again, at a bounded rate. A tab that nobody sees waits until somebody does. */
function refresh() {
  isStale = true;
  if (document.hidden || refreshing) return;
  refreshing = (async () => {
    while (isStale && !document.hidden) {
      isStale = false;
      await load();
      await sleep(REFRESH_GAP_MS);
    }
    refreshing = null;
  })();
}

let loads = 0;

async function load() {
  const mine = ++loads;
  try {
    const response = await fetch(location.href);
    const html = await response.text();
    if (mine !== loads) return;
    if (!response.ok) return setLive(response.status === 401 ? "Signed out" : "Not up to date");
    show(parse(html));
    if (isConnected) setLive("Live");
  } catch {
    setLive("Offline");
    // No event may follow to make up for this one.
    if (isConnected) setTimeout(refresh, 1000);
  }
}

let isConnected = false;

function setLive(word) {
  if (byId("live").textContent !== word) byId("live").textContent = word;
  byId("live").classList.toggle("lost", word !== "Live");
}

/** Act on the server's news: the number of things that wait, "away" for its database, or our own "lost". */
function hear(news) {
  isConnected = /^\d+$/.test(news);
  if (isConnected) {
    const count = Number(news) >= Number(document.body.dataset.most) ? `${news}+` : news;
    document.title = (news === "0" ? "" : `(${count}) `) + document.title.replace(/^\(\d+\+?\) /, "");
  } else {
    setLive(news === "away" ? "Database away" : "Offline");
  }
  if (news !== "away") refresh();
}

/** Hold the event stream for good. A browser gives up by itself after an error status, so this tries again. */
function listen(tell) {
  const source = new EventSource(document.body.dataset.events);
  source.onmessage = (event) => tell(event.data);
  source.onerror = () => {
    tell("lost");
    if (source.readyState === EventSource.CLOSED) setTimeout(listen, 2000, tell);
  };
}

/** A browser allows six connections to a host, so one tab holds the stream and passes the news on. */
function follow() {
  if (!navigator.locks) return listen(hear);
  const name = document.body.dataset.events;
  const tabs = new BroadcastChannel(name);
  let latest = null;
  tabs.onmessage = ({ data }) => {
    if (data !== "hello") hear(data);
    else if (latest) tabs.postMessage(latest);
  };
  tabs.postMessage("hello");
  navigator.locks.request(name, () => new Promise(() => listen((news) => {
    latest = news;
    tabs.postMessage(news);
    hear(news);
  })));
}

// Forms

function post(url, form, button) {
  const body = new URLSearchParams(new FormData(form));
  if (button) body.set(button.name, button.value);
  return fetch(url, { method: "POST", body, headers: { Accept: "application/json" } });
}

/** Tell what came of a click. A refusal stays until it is dismissed, or the next click is answered. */
function toast(text, { stays = false } = {}) {
  const note = Object.assign(document.createElement("p"), { textContent: text });
  byId("toasts").replaceChildren(note);
  if (stays) note.append(dismisser(note));
  else setTimeout(() => note.remove(), TOAST_MS);
}

async function send(form, button) {
  const card = form.closest("[data-case]");
  const problem = form.querySelector(".problem");
  let status = 0;
  let message = "No answer came, so this may or may not have been recorded. Look again once the page is live.";
  problem.replaceChildren();
  try {
    const response = await post(form.action, form, button);
    ({ message } = await response.json());
    ({ status } = response);
  } catch {
    // The message above stands.
  }
  const done = status === 200;
  if (done) {
    for (const each of card.querySelectorAll("form")) each.reset();
    for (const each of card.querySelectorAll("[data-keep]")) each.replaceChildren();
    toast(message);
  } else if (status === 400 && form.isConnected) {
    problem.textContent = message;
  } else {
    // The fault is not in what was typed, and the next update may take the form away.
    toast(message, { stays: true });
  }
  await load();
  if (done) card.querySelector(".news")?.replaceChildren();
}

const checks = new WeakMap();

/** Show how the server reads a field's terms. An answer to an earlier text is dropped. */
async function check(field) {
  const mine = Symbol();
  checks.set(field, mine);
  await sleep(CHECK_AFTER_MS);
  if (checks.get(field) !== mine) return;
  let shown = ["These terms cannot be checked just now."];
  try {
    const response = await post(document.body.dataset.check, field.form);
    shown = response.ok ? [...parse(await response.text()).body.childNodes] : [(await response.json()).message];
  } catch {
    // The message above stands.
  }
  if (checks.get(field) === mine) field.form.querySelector(".checked").replaceChildren(...shown);
}

/** Put a suggested term into its form's field: in place of the line that it mends, or after the others. */
function take(chip) {
  const field = chip.form.elements.terms;
  const lines = field.value.split("\n").filter((line) => line.trim());
  lines[chip.dataset.line ?? lines.length] = chip.dataset.term;
  field.value = lines.filter(Boolean).join("\n");
  field.focus();
  check(field);
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.hasAttribute("data-act")) return;
  event.preventDefault();
  if (submitter && !submitter.ariaDisabled) holdButtons(form.closest("[data-case]"), send(form, submitter));
});
document.addEventListener("input", ({ target }) => target.name === "terms" && check(target));
document.addEventListener("click", ({ target }) => target.dataset?.term && take(target));
document.addEventListener("toggle", ({ target }) => {
  // Opening the terms brings the suggestions. The event does not bubble, so it is caught on its way down.
  const field = target.open && target.querySelector("[name=terms]");
  if (field) check(field);
}, true);
document.addEventListener("visibilitychange", () => isStale && refresh());
follow();
