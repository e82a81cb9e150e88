// Bringing an open page up to date, under two rules.
//
// Nothing that acts moves. New cards go last, a card that is gone keeps its place, and any other update
// that would move a card or a button on the screen waits until the person asks for it.
//
// A decision is about what was shown. A card whose terms have changed keeps its text and its ids, so that
// the server refuses its forms, until the person has acknowledged a notice of what changed.

// Buttons that the person's own click has just moved take no click for this long, in case it was a double one.
const SETTLE_MS = 700;
// A card that is gone says so for at least this long, before another may come in its place.
const GONE_MS = 30000;
const STEADY_PX = 2;
// More than the height of a button.
const NUDGE_PX = 48;
// The attributes that this script or the person sets, and an update leaves alone.
const OWN_ATTRIBUTES = ["open", "aria-disabled", "style", "data-state"];
// The parts of a card that a decision is about.
const BASIS = ".term, .action, dd.whole-fact, dd.loss-fact, .basis";

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const cardsOf = (page) => [...page.querySelectorAll("[data-case]")];
const boxOf = (node) => node.getBoundingClientRect();
const isOnScreen = (box) => box.height > 0 && box.bottom > 0 && box.top < innerHeight;
const isUnfolded = (node) => !node.closest("details:not([open])");
const hasDraft = (node) => [...node.querySelectorAll("[data-act] textarea")].some((field) => field.value.trim());

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const plainButton = (label, onclick) => element("button", { type: "button", onclick }, label);

// Patching

/** Make `old` like `fresh`. What a person typed, chose or opened stays, as does all within `data-keep`. */
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.matches("textarea, input:not([type=hidden])")) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !OWN_ATTRIBUTES.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !OWN_ATTRIBUTES.includes(name)) old.setAttribute(name, value);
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
  const kept = new Set();
  for (const child of [...spare.values()].flat()) {
    if (child.nodeType === Node.ELEMENT_NODE && hasDraft(child)) kept.add(child);
    else child.remove();
  }
  let place = old.firstChild;
  for (const [match, child] of pairs) {
    while (kept.has(place)) place = place.nextSibling;
    if (match && match === place) place = place.nextSibling;
    else old.insertBefore(match ?? child.cloneNode(true), place);
    if (match) patch(match, child);
  }
}

// Keeping things in place

let pointer = null;
for (const name of ["pointermove", "pointerdown"]) {
  document.addEventListener(name, ({ clientX, clientY }) => (pointer = [clientX, clientY]));
}

const buttonUnderPointer = () => pointer && document.elementFromPoint(...pointer)?.closest("[data-case] button");

/** Note where each card that still waits, and each of its fields and buttons, is now. */
function measure() {
  const waiting = "[data-case]:not([data-state=gone])";
  const nodes = document.querySelectorAll(`${waiting}, ${waiting} :is(button[name=act], textarea)`);
  return [...nodes].filter(isUnfolded).map((node) => ({ node, was: boxOf(node) }));
}

/** List those of the measured things that have moved on the screen, onto it or off it. */
function movedOf(measured) {
  return measured.filter(({ node, was }) => {
    const now = boxOf(node);
    const distance = Math.hypot(now.top - was.top, now.left - was.left);
    return distance > STEADY_PX && (isOnScreen(was) || isOnScreen(now));
  });
}

/** Make a change, and scroll to make up for it. If anything has moved all the same, undo it and return false. */
function changeSteadily(change, undo) {
  const [measured, scrolled, pointedAt] = [measure(), scrollY, buttonUnderPointer()];
  change();
  const anchor = measured.find(({ node, was }) => node.isConnected && isOnScreen(was));
  if (anchor) scrollBy(0, boxOf(anchor.node).top - anchor.was.top);
  const pointsAt = buttonUnderPointer();
  if (movedOf(measured).length === 0 && (!pointsAt || pointsAt === pointedAt)) return true;
  undo();
  scrollTo(scrollX, scrolled);
  return false;
}

