// Tracks what the user has changed in each form, and carries it over when the form is rendered again.
//
// A control is changed if it differs from what it was rendered with. A form that replaces one with the same key, in the
// same task, inherits its changes. Any other form starts as it was rendered.

import { labelOf } from "./wording.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */
/** @typedef {{ rendered: string, value: string }} Change */
/**
 * @typedef {object} Draft
 * @property {HTMLFormElement} form
 * @property {Map<string, Change>} inherited Changes whose controls have not appeared yet.
 * @property {Map<Control, string>} submitted
 * @property {string} rows The repeated rows that it was rendered or saved with.
 * @property {Map<string, string> | undefined} saved The choices of the last success, if it is still the last attempt.
 * @property {Set<string>} conflicts The labels of the controls that someone else has changed too.
 * @property {(isEdit: boolean) => void} report
 */

const ROW = ".repeated, .group-role";

/** @type {Map<string, Draft>} */
const drafts = new Map();

const draftOf = (/** @type {HTMLFormElement} */ form) => [...drafts.values()].find((it) => it.form === form);
const rowsOf = (/** @type {HTMLFormElement} */ form) =>
  [...form.querySelectorAll(ROW)].map((row) => `#${row.id}`).join();

/** @param {HTMLFormElement} form */
function controls(form) {
  const named = form.querySelectorAll(":is(input:not([type=hidden], [type=file]), select, textarea)[name]");
  return /** @type {Control[]} */ ([...named]);
}

/** @param {Control} control */
const asTick = (control) =>
  control instanceof HTMLInputElement && ["checkbox", "radio"].includes(control.type) ? control : undefined;
const keyOf = (/** @type {Control} */ control) =>
  asTick(control) ? `${control.name}=${control.value}` : control.name;
const valueOf = (/** @type {Control} */ control) => String(asTick(control)?.checked ?? control.value);
const isChanged = (/** @type {Control} */ control) => valueOf(control) !== rendered(control);

/** @param {Control} control */
function rendered(control) {
  if (control instanceof HTMLSelectElement) {
    return ([...control.options].find((it) => it.defaultSelected) ?? control.options[0])?.value ?? "";
  }
  return String(asTick(control)?.defaultChecked ?? control.defaultValue.replace(/\r\n?/g, "\n"));
}

/** @param {Control} control @param {string} value */
function setValue(control, value) {
  const tick = asTick(control);
  if (tick) tick.checked = value === "true";
  else control.value = value;
}

/** @param {Control} control @param {string} value */
function setRendered(control, value) {
  const [tick, shown] = [asTick(control), valueOf(control)];
  if (tick) tick.defaultChecked = value === "true";
  else if (control instanceof HTMLSelectElement) {
    for (const option of control.options) option.defaultSelected = option.value === value;
  } else control.defaultValue = value;
  if (valueOf(control) !== shown) setValue(control, shown);
}

/**
 * False once someone else has chosen otherwise. Text is not compared, because the server may tidy it.
 * @param {Draft} draft
 */
const showsWhatWasSaved = ({ form, saved }) =>
  saved !== undefined &&
  controls(form).every((it) => (saved.get(keyOf(it)) ?? rendered(it)) === rendered(it));

/**
 * Adds and removes the items that the user did, and so keeps what someone else has done to the list.
 * @param {string} theirs
 * @param {Change} change
 * @param {string} separator
 */
function mergeList(theirs, change, separator) {
  const itemsOf = (/** @type {string} */ text) =>
    text.split(separator.trim() || separator).map((item) => item.trim());
  const [before, after] = [itemsOf(change.rendered), itemsOf(change.value)];
  const kept = itemsOf(theirs).filter((item) => after.includes(item) || !before.includes(item));
  const added = after.filter((item) => !before.includes(item));
  return [...new Set([...kept, ...added])].filter(Boolean).join(separator);
}

