// Keyboard shortcuts for the list of findings and for a finding's page. They work by moving the focus and
// clicking the page's own controls.

import { changedNames } from "./drafts.js";

/**
 * The row that the keyboard was last on.
 * @type {{ link: HTMLElement, index: number } | undefined}
 */
let cursor;

/**
 * Where to put the focus once the list at `address` is shown and the row `left` has left the DOM. `findings`
 * holds the URLs of the list's rows.
 * @type {{ address: string, left: HTMLElement, findings: string[], index: number } | undefined}
 */
let place;

/**
 * The URL of the row that a shortcut last ticked by itself. It is still ticked if the change was not made.
 * @type {string | undefined}
 */
let tickedByShortcut;

/**
 * The URLs of the rows that the user has sent a change for, and so expects to leave the list.
 * @type {Set<string>}
 */
const changedByUser = new Set();

/** Whether a refresh took away the row in focus, so that the focus is on a row that the user did not choose. */
let isFocusMoved = false;

/** @param {string} selector */
const all = (selector) => [...document.querySelectorAll(selector)].filter((it) => it instanceof HTMLElement);
/** @param {string} selector */
const one = (selector) => all(selector).at(0);
const links = () => all(".triage .row-link");
const hasSelection = () => one(".triage .pick:checked") !== undefined;
const addressOf = (/** @type {Element} */ link) =>
  new URL(link.getAttribute("href") ?? "", location.href).href;
const current = () => (cursor?.link.isConnected ? cursor.link : undefined);

/** @param {number} step */
function move(step) {
  const [rows, link] = [links(), current()];
  const next = rows[link ? rows.indexOf(link) + step : 0];
  next?.focus();
  return next !== undefined;
}

function untickFailedShortcut() {
  const [box, other] = all(".triage .pick:checked");
  const link = box?.closest("tr")?.querySelector(".row-link");
  if (link && !other && addressOf(link) === tickedByShortcut) box?.click();
  tickedByShortcut = undefined;
}

/** Once the user moves on, the next shortcut means the row in focus again. */
function forgetFailedShortcut() {
  one(".bulk details")?.removeAttribute("data-outdated");
  untickFailedShortcut();
  isFocusMoved = false;
}

/** Returns whether a shortcut can go ahead. If it would reach a row that the user did not choose, it says so once. */
function isAimed() {
  const link = current();
  if (link && addressOf(link) !== tickedByShortcut) untickFailedShortcut();
  if (!isFocusMoved || hasSelection()) return true;
  isFocusMoved = false;
  one(".triage [data-focus-moved]")?.click();
  return false;
}

function moveOrTurn() {
  const [left, turn] = [current(), one(".triage .pager [rel=next]")];
  if (move(1) || !left || !turn) return;
  place = { address: addressOf(turn), left, findings: [], index: 0 };
  cursor = undefined;
  turn.click();
}

/** Navigates by clicking a temporary link, which the router intercepts. */
function go(/** @type {string} */ address) {
  const link = document.body.appendChild(document.createElement("a"));
  link.href = address;
  link.click();
  link.remove();
}

/** Moves from a finding's page to the next or previous finding in the list that led there. */
function visit(/** @type {number} */ step) {
  const next = place?.findings[place.index + step];
  if (!place || next === undefined) return;
  place.index += step;
  go(next);
}

