// Puts the API's messages and times into the reader's terms.

/**
 * The label of the control that the API calls `name`.
 * @param {ParentNode} scope
 * @param {string} name
 */
export function labelOf(scope, name) {
  const quoted = CSS.escape(name);
  const control = scope.querySelector(`main :is([name="${quoted}"], [name$=".${quoted}"]):not([type=radio])`);
  if (!control) return undefined;
  const label = control.closest("label") ?? document.querySelector(`label[for="${CSS.escape(control.id)}"]`);
  return (label?.querySelector("strong, span") ?? label)?.textContent;
}

/** For a field that has no control on this page. */
function inWords(/** @type {string} */ name) {
  return name.includes(".") ? name : name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/**
 * Replaces the API's names of fields, such as `spec_url`, with the labels that they have on this page.
 * @param {string} message
 * @param {ParentNode} [scope]
 */
export function withLabels(message, scope = document) {
  return message
    .replace(/^[a-z_.]+(?=: )/, (name) => labelOf(scope, name) ?? inWords(name))
    .replace(/(?<![\w/.=?-])`?([a-z]+(?:_[a-z]+)+)`?(?![\w/=-])/g, (whole, /** @type {string} */ name) => {
      const label = labelOf(scope, name);
      return label ? `“${label}”` : whole;
    });
}

const FORMAT = new Intl.DateTimeFormat("en-US", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
  timeZoneName: "short",
});

/** Such as `15 Jan 2030, 09:30 GMT+1`, in the reader's time zone. */
export function localTime(/** @type {number} */ milliseconds) {
  const parts = FORMAT.formatToParts(milliseconds);
  return "day month year, hour:minute timeZoneName".replace(
    /\w+/g,
    (type) => parts.find((part) => part.type === type)?.value ?? "",
  );
}
