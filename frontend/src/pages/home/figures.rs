//! The row of headline figures.

use chrono::TimeDelta;
use leptos::prelude::*;

use super::open_findings;
use crate::{api::dashboard::Dashboard, paths, ui::text};

pub fn headline(posture: &Dashboard) -> AnyView {
    let period = format!("in {}", text::count(posture.days, "day"));
    let (fixes, seconds) = posture.time_to_fix.iter().fold((0, 0), |(fixes, seconds), it| {
        (fixes + i64::from(it.fixed), seconds + i64::from(it.fixed) * i64::from(it.mean_seconds))
    });
    let mean =
        seconds.checked_div(fixes).map_or("–".to_owned(), |mean| text::duration(TimeDelta::seconds(mean)));
    let reopened = match posture.reopened.total() {
        0 => period.clone(),
        reopened => format!("{period}, and {reopened} reopened"),
    };
    let urgent = format!("{} critical or high", posture.open.critical + posture.open.high);
    let first_day = posture.trend.first().map(|first| first.day.to_string());
    let since = |name| Some(super::narrowed(paths::FINDINGS, &[(name, first_day.as_deref())]));
    let tiles = [
        (
            "Open",
            posture.open.total().to_string(),
            urgent,
            Some(super::narrowed(paths::FINDINGS, &[("status", Some("open"))])),
        ),
        (
            "Overdue",
            posture.overdue.total().to_string(),
            "past their due date".to_owned(),
            Some(open_findings("overdue", "yes")),
        ),
        ("New", posture.found.total().to_string(), reopened, since("found_since")),
        ("Fixed", posture.fixed.total().to_string(), period, since("fixed_since")),
        ("Time to fix", mean, "on average".to_owned(), None),
    ]
    .map(|(label, figure, note, href)| {
        let content = view! { <span>{label}</span><strong>{figure}</strong><span class="hint">{note}</span> }
            .into_any();
        match href {
            Some(href) => view! { <a class="tile" href=href>{content}</a> }.into_any(),
            None => view! { <div class="tile">{content}</div> }.into_any(),
        }
    });
    view! { <section class="card headline" aria-label="Findings"><div class="tiles">{tiles}</div></section> }
        .into_any()
}
