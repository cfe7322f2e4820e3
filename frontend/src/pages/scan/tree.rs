//! The site as a scan saw it: each origin and path, with what was tested, skipped and found there.

use std::{iter::Peekable, vec::IntoIter};

use cynic::{Id, QueryBuilder};
use leptos::prelude::*;

use crate::{
    api::{
        IdVariables,
        findings::Severity,
        load,
        site_tree::{SiteNode, SiteTreeQuery},
    },
    paths,
    ui::{Card, SeverityBadge, text},
};

const MAX_SEARCH_LENGTH: usize = 100;

pub fn site_tree(scan: Id) -> AnyView {
    let own = scan.clone();
    let show = move |SiteTreeQuery { site_tree: tree }| {
        if tree.nodes.is_empty() {
            return ().into_any();
        }
        let aside =
            view! { <span class="hint">"Each line's counts include the paths under it"</span> }.into_any();
        let origins = branches(&mut tree.nodes.into_iter().peekable(), own.inner(), &[], tree.left_out);
        view! { <Card heading="Site tree" aside flush=true><div class="site-tree">{origins}</div></Card> }
            .into_any()
    };
    load(move || SiteTreeQuery::build(IdVariables { id: scan.clone() }), show)
}

/// Consumes and renders the children of the path `above`, each with its descendants.
fn branches(nodes: &mut Peekable<IntoIter<SiteNode>>, scan: &str, above: &[&str], left_out: i32) -> AnyView {
    let mut items = Vec::new();
    let level = above.len() as i32;
    while let Some(node) = nodes.next_if(|node| node.level == level) {
        let is_leaf = node.left_out == 0 && nodes.peek().is_none_or(|next| next.level <= level);
        let names = [above, &[&node.name]].concat();
        items.push(if is_leaf {
            view! { <li><div class="twig">{line(&node, Some(findings_at(scan, &names)))}</div></li> }.into_any()
        } else {
            let open = level == 0 || node.failed > 0 || node.findings.total() > 0;
            let under = branches(nodes, scan, &names, node.left_out);
            view! { <li><details open=open><summary class="twig">{line(&node, None)}</summary>{under}</details></li> }.into_any()
        });
    }
    let more = || view! { <li class="twig hint">{format!("And {left_out} more, listed in the coverage ledger")}</li> };
    view! { <ul>{items}{(left_out > 0).then(more)}</ul> }.into_any()
}

/// The URL of a search for findings at this path. Placeholder segments such as `{id}` are left out.
fn findings_at(scan: &str, names: &[&str]) -> String {
    let segment = |name: &&str| if name.contains('{') { " ".to_owned() } else { format!("/{name}") };
    let search: String =
        names[1..].iter().map(segment).collect::<String>().chars().take(MAX_SEARCH_LENGTH).collect();
    paths::with_query(
        paths::FINDINGS,
        &[("scan", Some(scan)), ("origin", Some(names[0])), ("q", Some(search.trim()))],
    )
}

/// A collapsible line has no link, because interactive elements must not be nested.
fn line(node: &SiteNode, findings: Option<String>) -> AnyView {
    let name = format!("{}{}", if node.level == 0 { "" } else { "/" }, text::visible(&node.name));
    let worst = Severity::ALL.into_iter().find(|severity| node.findings.of(*severity) > 0);
    let found = worst.map(|severity| {
        let count = text::count(node.findings.total(), "finding");
        let count = match findings {
            Some(href) => view! { <a href=href>{count}</a> }.into_any(),
            None => count.into_any(),
        };
        view! { <span class="found">{count}<SeverityBadge severity /></span> }
    });
    let counts = [
        (node.tested, "tested"),
        (node.skipped, "skipped"),
        (node.pending, "pending"),
        (node.failed, "failed"),
    ];
    let counts = counts.map(|(count, outcome)| {
        (count > 0).then(|| view! { <span class=outcome>{format!("{count} {outcome}")}</span> }.into_any())
    });
    view! {
        <code>{name}</code>
        <span class="methods">{text::visible(&node.methods.join(" "))}</span>
        {found}
        <span class="counts">{counts}</span>
    }
    .into_any()
}
