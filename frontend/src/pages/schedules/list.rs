//! Every schedule of the organisation.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{PageVariables, PollRate, keep_current, load_or, schedules::ScheduleListQuery},
    pages::playbooks,
    paths,
    ui::{PageHeader, query_value},
};

#[component]
pub fn ScheduleList() -> AnyView {
    let after = query_value("schedules-after");
    let show = move |ScheduleListQuery { me, schedules }| {
        keep_current(PollRate::Idle);
        super::card(schedules, paths::SCHEDULES, after.get().is_some(), me.role.can_scan())
    };
    let summary =
        view! { <span>"Each is added on the page of its " <a href=paths::PLAYBOOKS>"playbook"</a> "."</span> }
            .into_any();
    view! {
        <Title text="Schedules" />
        <PageHeader heading="Schedules" summary />
        {load_or(move || ScheduleListQuery::build(PageVariables { after: after.get() }), show, playbooks::limit)}
    }
    .into_any()
}
