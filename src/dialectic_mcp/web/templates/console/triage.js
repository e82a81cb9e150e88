// The inbox as a list: rows that open in place, and the keys that go through them.
// No key decides anything. It leads to a button of the open card, which Enter then presses.

const foldOf = (card) => card.querySelector(".fold");
const waitingRows = () => [...document.querySelectorAll(".listed:not([data-state=gone])")];
const KEY_TARGETS = { a: ".verdict button.primary", b: ".verdict button.danger", r: ".verdict textarea" };

function setOpen(card, isOpen) {
  changeAsAsked(() => (foldOf(card).open = isOpen));
  if (card.dataset.state) placeNotice(card);
}

/** Return the row that has the focus, or else the first that is open. */
function currentRow() {
  return document.activeElement.closest(".listed") ?? waitingRows().find((card) => foldOf(card).open);
}

/** Return the nearest row that still waits, after a card (`step` is 1) or before it (-1). */
function rowBeside(card, step) {
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  return waitingRows().filter((other) => card.compareDocumentPosition(other) & side).at(step > 0 ? 0 : -1);
}

/** Give the focus of a card that is leaving to the next row, which stays as folded as it is. */
function passFocusOn(card) {
  if (!card.contains(document.activeElement) && document.activeElement !== document.body) return;
  const heir = (rowBeside(card, 1) ?? rowBeside(card, -1))?.querySelector("summary") ?? byId("main");
  heir.focus({ preventScroll: true });
}

/** Open the next or the last row, and fold the one that is left unless it has a draft. */
function moveBy(step) {
  const from = currentRow();
  let to = from ? rowBeside(from, step) : waitingRows()[0];
  if (from && step > 0 && !foldOf(from).open && from.dataset.state !== "gone") to = from;
  if (!to) return;
  if (from && from !== to && !hasDraft(from)) setOpen(from, false);
  setOpen(to, true);
  to.querySelector("summary").focus({ preventScroll: true });
  to.scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const card = currentRow();
  if (event.key === "Escape") return card?.querySelector("summary").focus();
  if (event.target.matches("textarea, input, select")) return;
  if (event.key === "j" || event.key === "k") return moveBy(event.key === "j" ? 1 : -1);
  if (!card || !Object.hasOwn(KEY_TARGETS, event.key)) return;
  event.preventDefault();
  if (!foldOf(card).open) setOpen(card, true);
  card.querySelector(KEY_TARGETS[event.key])?.focus();
}

/** Begin a defect at a line of the diff, in the form of the review's card. */
function beginDefect(place) {
  const field = document.querySelector("[name=defects]");
  if (!field) return;
  changeAsAsked(() => {
    field.closest("details").open = true;
    field.value = [field.value.trim(), `${place}: `].filter(Boolean).join("\n");
    field.focus();
  });
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => {
  const card = event.target.closest(".fold > summary")?.closest("[data-case]");
  if (card) {
    event.preventDefault();
    setOpen(card, !foldOf(card).open);
  }
  if (event.target.dataset.place) beginDefect(event.target.dataset.place);
});
