//! The plan, today's use of its quota, and the export.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        account::{Role, Usage},
        load,
        organisation::{Overview, OverviewQuery},
    },
    paths,
    ui::{Card, PageHeader, Time},
};

#[component]
pub fn PlanAndData() -> AnyView {
    view! {
        <Title text="Plan and data" />
        <PageHeader heading="Plan and data" parent=("Settings", paths::SETTINGS.to_owned()) />
        {load(|| OverviewQuery::build(()), page)}
    }
    .into_any()
}

fn page(OverviewQuery { me }: OverviewQuery) -> AnyView {
    let Overview { id, name, plan, usage: Usage { scans_today, daily_limit, resets_at } } = me.organisation;
    let id = id.into_inner();
    let download = if me.role == Role::Admin {
        let href = format!("/api/v1/orgs/{id}/export");
        view! { <p><a class="button" href=href rel="external" data-download="">"Download the export"</a></p> }
            .into_any()
    } else {
        view! { <p class="hint">"Downloading it needs the admin role."</p> }.into_any()
    };
    view! {
        <dl class="card facts">
            <div><dt>"Organisation"</dt><dd>{name}</dd></div>
            <div><dt>"Number"</dt><dd>{id}</dd></div>
            <div><dt>"Plan"</dt><dd>{plan.label()}</dd></div>
        </dl>
        <Card heading="Usage">
            <p><strong>{format!("{scans_today} of {daily_limit} scans")}</strong>" used today"</p>
            <progress aria-label="Quota used" value=scans_today max=daily_limit.max(1) />
            <p class="hint">
                "The count resets on " <Time at=resets_at />
                ". The server's operator can change the plan with " <code>"parapet admin set-plan"</code> "."
            </p>
        </Card>
        <Card heading="Export">
            <p>
                "One JSON file with all of the organisation's data, from members to findings and their proof. "
                "Passwords, keys and credentials are left out."
            </p>
            {download}
        </Card>
    }
    .into_any()
}
