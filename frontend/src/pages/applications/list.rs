//! The applications, each with its owner and its risk.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        PageVariables,
        applications::{Application, ApplicationListQuery},
        load,
    },
    paths,
    ui::{Empty, Icon, PageHeader, SeverityTally, pages, query_value, table, text},
};

#[component]
pub fn ApplicationList() -> AnyView {
    let after = query_value("after");
    let query = move || ApplicationListQuery::build(PageVariables { after: after.get() });
    view! {
        <Title text="Applications" />
        {load(query, page)}
    }
    .into_any()
}

fn page(ApplicationListQuery { me, applications }: ApplicationListQuery) -> AnyView {
    let pages = pages(paths::APPLICATIONS, &applications.page_info);
    let content = if applications.nodes.is_empty() {
        let explanation =
            "An application groups targets, domains and repositories, and gives their findings an owner.";
        view! { <Empty icon=Icon::Layers heading="No applications yet" explanation /> }.into_any()
    } else {
        table(
            &["Application", "Owner", "Open findings", "Risk"],
            applications.nodes.into_iter().map(row).collect(),
        )
    };
    let new = me.can_manage().then(|| {
        view! { <a class="button primary" href=paths::NEW_APPLICATION>{Icon::Plus.view()}"New application"</a> }
    });
    let summary = "What each team answers for.".into_any();
    view! {
        <PageHeader heading="Applications" summary>{new}</PageHeader>
        <div class="card">{content}{pages}</div>
    }
    .into_any()
}

fn row(application: Application) -> AnyView {
    let Application { id, name, owner, importance, open, risk_score, .. } = application;
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::application(id.inner())>{text::visible(&name)}</a>
                <span class="detail">{format!("{} importance", importance.label())}</span>
            </td>
            <td class="muted">{owner.unwrap_or_else(|| "No owner".to_owned())}</td>
            <td><SeverityTally counts=open /></td>
            <td class="number" data-label="Risk">{risk_score}</td>
        </tr>
    }
    .into_any()
}
