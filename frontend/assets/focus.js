// Keeps the focus in place when the element that has it is rendered again, or near it when that is removed.

/** @type {{ element: HTMLElement, page: string, name: string, scopes: string[] } | undefined} */
let last;

const SCOPE = "tr, [aria-label]";

/** Tells an element from its neighbours. */
function nameOf(/** @type {Element} */ element) {
  const words = element.matches("tr") ? element.querySelector(".lead > *") : element;
  const isTick = element.matches("[type=checkbox], [type=radio]");
  const given = ["name", "href", "aria-label"].map((name) => element.getAttribute(name)).find(Boolean);
  return [element.tagName, given ?? words?.textContent, isTick && element.getAttribute("value")].join();
}

/** The names of the rows, forms and cards around an element, from the inside out. */
function scopesOf(/** @type {Element} */ element) {
  const scopes = [];
  for (let it = element.parentElement?.closest(SCOPE); it; it = it.parentElement?.closest(SCOPE)) {
    scopes.push(nameOf(it));
  }
  return scopes;
}

const inMain = (/** @type {string} */ selector) =>
  [...document.querySelectorAll(`main :is(${selector})`)].filter((it) => it instanceof HTMLElement);

function lost() {
  const isLost = last?.page === location.pathname && !last.element.isConnected;
  return isLost && document.activeElement === document.body ? last : undefined;
}

/** A link in the content goes with its page, so the keyboard starts again from the new page's content. */
function focusNewPage() {
  const hasLeft = last && last.page !== location.pathname && !last.element.isConnected;
  if (hasLeft && document.activeElement === document.body)
    document.querySelector("main")?.focus({ preventScroll: true });
}

function focusReplacement() {
  const was = lost();
  if (!was) return;
  const twin = inMain(was.element.tagName).find(
    (it) => nameOf(it) === was.name && scopesOf(it).join() === was.scopes.join(),
  );
  twin?.focus({ preventScroll: true });
  if (twin instanceof HTMLInputElement && twin.selectionStart !== null)
    twin.selectionStart = twin.value.length;
}

function focusNearest() {
  focusReplacement();
  const was = lost();
  if (!was) return;
  const around = inMain(SCOPE);
  const nearest = was.scopes.map((name) => around.find((it) => nameOf(it) === name)).find(Boolean);
  if (nearest?.tabIndex === -1) nearest.setAttribute("tabindex", "-1");
  (nearest ?? document.querySelector("main"))?.focus({ preventScroll: true });
}

document.addEventListener("focusin", ({ target: element }) => {
  const isContent = element instanceof HTMLElement && element.closest("main");
  last = isContent
    ? { element, page: location.pathname, name: nameOf(element), scopes: scopesOf(element) }
    : undefined;
});

document.addEventListener("pointerdown", ({ target }) => {
  if (!(target instanceof Node && last?.element.contains(target))) last = undefined;
});

new MutationObserver(() => {
  focusNewPage();
  focusReplacement();
  // A new button is disabled until its component has started.
  if (lost()) setTimeout(focusNearest);
}).observe(document.body, { childList: true, subtree: true, attributeFilter: ["disabled"] });
