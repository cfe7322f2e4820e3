//! The page that leads to each setting that the user may use, and to the reference material.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        account::{PermissionsQuery, Role},
        load,
        sso::ConnectionQuery,
    },
    paths,
    ui::{Card, Icon, PageHeader},
};

/// A link's label, URL, icon and explanation.
type Entry = (&'static str, &'static str, Icon, &'static str);

const ORGANISATION: &[Entry] = &[
    ("Members", paths::MEMBERS, Icon::People, "Who belongs to it, and in which role"),
    ("Triage policy", paths::TRIAGE_POLICY, Icon::Check, "When findings are due, and who may accept one"),
    ("Plan and data", paths::PLAN, Icon::Gauge, "The quota of scans, and the export"),
];
const FOR_ADMINS: &[Entry] = &[
    ("API keys", paths::API_KEYS, Icon::Key, "For CI and scripts"),
    ("Audit log", paths::AUDIT_LOG, Icon::Clock, "Who did what"),
];
const PASSWORD: Entry = ("Password", paths::PASSWORD, Icon::Lock, "Change your own");
const SSO: Entry = ("Single sign-on", paths::SSO, Icon::Shield, "Sign in through an identity provider");
const REFERENCE: &[Entry] = &[
    ("Checks", paths::CHECKS, Icon::Search, "What a scan looks for"),
    ("API reference", paths::API_DOCS, Icon::Book, "Every REST route"),
    ("GraphQL IDE", paths::GRAPHQL, Icon::Braces, "Try queries on your own data"),
];

#[component]
pub fn Settings() -> AnyView {
    let show = |PermissionsQuery { me }| {
        let for_admins = if me.role == Role::Admin { FOR_ADMINS } else { &[] };
        card("Your organisation", &[ORGANISATION, for_admins].concat())
    };
    view! {
        <Title text="Settings" />
        <PageHeader heading="Settings" />
        {load(|| PermissionsQuery::build(()), show)}
        {load(|| ConnectionQuery::build(()), signing_in)}
        {card("Reference", REFERENCE)}
    }
    .into_any()
}

fn signing_in(ConnectionQuery { sso_connection }: ConnectionQuery) -> AnyView {
    card("Signing in", if sso_connection.has_password { &[PASSWORD, SSO] } else { &[SSO] })
}

fn card(heading: &'static str, entries: &[Entry]) -> AnyView {
    let link = |&(label, href, icon, explanation): &Entry| {
        let rel = href.starts_with("/api/").then_some("external");
        view! { <li>{icon.view()}<a href=href rel=rel>{label}</a><span class="hint">{explanation}</span></li> }
    };
    let links: Vec<_> = entries.iter().map(link).collect();
    view! { <Card heading><ul class="settings">{links}</ul></Card> }.into_any()
}
