// Follows the record, sends forms without leaving the page, and has terms checked as they are typed.
// The server renders everything and decides everything.

const REFRESH_GAP_MS = 600;
const RECONNECT_MS = 1000;
const CHECK_AFTER_MS = 200;
const TOAST_MS = 7000;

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
// While a form is on its way, an update could not tell the person's own act from somebody else's.
let formsInFlight = 0;

async function load() {
  const mine = ++loads;
  try {
    const response = await request(location.href);
    const html = await response.text();
    if (mine !== loads || formsInFlight) return;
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

/** Hold the event stream for good. It is read by hand, since an `EventSource` cannot send the session. */
async function listen(tell) {
  for (;;) {
    try {
      const response = await request(document.body.dataset.events);
      if (response.ok) await readEvents(response, tell);
    } catch {
      // The stream broke off, which is told below like its end.
    }
    tell("lost");
    await sleep(RECONNECT_MS);
  }
}

async function readEvents(response, tell) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data: ")) tell(line.slice("data: ".length));
    }
  }
}

/** A browser allows six connections to a host, so one tab holds the stream and passes the news on. */
function follow() {
  if (!navigator.locks) return listen(hear);
  const name = document.body.dataset.events;
  const tabs = new BroadcastChannel(name);
  let lastNews = null;
  tabs.onmessage = ({ data }) => {
    if (data !== "hello") hear(data);
    else if (lastNews) tabs.postMessage(lastNews);
  };
  tabs.postMessage("hello");
  navigator.locks.request(name, () => listen((news) => {
    lastNews = news;
    tabs.postMessage(news);
    hear(news);
  }));
}

// Forms

function post(url, form, button) {
  const body = new URLSearchParams(new FormData(form));
  if (button) body.set(button.name, button.value);
  return request(url, { method: "POST", body, headers: { Accept: "application/json" } });
}

/** Tell what came of a click. A refusal stays until it is dismissed, or the next click is answered. */
function toast(text, { stays = false } = {}) {
  const note = element("p", {}, text);
  byId("toasts").replaceChildren(note);
  if (stays) note.append(plainButton("Dismiss", () => note.remove()));
  else setTimeout(() => note.remove(), TOAST_MS);
}

/** Post a form, and return the status and the message of the answer. */
async function answerTo(form, button) {
  formsInFlight += 1;
  try {
    const response = await post(form.action, form, button);
    return { status: response.status, ...(await response.json()) };
  } catch {
    return { message: "No answer came, so this may or may not have been recorded. Look again once the page is live." };
  } finally {
    formsInFlight -= 1;
  }
}

function showProblem(form, message) {
  const problem = form.querySelector(".problem");
  changeAsAsked(() => problem.replaceChildren(message));
  problem.scrollIntoView({ block: "nearest" });
}

async function send(form, button) {
  const card = form.closest("[data-case]");
  const elsewhere = [...card.querySelectorAll("[name=terms], [name=defects]")].filter((field) => field.form !== form);
  const dropped = elsewhere.find((field) => field.value.trim());
  if (dropped) {
    return showProblem(form, `You typed ${dropped.name} in this card's other form, and this button would drop them. ` +
      "Clear them, or press a button of that form.");
  }
  const { status, message } = await answerTo(form, button);
  if (status === 200) {
    changeAsAsked(() => {
      for (const each of card.querySelectorAll("form")) each.reset();
      for (const each of card.querySelectorAll("form [data-keep]")) each.replaceChildren();
    });
    results.set(card, message);
    toast(message);
  } else if (status === 400) {
    showProblem(form, message);
  } else {
    // The fault is not in what was typed, so it is not told in the form.
    toast(message, { stays: true });
  }
  await load();
  if (card.dataset.state === "changed") placeNotice(card, button);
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
  // The answer moves the buttons below it, and one that moves while it is pressed gets no click.
  while (document.querySelector("button:active")) await sleep(CHECK_AFTER_MS);
  if (checks.get(field) !== mine) return;
  changeAsAsked(() => field.form.querySelector(".checked").replaceChildren(...shown));
}

/** Put a suggested term into its form's field: in place of the line that it mends, or after the others. */
function take(chip) {
  const field = chip.form.elements.terms;
  const lines = field.value.split("\n").filter((line) => line.trim());
  lines[chip.dataset.line ?? lines.length] = chip.dataset.term;
  field.value = lines.filter(Boolean).join("\n");
  field.focus();
  edited(field);
}

/** A refusal was about what stood in the form before. */
function edited(field) {
  const problem = field.form.querySelector(".problem");
  if (problem.hasChildNodes()) changeAsAsked(() => problem.replaceChildren());
  if (field.name === "terms") check(field);
}

async function showNewLink(button) {
  const response = await request(button.dataset.url, { method: "POST", headers: { Accept: "application/json" } });
  const { message } = await response.json();
  toast(response.ok ? `Open this in the other browser. It works once: ${message}` : message, { stays: true });
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("[data-act], #sign-out")) return;
  event.preventDefault();
  if (form.id === "sign-out") return signOut(form);
  if (!submitter || submitter.ariaDisabled) return;
  const buttons = [...form.closest("[data-case]").querySelectorAll("button[name=act]")];
  holdButtons(buttons, send(form, submitter));
});
document.addEventListener("focusin", ({ target }) => {
  const card = target.closest("[data-state=changed]");
  if (card && target.matches("textarea")) placeNotice(card, target);
});
document.addEventListener("input", ({ target }) => target.form?.matches("[data-act]") && edited(target));
document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.dataset.term) take(target);
  if (target.id === "new-link") showNewLink(target);
  if (target.matches("[data-in-place]")) {
    // Loading the address anew would lose what is typed.
    event.preventDefault();
    history.replaceState(null, "", target.href);
    load();
  }
});
document.addEventListener("toggle", ({ target }) => {
  // Opening the terms brings the suggestions. The event does not bubble, so it is caught on its way down.
  const field = target.open && target.matches(".more") && target.querySelector("[name=terms]");
  if (field) check(field);
}, true);
document.addEventListener("visibilitychange", () => isStale && refresh());

openPage();
if (byId("live")) {
  byId("catch-up").onclick = catchUp;
  follow();
}
