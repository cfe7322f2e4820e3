// Starts a signed-in page: the sign-out button at once, then the WebAssembly if this build has it.

import { signOut } from "./session.js";
import "./downloads.js";
// Before focus.js, which sees to the focus only if the list of findings has not.
import "./triage.js";
import "./focus.js";

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.closest("#sign-out"))) return;
  signOut().then(
    () => {
      location.assign("/sign-in");
    },
    () => {
      alert("Parapet cannot be reached, so you are still signed in. Try again in a moment.");
    },
  );
});

// On a phone the navigation is a popover, which would stay open over the page that it leads to.
document.querySelector("#menu")?.addEventListener("click", ({ target, currentTarget: menu }) => {
  if (menu instanceof HTMLElement && target instanceof Element && target.closest("a"))
    menu.togglePopover(false);
});

const loader = document.querySelector("link#dashboard");
if (loader instanceof HTMLLinkElement) {
  /** @type {unknown} */
  const module = await import(loader.href);
  const dashboard = /** @type {{ default(): Promise<unknown>, hydrate(): void }} */ (module);
  await dashboard.default();
  dashboard.hydrate();
}
