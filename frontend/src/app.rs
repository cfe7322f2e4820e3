//! The routes of the signed-in dashboard.

use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::path;

use crate::frame::Frame;
use crate::pages::{
    ApiKeys, DiffPage, FindingList, FindingPage, NewScan, NotFound, ScanList, ScanPage, TriagePolicyPage,
};
use crate::pages::{EditTarget, NewTarget, TargetList, TargetPage};

#[component]
pub fn App() -> AnyView {
    provide_meta_context();
    view! {
        <Title formatter=|page| format!("{page} · Parapet") />
        <Router>
            <Frame>
                <FlatRoutes fallback=NotFound>
                    <Route path=path!("/scans") view=ScanList />
                    <Route path=path!("/scans/new") view=NewScan />
                    <Route path=path!("/scans/:id") view=ScanPage />
                    <Route path=path!("/scans/:id/changes") view=DiffPage />
                    <Route path=path!("/settings/triage") view=TriagePolicyPage />
                    <Route path=path!("/targets") view=TargetList />
                    <Route path=path!("/targets/new") view=NewTarget />
                    <Route path=path!("/targets/:id") view=TargetPage />
                    <Route path=path!("/targets/:id/edit") view=EditTarget />
                    <Route path=path!("/findings") view=FindingList />
                    <Route path=path!("/findings/:id") view=FindingPage />
                    <Route path=path!("/settings/api-keys") view=ApiKeys />
                </FlatRoutes>
            </Frame>
        </Router>
    }
    .into_any()
}