/** Make a change that adds or moves buttons, and push aside any that it brings under the pointer. */
function changeClearOfPointer(change) {
  const pointedAt = buttonUnderPointer();
  change();
  for (let button = buttonUnderPointer(); button && button !== pointedAt; button = buttonUnderPointer()) {
    const block = button.closest(".news, [data-case]");
    const scrolled = scrollY;
    block.style.marginTop = `${(parseFloat(block.style.marginTop) || 0) + NUDGE_PX}px`;
    // The browser would follow the block that it has anchored the scrolling to.
    scrollTo(scrollX, scrolled);
  }
}

/** Make a change that the person has asked for. It may move things, so the buttons that it moves rest briefly. */
function changeAsAsked(change) {
  const measured = measure();
  changeClearOfPointer(change);
  const moved = movedOf(measured).map(({ node }) => node);
  holdButtons(moved.filter((node) => node.matches("button")), sleep(SETTLE_MS));
}

const holds = new WeakMap();

/** Let none of these buttons act until `done`. Unlike `disabled`, this leaves the focus where it is. */
async function holdButtons(buttons, done) {
  const count = (step) => buttons.forEach((button) => {
    holds.set(button, (holds.get(button) ?? 0) + step);
    button.ariaDisabled = holds.get(button) ? "true" : null;
  });
  count(1);
  await done.finally(() => count(-1));
}

// Notices. One lies over its card, so that it moves nothing.

function notify(card, state, ...content) {
  card.dataset.state = state;
  changeClearOfPointer(() => {
    card.querySelector(".news").replaceChildren(...content);
    placeNotice(card);
  });
}

function clearNotice(card) {
  delete card.dataset.state;
  card.querySelector(".news").replaceChildren();
  announced.delete(card);
}

/** Put a card's notice where the person is looking: next to `near`, the focus, or the buttons on the screen. */
function placeNotice(card, near = document.activeElement) {
  const news = card.querySelector(".news");
  // The style sheet places the notice of a folded card.
  if (card.querySelector(".fold:not([open])")) return news.removeAttribute("style");
  const rows = [...card.querySelectorAll(".verdict, .argue .buttons")].filter(isUnfolded);
  const isInForm = card.querySelector(".controls").contains(near);
  const candidates = isInForm ? [near.closest("label, .verdict, .buttons") ?? near, ...rows] : rows;
  const box = boxOf(candidates.find((node) => isOnScreen(boxOf(node))) ?? rows[0]);
  const ceiling = Math.max(boxOf(document.querySelector(".bar")).bottom, visualViewport.offsetTop);
  const above = box.top - news.offsetHeight - 8;
  changeClearOfPointer(() => {
    news.style.marginTop = "";
    news.style.top = `${(above >= ceiling ? above : box.bottom + 8) - boxOf(card).top}px`;
  });
}

// For each card with a notice of a change: the basis that the notice tells of.
const announced = new WeakMap();

/** Show how a card's newer version differs, with a button that takes exactly that version. */
function announceChange(card, fresh) {
  if (announced.get(card) === fresh.dataset.basis) return;
  announced.set(card, fresh.dataset.basis);
  const accept = plainButton("I have read the change", () => {
    if (accept.ariaDisabled) return;
    changeAsAsked(() => {
      clearNotice(card);
      patch(card, fresh);
      // The diff that a decision is about lies above its card.
      patch(byId("above"), latest.getElementById("above"));
    });
    byId("toasts").replaceChildren();
    card.focus({ preventScroll: true });
  });
  holdButtons([accept], sleep(SETTLE_MS));
  const heading = element("b", {}, "This changed while it was on your screen.");
  notify(card, "changed", heading, element("dl", {}, ...differences(card, fresh)), accept);
}

/** Return the rows of a list of what only the old version of a card says, and what only the new one does. */
function differences(old, fresh) {
  const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim();
  const partsOf = (card) => [...card.querySelectorAll(`.matter :is(${BASIS})`)].map(textOf);
  const pauseOf = (card) => card.querySelector("[name=pause_id]").value;
  const row = (label, className, text) => [element("dt", {}, label), element("dd", { className }, text)];
  const [before, after] = [partsOf(old), partsOf(fresh)];
  const rows = [
    ...before.filter((text) => !after.includes(text)).map((text) => row("Was", "removed-fact", text)),
    ...after.filter((text) => !before.includes(text)).map((text) => row("Now", "added-fact", text)),
  ];
  if (pauseOf(old) !== pauseOf(fresh)) rows.push(row("Pause", "", "The agent was paused or resumed."));
  if (!rows.length) rows.push(row("Now", "", "The content of something that it names is another."));
  return rows.flat();
}

