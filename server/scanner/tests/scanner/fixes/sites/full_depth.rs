//! Vulnerabilities that only a full scan finds, by a callback or in a browser.

use std::sync::Arc;

use parapet_scanner::{Depth, Plan};

use super::{Site, linked, menu, page, status};
use crate::{browser::in_browser, checks::bench::CallLog};

pub async fn callbacks() -> Site {
    let calls = Arc::new(CallLog::start().await);
    let listener = calls.clone();
    let site = Site::new([linked(("server-side-request", "/cover"))], move |visit, is_repaired| match visit
        .path
        .as_str()
    {
        "/" => page(&menu(["/hours?day=1", "/cover?picture=atlas"])),
        "/hours" => page("Open from nine"),
        "/cover" => {
            if !is_repaired {
                listener.fetch(visit.get("picture"));
            }
            page("Here is its cover")
        }
        _ => status(404),
    });
    let settings = move |plan| Plan { depth: Depth::Full, callbacks: Some(calls.clone()), ..plan };
    Site { settings: Box::new(settings), ..site }
}

pub async fn scripts() -> Site {
    let site = Site::new([linked(("dom-xss", "/viewer"))], |visit, is_repaired| match visit.path.as_str() {
        "/" => page(&menu(["/hours", "/viewer"])),
        "/hours" => page("Open from nine"),
        "/viewer" => {
            let sink = if is_repaired { "textContent" } else { "innerHTML" };
            let script = format!("out.{sink} = decodeURIComponent(location.hash.slice(1))");
            page(&format!("<div id=out></div><script>{script}</script>")).without("content-security-policy")
        }
        _ => status(404),
    });
    Site { settings: Box::new(in_browser_too), ..site }
}

fn in_browser_too(mut plan: Plan) -> Plan {
    let with_browser = in_browser(plan.target.url().as_str(), &[]);
    plan.limits.request_time = with_browser.limits.request_time;
    Plan { depth: with_browser.depth, browser: with_browser.browser, ..plan }
}
