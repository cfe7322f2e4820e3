// Puts the API's messages and times into the reader's terms.

/** The label of the control that the API calls `name`. */
function labelOf(/** @type {string} */ name) {
  const quoted = CSS.escape(name);
  const control = document.querySelector(`main :is([name="${quoted}"], [name$=".${quoted}"]):not([type=radio])`);
  const label = /** @type {Partial<HTMLInputElement> | null} */ (control)?.labels?.[0];
  return (label?.querySelector("strong, span") ?? label)?.textContent;
}

/** Replaces the API's names of fields, such as `spec_url`, with the labels that they have on this page. */
export function withLabels(/** @type {string} */ message) {
  return message
    .replace(/^[a-z_.]+(?=: )/, (name) => labelOf(name) ?? name)
    .replace(/(?<![\w/.=?-])`?([a-z]+(?:_[a-z]+)+)`?(?![\w/=-])/g, (whole, /** @type {string} */ name) => {
      const label = labelOf(name);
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
