// The pass-through page. A link from another site arrives without the SameSite=Strict cookies, and
// no page request carries the refresh cookie; requests made from here carry both.

import { element } from "./page.js";
import { askToSignIn, renew } from "./session.js";

const waiting = element("resume", HTMLElement);
const next = waiting.dataset.next ?? "/";

try {
  if (await renew()) location.replace(next + location.hash);
  else askToSignIn(next);
} catch {
  waiting.hidden = true;
  element("unavailable", HTMLElement).hidden = false;
}