/** @param {string} form @param {string} value */
function chooseStatus(form, value) {
  const status = one(`${form} [name=status]`);
  if (status instanceof HTMLSelectElement) status.value = value;
  status?.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {string} status */
function decideOpenFinding(status) {
  const form = one(".one-finding .decision");
  if (!(form instanceof HTMLFormElement)) return;
  // What was typed for another status would be saved with this one, so the user has to see it first.
  const chosen = new FormData(form).get("status");
  const hasOtherDraft = chosen !== "" && chosen !== status && changedNames(form).length > 1;
  chooseStatus(".one-finding", status);
  if (status === "accepted" || hasOtherDraft) one(".one-finding [name=reason]")?.focus();
  else one(".one-finding .decision [type=submit]")?.click();
}

function toggle() {
  tickedByShortcut = undefined;
  const box = current()?.closest("tr")?.querySelector(".pick");
  if (box instanceof HTMLElement) box.click();
}

function tickForShortcut() {
  toggle();
  const link = current();
  tickedByShortcut = link && addressOf(link);
}

/**
 * Acts on the selected rows, or else on the focused row, and then moves the focus on from that.
 * @param {string} key
 */
function decide(key) {
  if (!isAimed()) return;
  // If a refresh has emptied the selection, the row in focus is not what was meant.
  const isSingle = !hasSelection() && !one(".bulk details[data-outdated]");
  if (isSingle) tickForShortcut();
  one(`.triage [data-key="${key}"]`)?.click();
  if (isSingle) move(1);
}

/** Accepting needs a reason, so this focuses the bulk form, which appears once a row is selected. */
function accept() {
  if (!isAimed()) return;
  if (!hasSelection()) tickForShortcut();
  requestAnimationFrame(() => {
    one(".bulk details")?.setAttribute("open", "");
    chooseStatus(".bulk", "accepted");
    const reason = one(".bulk [name=reason]");
    reason?.focus();
    // The form's menus load later, and on a phone they push the field out of view.
    const form = reason?.closest("form");
    if (form)
      new ResizeObserver(() => {
        if (reason?.matches(":focus")) reason.scrollIntoView({ block: "nearest" });
      }).observe(form);
  });
}

/** @typedef {Record<string, (() => void) | undefined>} Keys */

/** @type {Keys} */
const inList = {
  j: moveOrTurn,
  k: move.bind(null, -1),
  x: toggle,
  a: accept,
  f: decide.bind(null, "f"),
  o: decide.bind(null, "o"),
  m: decide.bind(null, "m"),
  u: () => one('.triage [data-key="u"]')?.click(),
  "*": () => one('.triage [data-key="*"]')?.click(),
  "/": () => one("[role=search] [type=search]")?.focus(),
  "?": () => one(".triage .keys summary")?.click(),
};

/** @type {Keys} */
const onFinding = {
  j: visit.bind(null, 1),
  k: visit.bind(null, -1),
  a: decideOpenFinding.bind(null, "accepted"),
  f: decideOpenFinding.bind(null, "false_positive"),
  o: decideOpenFinding.bind(null, "open"),
  Escape: () => one(".page-header .parent")?.click(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const actions = one(".triage") ? inList : one(".one-finding") && onFinding;
  if (event.ctrlKey || event.metaKey || event.altKey || !actions || one("dialog[open]")) return;
  if (target instanceof Element && target.matches("input:not([type=checkbox]), select, textarea")) {
    if (key === "Escape") (current() ?? links()[0] ?? one("main"))?.focus();
    return;
  }
  // Holding a key down repeats only navigation, never a triage action.
  if (event.repeat && key !== "j" && key !== "k") return;
  const action = Object.hasOwn(actions, key) ? actions[key] : undefined;
  if (action) event.preventDefault();
  if (key === "j" || key === "k") forgetFailedShortcut();
  action?.();
});

document.addEventListener("focusin", ({ target }) => {
  if (!(target instanceof Element) || target.closest(".bulk, .toolbar")) return;
  const link = target.closest(".triage tr")?.querySelector(".row-link");
  cursor = link instanceof HTMLElement ? { link, index: links().indexOf(link) } : undefined;
  isFocusMoved = false;
});

document.addEventListener(
  "click",
  ({ target }) => {
    if (!(target instanceof Element && target.closest(":is(.bulk, .toolbar) button"))) return;
    for (const link of all(".triage tr:has(.pick:checked) .row-link")) changedByUser.add(addressOf(link));
  },
  true,
);

// Uses the capture phase, so that it runs before the router's handler.
document.addEventListener(
  "click",
  ({ target }) => {
    const link = target instanceof Element ? target.closest("a") : null;
    if (link?.matches(".triage .row-link")) {
      const rows = links();
      place = {
        address: location.href,
        left: link,
        findings: rows.map(addressOf),
        index: rows.indexOf(link),
      };
    } else if (link?.matches(".page-header .parent") && place?.findings.includes(location.href)) {
      link.href = place.address;
    }
  },
  true,
);

document.addEventListener("pointerdown", ({ target }) => {
  if (!(target instanceof Element && target.closest(".bulk, .toolbar"))) cursor = undefined;
});

function returnToPlace() {
  if (!location.pathname.startsWith("/findings")) place = undefined;
  if (!place || place.left.isConnected) return;
  const [rows, { address, findings, index }] = [links(), place];
  if (rows.length === 0) {
    // The browser's Back and Forward buttons also move between findings.
    if (findings.includes(location.href)) place.index = findings.indexOf(location.href);
    return;
  }
  place = undefined;
  if (location.href !== address) return;
  // The finding, and those before it, may no longer be in the list.
  const ahead = findings.slice(index);
  (rows.find((row) => ahead.includes(addressOf(row))) ?? rows[0])?.focus();
}

// A change can remove the focused row or the form. The focus then moves to the row now at that position.
new MutationObserver(() => {
  returnToPlace();
  if (!cursor) return;
  const [rows, link] = [links(), current()];
  if (rows.length === 0) {
    cursor = undefined;
    return;
  }
  if (link) cursor.index = rows.indexOf(link);
  if (document.activeElement !== document.body) return;
  const before = addressOf(cursor.link);
  const next = link ?? rows.find((row) => addressOf(row) === before) ?? rows[cursor.index] ?? rows.at(-1);
  next?.focus();
  if (next && addressOf(next) !== before) isFocusMoved = !changedByUser.delete(before);
}).observe(document.body, { childList: true, subtree: true });
