// Asks before a form's change destroys something.

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {object} properties
 */
const add = (parent, tag, properties) =>
  Object.assign(parent.appendChild(document.createElement(tag)), properties);

/**
 * Resolves to whether the user chose `answer`.
 * @param {string} question
 * @param {string} consequence
 * @param {string} answer
 * @returns {Promise<boolean>}
 */
export function ask(question, consequence, answer) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = question;
  add(dialog, "h2", { textContent: question });
  add(dialog, "p", { textContent: consequence });
  const actions = add(dialog, "div", { className: "actions" });
  const close = (/** @type {string} */ value) => dialog.close.bind(dialog, value);
  add(actions, "button", { className: "button", textContent: "Cancel", onclick: close("") });
  add(actions, "button", { className: "button danger", textContent: answer, onclick: close("yes") });
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** Whether two addresses, as people type them, certainly have one origin. */
export function isSameOrigin(/** @type {string} */ one, /** @type {string} */ other) {
  const originOf = (/** @type {string} */ typed) =>
    URL.parse(typed.includes("://") ? typed : `https://${typed.trim()}`)?.origin;
  return originOf(one) !== undefined && originOf(one) === originOf(other);
}
