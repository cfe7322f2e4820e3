// Tracks what the user has changed in each form, and carries it over when the form is rendered again.
//
// A control is changed if it differs from what it was rendered with. A form that replaces one with the same key, in the
// same task, inherits its changes. Any other form starts as it was rendered.

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */
/** @typedef {{ rendered: string, value: string }} Change */
/**
 * @typedef {object} Draft
 * @property {HTMLFormElement} form
 * @property {Map<string, Change>} inherited Changes whose controls have not appeared yet.
 * @property {Map<Control, string>} submitted
 * @property {string} rows The repeated rows that it was rendered or saved with.
 * @property {boolean} isSaved
 * @property {boolean} hasConflict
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

/** @param {Draft} draft */
function restore(draft) {
  for (const control of controls(draft.form)) {
    const change = draft.inherited.get(keyOf(control));
    if (!change) continue;
    draft.inherited.delete(keyOf(control));
    draft.hasConflict ||= ![change.rendered, change.value].includes(rendered(control));
    setValue(control, change.value);
    control.closest("details")?.setAttribute("open", "");
  }
  draft.report(false);
}

/**
 * Starts tracking a form. `listener` gets its state, which may be empty, and whether the user has just edited it.
 * @param {HTMLFormElement} form
 * @param {string} key Names the record and what the form does to it.
 * @param {(state: "" | "unsaved" | "saved" | "conflict", isEdit: boolean) => void} listener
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
    isSaved: earlier?.isSaved ?? false,
    hasConflict: earlier?.hasConflict ?? false,
    report(isEdit) {
      const isUnsaved = controls(form).some(isChanged) || rowsOf(form) !== draft.rows;
      if (isUnsaved) listener(draft.hasConflict ? "conflict" : "unsaved", isEdit);
      else listener(draft.isSaved ? "saved" : "", isEdit);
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
  if (draft) draft.submitted = new Map(controls(form).map((control) => [control, valueOf(control)]));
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
  Object.assign(draft, { rows: rowsOf(form), isSaved: true, hasConflict: false });
  draft.report(false);
}

function forgetRemoved() {
  for (const [key, { form }] of drafts) if (!form.isConnected) drafts.delete(key);
}

new MutationObserver(() => {
  if ([...drafts.values()].some(({ form }) => !form.isConnected)) setTimeout(forgetRemoved);
}).observe(document.body, { childList: true, subtree: true });
