//! What to fix first, and why.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApplicationPageVariables,
        intelligence::{FeedStanding, PrioritiesQuery, Priority, PriorityFactor, RiskEffect},
        load_or,
    },
    paths,
    ui::{SeverityBadge, applications, query_value, text},
};

const SUMMARY: &str = "What to fix first, with the reasons, and how far each fix would lower the risk.";
const NONE: [&str; 2] =
    ["Nothing to fix", "No finding above info is open. This covers only what has been scanned."];

#[component]
pub fn Priorities() -> AnyView {
    let after = query_value("after");
    let application = query_value(applications::NAME);
    let query = move || {
        PrioritiesQuery::build(ApplicationPageVariables {
            application: application.get(),
            after: after.get(),
        })
    };
    view! { <Title text="Priorities" /> {super::header(paths::PRIORITIES, SUMMARY)} {applications::filter(paths::PRIORITIES)}
        {load_or(query, list, super::limit)} }.into_any()
}

fn list(PrioritiesQuery { priorities, threat_feeds }: PrioritiesQuery) -> AnyView {
    let feed_status = |FeedStanding { feed, loaded_at }: FeedStanding| match loaded_at {
        Some(at) => format!("{} was loaded on {}.", feed.label(), at.format("%-d %b %Y")),
        None => format!("{} is not used: the operator has not loaded it.", feed.label()),
    };
    let feeds = threat_feeds.into_iter().map(feed_status).collect::<Vec<_>>().join(" ");
    let items = priorities.nodes.into_iter().map(priority).collect();
    let card = super::card(items, IntoAny::into_any, (paths::PRIORITIES, &priorities.page_info), NONE);
    view! { {card} <p class="hint">{feeds}</p> }.into_any()
}

fn priority(Priority { rank, score, factors, risk, finding }: Priority) -> AnyView {
    let factor =
        |it: PriorityFactor| view! { <li><b>{format!("{:+}", it.points)}</b>{it.reason}</li> }.into_any();
    view! {
        <article class="priority">
            <span class="rank">{rank}</span>
            <div>
                <h2><SeverityBadge severity=finding.severity /><a href=paths::finding(finding.id.inner(), None)>{text::visible(&finding.title)}</a></h2>
                <p class="hint place">{text::visible(&finding.url)}</p>
                <ul class="factors">{factors.into_iter().map(factor).collect::<Vec<_>>()}</ul>
            </div>
            {effect(score, risk)}
        </article>
    }
    .into_any()
}

fn effect(score: i32, risk: RiskEffect) -> AnyView {
    view! {
        <dl class="effect">
            <div><dt>"Points"</dt><dd>{score}</dd></div>
            <div><dt>"Its origin's risk, if fixed"</dt><dd>{format!("{} → {}", risk.origin_now, risk.origin_after)}</dd></div>
            <div><dt>"Its share of that risk"</dt><dd>{format!("{}%", risk.origin_share)}</dd></div>
            <div><dt>"Overall risk, if fixed with all above"</dt><dd>{format!("{} → {}", risk.organisation_now, risk.organisation_after)}</dd></div>
        </dl>
    }
    .into_any()
}
