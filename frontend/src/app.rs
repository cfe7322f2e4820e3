//! The routes of the signed-in dashboard.

use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::{
    components::{FlatRoutes, Route, Router},
    path,
};

use crate::{
    api::provide_page_queries,
    frame::Frame,
    pages::{
        ApiKeys, ApiScan, ApplicationList, ApplicationPage, AssetList, AssetPage, AttackChains, AuditLog,
        ChangeList, CheckList, CompliancePage, Components, Correlations, DiffPage, DomainList, DomainPage,
        EditApplication, EditFinding, EditPlaybook, EditTarget, EditTrigger, FindingList, FindingPage,
        FrameworkPage, GatePage, Home, ImportPage, ImportPlaybook, JournalPage, LedgerPage, Members,
        NewApplication, NewFinding, NewPlaybook, NewScan, NewTarget, NewTrigger, NotFound, OwnPassword,
        PlanAndData, PlaybookList, PlaybookPage, Priorities, ReportList, RunPlaybook, ScanList, ScanPage,
        ScheduleList, SchedulePage, Settings, SingleSignOn, TargetList, TargetPage, TriagePolicyPage,
        TriageRules, TriggerList, TriggerPage,
    },
};

#[component]
pub fn App() -> AnyView {
    provide_meta_context();
    provide_page_queries();
    view! {
        <Title formatter=|page| format!("{page} · Parapet") />
        <Router>
            <Frame>
                <FlatRoutes fallback=NotFound>
                    <Route path=path!("/") view=Home />
                    <Route path=path!("/applications") view=ApplicationList />
                    <Route path=path!("/applications/new") view=NewApplication />
                    <Route path=path!("/applications/:id") view=ApplicationPage />
                    <Route path=path!("/applications/:id/edit") view=EditApplication />
                    <Route path=path!("/scans") view=ScanList />
                    <Route path=path!("/scans/new") view=NewScan />
                    <Route path=path!("/scans/:id") view=ScanPage />
                    <Route path=path!("/scans/:id/changes") view=DiffPage />
                    <Route path=path!("/scans/:id/journal") view=JournalPage />
                    <Route path=path!("/scans/:id/ledger") view=LedgerPage />
                    <Route path=path!("/api-scanner") view=ApiScan />
                    <Route path=path!("/playbooks") view=PlaybookList />
                    <Route path=path!("/playbooks/new") view=NewPlaybook />
                    <Route path=path!("/playbooks/import") view=ImportPlaybook />
                    <Route path=path!("/playbooks/:id") view=PlaybookPage />
                    <Route path=path!("/playbooks/:id/edit") view=EditPlaybook />
                    <Route path=path!("/playbooks/:id/run") view=RunPlaybook />
                    <Route path=path!("/schedules") view=ScheduleList />
                    <Route path=path!("/schedules/:id") view=SchedulePage />
                    <Route path=path!("/settings") view=Settings />
                    <Route path=path!("/settings/triage") view=TriagePolicyPage />
                    <Route path=path!("/targets") view=TargetList />
                    <Route path=path!("/targets/new") view=NewTarget />
                    <Route path=path!("/targets/:id") view=TargetPage />
                    <Route path=path!("/targets/:id/edit") view=EditTarget />
                    <Route path=path!("/findings") view=FindingList />
                    <Route path=path!("/findings/new") view=NewFinding />
                    <Route path=path!("/findings/import") view=ImportPage />
                    <Route path=path!("/findings/rules") view=TriageRules />
                    <Route path=path!("/findings/:id") view=FindingPage />
                    <Route path=path!("/findings/:id/edit") view=EditFinding />
                    <Route path=path!("/asm") view=DomainList />
                    <Route path=path!("/asm/domains/:id") view=DomainPage />
                    <Route path=path!("/asm/assets") view=AssetList />
                    <Route path=path!("/asm/assets/:id") view=AssetPage />
                    <Route path=path!("/asm/changes") view=ChangeList />
                    <Route path=path!("/intelligence") view=Priorities />
                    <Route path=path!("/intelligence/correlations") view=Correlations />
                    <Route path=path!("/intelligence/attack-chains") view=AttackChains />
                    <Route path=path!("/intelligence/components") view=Components />
                    <Route path=path!("/reports") view=ReportList />
                    <Route path=path!("/compliance") view=CompliancePage />
                    <Route path=path!("/compliance/:id") view=FrameworkPage />
                    <Route path=path!("/triggers") view=TriggerList />
                    <Route path=path!("/triggers/new") view=NewTrigger />
                    <Route path=path!("/triggers/ci-gate") view=GatePage />
                    <Route path=path!("/triggers/:id") view=TriggerPage />
                    <Route path=path!("/triggers/:id/edit") view=EditTrigger />
                    <Route path=path!("/checks") view=CheckList />
                    <Route path=path!("/settings/api-keys") view=ApiKeys />
                    <Route path=path!("/settings/members") view=Members />
                    <Route path=path!("/settings/sso") view=SingleSignOn />
                    <Route path=path!("/settings/plan") view=PlanAndData />
                    <Route path=path!("/settings/audit-log") view=AuditLog />
                    <Route path=path!("/settings/password") view=OwnPassword />
                </FlatRoutes>
            </Frame>
        </Router>
    }
    .into_any()
}