// For each card that is gone: from when on it may be removed while it is on the screen.
const removableAt = new WeakMap();

function markGone(card, message, ms) {
  removableAt.set(card, performance.now() + ms);
  announced.delete(card);
  const dismiss = plainButton("Dismiss", () => changeAsAsked(() => {
    passFocusOn(card);
    card.remove();
  }));
  notify(card, "gone", element("b", {}, message), dismiss);
}

// Updating

// The newest copy of the page, and the markup that each block was last made like.
let latest = null;
const shownAs = new WeakMap();
// What the server said of each card that the person has acted on since the last update.
const results = new Map();

/** Show a newer copy of the page, as far as the rules allow. */
function show(page) {
  latest = page;
  document.title = page.title;
  patch(byId("sections"), page.getElementById("sections"));
  for (const card of cardsOf(document)) {
    if (!page.getElementById(card.id)) noteAbsence(card, page);
  }
  for (const card of document.querySelectorAll("[data-state=gone]")) {
    if (!page.getElementById(card.id)) removeIfUnnoticed(card);
  }
  const updated = [
    ...cardsOf(page).map(updateCard),
    ...["above", "below"].map((id) => updateBlock(byId(id), page.getElementById(id))),
  ];
  results.clear();
  const orderOf = (each) => cardsOf(each).map((card) => card.id).join();
  byId("catch-up").hidden = updated.every(Boolean) && orderOf(document) === orderOf(page);
}

function noteAbsence(card, page) {
  if (results.has(card)) return markSettled(card);
  // In a list that is cut short, it may only have been pushed off the end.
  if (card.dataset.state === "gone" || page.getElementById("more-cases")) return;
  const draft = hasDraft(card) ? " What you typed was not recorded." : "";
  markGone(card, `This no longer waits for you.${draft}`, GONE_MS);
}

/** Shrink a card that the person has just settled to a line that says what was done, and go on to the next. */
function markSettled(card) {
  changeAsAsked(() => {
    card.querySelector(".fold")?.removeAttribute("open");
    passFocusOn(card);
  });
  const gist = card.querySelector(".gist")?.textContent;
  markGone(card, gist ? `${gist} · ${results.get(card)}` : results.get(card), 0);
}

function removeIfUnnoticed(card) {
  if (card.contains(document.activeElement)) return;
  if (hasDraft(card) || (isOnScreen(boxOf(card)) && performance.now() < removableAt.get(card))) return;
  const next = card.nextSibling;
  changeSteadily(() => card.remove(), () => byId("cases").insertBefore(card, next));
}

/** Add a card or bring it up to date. Returns false if that has to wait. */
function updateCard(fresh) {
  const card = byId(fresh.id);
  if (!card) {
    changeClearOfPointer(() => byId("cases").append(fresh.cloneNode(true)));
    return true;
  }
  if (card.dataset.basis !== fresh.dataset.basis) {
    announceChange(card, fresh);
    return true;
  }
  clearNotice(card);
  if (results.has(card)) changeAsAsked(() => patch(card, fresh));
  return updateBlock(card, fresh);
}

function updateBlock(block, fresh) {
  const markup = fresh.outerHTML;
  if (shownAs.get(block) === markup) return true;
  const old = block.cloneNode(true);
  const isDone = changeSteadily(() => patch(block, fresh), () => patch(block, old));
  if (isDone) shownAs.set(block, markup);
  return isDone;
}

/** Show all that has had to wait, in the server's order. Drafts stay, and no change of terms is acknowledged. */
function catchUp() {
  changeAsAsked(() => {
    for (const card of cardsOf(document)) {
      card.style.marginTop = "";
      if (!latest.getElementById(card.id) && !hasDraft(card)) card.remove();
    }
    for (const fresh of cardsOf(latest)) {
      const card = byId(fresh.id);
      if (card.dataset.basis === fresh.dataset.basis) patch(card, fresh);
      byId("cases").append(card);
    }
    for (const id of ["above", "below"]) patch(byId(id), latest.getElementById(id));
  });
  byId("catch-up").hidden = true;
  byId("main").focus({ preventScroll: true });
}
