//! The issues that triggers have opened for a finding.

use leptos::prelude::*;

use crate::{
    api::findings::Ticket,
    ui::{Card, table, text},
};

pub fn tickets(tickets: Vec<Ticket>) -> AnyView {
    let rows: Vec<_> = tickets.into_iter().map(row).collect();
    (!rows.is_empty())
        .then(|| view! { <Card heading="Tickets" flush=true>{table(&["Ticket", "State"], rows)}</Card> })
        .into_any()
}

fn row(Ticket { url, is_closed, problem }: Ticket) -> AnyView {
    // The tracker gave the URL, so any other scheme stays text.
    let is_web = ["https://", "http://"].iter().any(|scheme| url.starts_with(scheme));
    let problem = problem
        .map(|why| view! { <span class="detail">"It is not being followed. " {text::visible(&why)}</span> });
    view! {
        <tr>
            <td class="lead"><a href=is_web.then(|| url.clone()) rel="noreferrer" target="_blank">{text::visible(&url)}</a>{problem}</td>
            <td>{if is_closed { "Closed" } else { "Open" }}</td>
        </tr>
    }
    .into_any()
}
