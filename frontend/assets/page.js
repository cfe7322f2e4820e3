// Small DOM functions: finding elements, copying text, and reading and downloading files.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no #${id}.`);
  return found;
}

/**
 * Copies an element's text and returns whether that worked. If the clipboard is unavailable, as over plain
 * HTTP, it selects the text instead, so that the user can copy it.
 * @param {Element} source
 */
export async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    return true;
  } catch {
    getSelection()?.selectAllChildren(source);
    return false;
  }
}

/**
 * Reads the chosen file. `FileReader` honours a byte-order mark, so UTF-16 works, whereas `File.text()` would
 * assume UTF-8.
 * @param {HTMLInputElement} input
 * @param {number} mostBytes
 * @returns {Promise<string | undefined>} Nothing if no file is chosen.
 */
export function readFile(input, mostBytes) {
  const file = input.files?.[0];
  if (!file) return Promise.resolve(undefined);
  if (file.size > mostBytes) return Promise.reject(new RangeError("The file is too large."));
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      resolve(/** @type {string} */ (reader.result));
    };
    reader.onerror = () => {
      reject(new Error("The file could not be read."));
    };
    reader.readAsText(file);
  });
}

/**
 * Saves a file.
 * @param {string} name
 * @param {string | Blob} content
 */
export function download(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

/**
 * Fills in an input as if the user had typed the value.
 * @param {HTMLInputElement} input
 * @param {string} value
 */
export function enter(input, value) {
  input.value = value;
  input.focus();
  input.dispatchEvent(new Event("input", { bubbles: true }));
}
