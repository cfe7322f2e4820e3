//! Times and dates. The server renders them in UTC, and the browser then in the reader's zone.

use chrono::{NaiveTime, TimeDelta};
use leptos::prelude::*;

use crate::{api::DateTime, browser};

#[component]
pub fn Time(
    at: DateTime,
    /// Leaves out the time of day.
    #[prop(optional)]
    day_only: bool,
) -> AnyView {
    let interactive = browser::interactive();
    let words = move || {
        let mut words = match interactive.get() {
            true => browser::local_time(at.timestamp_millis() as f64),
            false => at.format("%-d %b %Y, %H:%M UTC").to_string(),
        };
        words.truncate(words.find(',').filter(|_| day_only).unwrap_or(words.len()));
        words
    };
    view! { <time datetime=at.to_rfc3339()>{words}</time> }.into_any()
}

/// The end of a period. One that was given as a date is shown as that date, in every zone.
pub fn end_of_period(at: DateTime) -> AnyView {
    match at.time() == NaiveTime::MIN {
        true => {
            view! { <time datetime=at.to_rfc3339()>{last_day(at).format("%-d %b %Y").to_string()}</time> }
                .into_any()
        }
        false => view! { <Time at /> }.into_any(),
    }
}

/// The last day, in UTC, of a period that ends at this time.
pub fn last_day(end: DateTime) -> chrono::NaiveDate {
    (end - TimeDelta::seconds(1)).date_naive()
}

/// False until hydration, because the server and the browser must render the same elements.
pub fn has_passed(at: Option<DateTime>) -> impl Fn() -> bool + Copy + Send + Sync {
    let interactive = browser::interactive();
    move || {
        interactive.get() && at.is_some_and(|at| at.timestamp_millis() as f64 <= web_sys::js_sys::Date::now())
    }
}