/** @param {Draft} draft */
function restore(draft) {
  for (const control of controls(draft.form)) {
    const change = draft.inherited.get(keyOf(control));
    if (!change) continue;
    draft.inherited.delete(keyOf(control));
    const theirs = rendered(control);
    const isContested = ![change.rendered, change.value].includes(theirs);
    if (isContested && control.hasAttribute("data-list")) {
      setValue(control, mergeList(theirs, change, control instanceof HTMLTextAreaElement ? "\n" : ", "));
    } else {
      if (isContested) draft.conflicts.add(`“${labelOf(draft.form, control.name) ?? "a field"}”`);
      setValue(control, change.value);
    }
    control.closest("details")?.setAttribute("open", "");
  }
  draft.report(false);
}

/**
 * Starts tracking a form. `listener` gets its state, which may be empty, whether the user has just edited it, and the
 * labels of what someone else has changed too.
 * @param {HTMLFormElement} form
 * @param {string} key Names the record and what the form does to it.
 * @param {(state: "" | "unsaved" | "saved" | "conflict", isEdit: boolean, conflicts: string) => void} listener
 */
export function track(form, key, listener) {
  const earlier = drafts.get(key);
  const inherited = new Map(earlier?.inherited);
  for (const control of earlier ? controls(earlier.form).filter(isChanged) : []) {
    inherited.set(keyOf(control), { rendered: rendered(control), value: valueOf(control) });
  }
  /** @type {Draft} */
  const draft = {
    form,
    inherited,
    submitted: new Map(),
    rows: rowsOf(form),
    saved: earlier?.saved,
    conflicts: new Set(earlier?.conflicts),
    report(isEdit) {
      const isUnsaved = controls(form).some(isChanged) || rowsOf(form) !== draft.rows;
      const conflicts = [...draft.conflicts].join(" and ");
      if (isUnsaved) listener(conflicts ? "conflict" : "unsaved", isEdit, conflicts);
      else listener(showsWhatWasSaved(draft) ? "saved" : "", isEdit, "");
    },
  };
  drafts.set(key, draft);
  form.addEventListener("input", () => {
    draft.report(true);
  });
  // Some menus arrive later than the form, and rows come and go.
  new MutationObserver(restore.bind(null, draft)).observe(form, { childList: true, subtree: true });
  restore(draft);
}

/** The names of the controls that the user has changed. */
export function changedNames(/** @type {HTMLFormElement} */ form) {
  return controls(form)
    .filter(isChanged)
    .map((control) => control.name);
}

/** Whether its changes can be carried over. Rows are named by position, which another user's change may shift. */
export function canCarryOver(/** @type {HTMLFormElement} */ form) {
  const inRow = controls(form).some((control) => isChanged(control) && control.closest(ROW));
  return !inRow && rowsOf(form) === draftOf(form)?.rows;
}

/** Notes the values that are being sent. */
export function submitting(/** @type {HTMLFormElement} */ form) {
  const draft = draftOf(form);
  if (!draft) return;
  draft.submitted = new Map(controls(form).map((control) => [control, valueOf(control)]));
  draft.saved = undefined;
  draft.report(false);
}

/**
 * After a success, the values that were sent are cleared, or else count as saved. What was typed since stays.
 * A secret never becomes a rendered value, as that would put it in the page's markup.
 * @param {HTMLFormElement} form
 * @param {"edit" | "add" | "run"} purpose
 */
export function succeeded(form, purpose) {
  const draft = draftOf(form);
  if (!draft) return;
  for (const [control, value] of draft.submitted) {
    const isSecret = control.type === "password";
    if (purpose !== "add" && !isSecret) setRendered(control, value);
    else if (purpose !== "run" && valueOf(control) === value) setValue(control, rendered(control));
  }
  if (purpose === "add") {
    for (const input of form.querySelectorAll("input")) if (input.type === "file") input.value = "";
  }
  const kept =
    purpose === "edit" ? controls(form).filter((it) => it instanceof HTMLSelectElement || asTick(it)) : [];
  const saved = new Map(kept.map((control) => [keyOf(control), rendered(control)]));
  Object.assign(draft, { rows: rowsOf(form), saved, conflicts: new Set() });
  draft.report(false);
}

function forgetRemoved() {
  for (const [key, { form }] of drafts) if (!form.isConnected) drafts.delete(key);
}

new MutationObserver(() => {
  if ([...drafts.values()].some(({ form }) => !form.isConnected)) setTimeout(forgetRemoved);
}).observe(document.body, { childList: true, subtree: true });
