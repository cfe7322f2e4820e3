//! The gate's runs, newest first, each with the reason for its verdict.

use cynic::QueryBuilder;
use leptos::prelude::*;

use crate::{
    api::{
        PageVariables, PollRate,
        gate::{GateResult, Verdict, VerdictsQuery},
        keep_current, load,
    },
    paths,
    ui::{Badge, Card, Empty, Icon, Time, Tone, pages, query_value, table, text},
};

pub fn verdicts() -> AnyView {
    let after = query_value("after");
    load(move || VerdictsQuery::build(PageVariables { after: after.get() }), card)
}

fn card(VerdictsQuery { gate_verdicts: list }: VerdictsQuery) -> AnyView {
    keep_current(PollRate::busy_if(list.nodes.iter().any(|run| run.verdict.is_none())));
    let pages = pages(paths::GATE, &list.page_info);
    let content = if list.nodes.is_empty() {
        view! { <Empty icon=Icon::Gate heading="No verdicts yet" explanation="Paste one of the snippets below into a pipeline." /> }.into_any()
    } else {
        table(&["Verdict", "Build", "Reason"], list.nodes.into_iter().map(row).collect())
    };
    view! { <Card heading="Verdicts" flush=true>{content}{pages}</Card> }.into_any()
}

fn row(run: GateResult) -> AnyView {
    let (label, icon, tone) = match run.verdict {
        Some(Verdict::Pass) => ("Pass", Icon::Check, Tone::Good),
        Some(Verdict::Fail) => ("Fail", Icon::Cross, Tone::Danger),
        None => ("Running", Icon::Clock, Tone::Info),
    };
    let commit = run.commit.map(|commit| commit.chars().take(12).collect());
    let build = [run.branch, commit, run.as_target.map(|parent| format!("preview of {parent}"))];
    let build: String = build.into_iter().flatten().map(|part| format!(" · {part}")).collect();
    view! {
        <tr>
            <td><Badge label icon tone /></td>
            <td class="lead">
                <a class="row-link" href=paths::scan(run.scan_id.inner())>{text::visible(&run.target)}</a>
                <span class="detail"><Time at=run.created_at />{text::visible(&build)}</span>
            </td>
            <td class="prose">{text::visible(&run.reason)}</td>
        </tr>
    }
    .into_any()
}
