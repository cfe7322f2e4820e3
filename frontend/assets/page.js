// The small things that scripts do to a page.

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
 * Copies an element's text and says whether that worked. Where the clipboard is out of reach, as
 * over plain HTTP, it selects the text instead, for the keyboard to copy.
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
