//! API keys, with which CI and scripts act for the organisation.

mod create;
mod issued;
mod table;

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError, PageVariables,
        keys::{IssuedApiKey, KeyListQuery},
        load_or,
    },
    paths,
    ui::{Card, Locked, PageHeader, Pager, query_value},
};

#[component]
pub fn ApiKeys() -> AnyView {
    let after = query_value("after");
    let query = move || KeyListQuery::build(PageVariables { after: after.get() });
    let summary = "Keys let CI and scripts act for your organisation, within the scopes that you give them.";
    view! {
        <Title text="API keys" />
        <PageHeader heading="API keys" parent=("Settings", paths::SETTINGS.to_owned()) summary=summary.into_any() />
        {load_or(query, move |data| page(data, after.get().is_some()), role_limit)}
    }
    .into_any()
}

fn role_limit(error: &ApiError) -> Option<AnyView> {
    let heading = "Managing API keys needs the admin role";
    let explanation = "A key acts for the whole organisation. Ask one of its admins to create one for you.";
    error.is("forbidden").then(|| view! { <Locked heading explanation /> }.into_any())
}

fn page(KeyListQuery { deployment, api_keys }: KeyListQuery, paged: bool) -> AnyView {
    let first = paged.then(|| paths::API_KEYS.to_owned());
    let next =
        api_keys.page_info.next().map(|after| paths::with_query(paths::API_KEYS, &[("after", Some(&after))]));
    let keys = RwSignal::new(api_keys.nodes);
    // The secret lives only here, until it is dismissed or the page is left.
    let issued = RwSignal::new(None::<IssuedApiKey>);
    let on_created = Callback::new(move |created: IssuedApiKey| {
        keys.update(|keys| keys.insert(0, created.api_key.clone()));
        issued.set(Some(created));
    });
    let top = move || match issued.get() {
        Some(created) => issued::panel(created, &deployment, move || issued.set(None)),
        None => create::form(on_created),
    };
    view! {
        {top}
        <Card heading="Keys" flush=true>{table::table(keys)}<Pager first next /></Card>
    }
    .into_any()
}
