//! The REST API. One declaration gives each route and its entry in the OpenAPI document.

mod api_scans;
mod applications;
mod asm;
mod audit_and_export;
mod auth;
mod callback;
mod checks;
mod dashboard;
mod findings;
mod gate;
mod health;
mod imports;
mod input;
mod intelligence;
mod large_body;
mod list;
mod login_tests;
mod members;
mod orgs;
mod passwords;
mod playbooks;
mod portfolio;
mod reference;
mod reports;
mod scans;
mod schedules;
mod sso;
mod sso_flow;
mod stream;
mod targets;
mod triage;
mod triage_rules;
mod triggers;
mod version;

use axum::{Router, http::StatusCode, routing::any};
use utoipa_axum::{router::OpenApiRouter, routes};

pub use self::reference::openapi;
pub(crate) use self::{
    health::{health, ready},
    input::{Body, MAX_BODY_BYTES, too_large},
    large_body::LargeBody,
};
use crate::{failure::Failure, state::AppState};

type Result<T> = std::result::Result<T, Failure>;

fn declarations() -> OpenApiRouter<AppState> {
    let v1 = OpenApiRouter::new()
        .routes(routes!(auth::login))
        .routes(routes!(auth::logout))
        .routes(routes!(auth::me))
        .routes(routes!(auth::refresh))
        .routes(routes!(passwords::change_password))
        .routes(routes!(passwords::reset_password))
        .routes(routes!(passwords::accept_invitation))
        .routes(routes!(passwords::inspect_link))
        .routes(routes!(sso_flow::sso_login))
        .routes(routes!(sso_flow::sso_callback))
        .routes(routes!(sso_flow::get_sso_connection, sso_flow::connect_sso))
        .routes(routes!(sso_flow::enrol_in_sso))
        .routes(routes!(sso::get_sso, sso::set_sso, sso::delete_sso))
        .routes(routes!(sso::verify_sso_domain))
        .routes(routes!(stream::scan_stream))
        .routes(routes!(stream::scan_events))
        .routes(routes!(dashboard::get_dashboard))
        .routes(routes!(checks::list_checks))
        .routes(routes!(checks::get_check))
        .routes(routes!(gate::run_gate))
        .routes(routes!(gate::get_verdict))
        .routes(routes!(gate::upload_scan))
        .routes(routes!(gate::get_gate_policy, gate::set_gate_policy))
        .routes(routes!(gate::list_verdicts))
        .routes(routes!(reports::list_reports))
        .routes(routes!(reports::get_report))
        .routes(routes!(reports::export_report))
        .routes(routes!(reports::export_compliance))
        .routes(routes!(reports::export_audit_sheet))
        .routes(routes!(asm::list_domains, asm::add_domain))
        .routes(routes!(asm::import_domains))
        .routes(routes!(asm::get_domain, asm::update_domain, asm::delete_domain))
        .routes(routes!(asm::verify_domain))
        .routes(routes!(asm::discover_domain))
        .routes(routes!(asm::list_domain_runs))
        .routes(routes!(asm::list_assets))
        .routes(routes!(asm::get_asset))
        .routes(routes!(asm::scan_asset))
        .routes(routes!(asm::list_changes))
        .routes(routes!(intelligence::get_compliance))
        .routes(routes!(intelligence::list_priorities))
        .routes(routes!(intelligence::list_correlations))
        .routes(routes!(intelligence::list_attack_chains))
        .routes(routes!(intelligence::list_components))
        .routes(routes!(intelligence::list_threat_feeds))
        .routes(routes!(triggers::list_triggers, triggers::create_trigger))
        .routes(routes!(triggers::get_trigger, triggers::update_trigger, triggers::delete_trigger))
        .routes(routes!(triggers::test_trigger))
        .routes(routes!(triggers::list_deliveries))
        .routes(routes!(triggers::redeliver))
        .routes(routes!(targets::list_targets, targets::create_target))
        .routes(routes!(targets::get_target, targets::update_target, targets::delete_target))
        .routes(routes!(targets::verify_target))
        .routes(routes!(scans::list_scans, scans::start_scan))
        .routes(routes!(scans::get_scan, scans::delete_scan))
        .routes(routes!(scans::rerun_scan))
        .routes(routes!(scans::accept_scan_reach))
        .routes(routes!(scans::diff_scans))
        .routes(routes!(scans::cancel_scan))
        .routes(routes!(scans::list_coverage))
        .routes(routes!(scans::list_journal))
        .routes(routes!(scans::get_access_matrix))
        .routes(routes!(scans::get_site_tree))
        .routes(routes!(api_scans::preview_api))
        .routes(routes!(api_scans::start_api_scan))
        .routes(routes!(login_tests::test_login))
        .routes(routes!(playbooks::list_playbooks, playbooks::create_playbook))
        .routes(routes!(playbooks::get_playbook, playbooks::update_playbook, playbooks::delete_playbook))
        .routes(routes!(playbooks::import_playbook))
        .routes(routes!(playbooks::export_playbook))
        .routes(routes!(playbooks::run_playbook))
        .routes(routes!(schedules::list_schedules, schedules::create_schedule))
        .routes(routes!(schedules::get_schedule, schedules::update_schedule, schedules::delete_schedule))
        .routes(routes!(schedules::list_firings))
        .routes(routes!(findings::list_scan_findings))
        .routes(routes!(findings::list_findings, imports::enter_finding))
        .routes(routes!(imports::import_findings))
        .routes(routes!(findings::get_finding, triage::change_finding, imports::delete_finding))
        .routes(routes!(imports::list_imports))
        .routes(routes!(imports::undo_import))
        .routes(routes!(triage::list_finding_tickets))
        .routes(routes!(triage_rules::list_triage_rules, triage_rules::create_triage_rule))
        .routes(routes!(triage_rules::delete_triage_rule))
        .routes(routes!(applications::list_applications, applications::create_application))
        .routes(routes!(
            applications::get_application,
            applications::update_application,
            applications::delete_application
        ))
        .routes(routes!(portfolio::export_portfolio))
        .routes(routes!(portfolio::list_report_schedules, portfolio::create_report_schedule))
        .routes(routes!(portfolio::delete_report_schedule))
        .routes(routes!(triage::change_findings))
        .routes(routes!(triage::comment_on_finding))
        .routes(routes!(triage::list_finding_history))
        .routes(routes!(triage::retest_finding))
        .routes(routes!(triage::get_triage_policy, triage::set_triage_policy))
        .routes(routes!(orgs::get_organisation))
        .routes(routes!(orgs::get_usage))
        .routes(routes!(members::list_members))
        .routes(routes!(members::set_member_role, members::remove_member))
        .routes(routes!(members::issue_password_reset))
        .routes(routes!(members::list_invitations, members::create_invitation))
        .routes(routes!(members::revoke_invitation))
        .routes(routes!(audit_and_export::list_audit_log))
        .routes(routes!(audit_and_export::export_organisation))
        .routes(routes!(orgs::list_api_keys, orgs::create_api_key))
        .routes(routes!(orgs::revoke_api_key));
    OpenApiRouter::new().routes(routes!(health::health)).routes(routes!(health::ready)).nest("/api/v1", v1)
}

pub(crate) fn router() -> Router<AppState> {
    Router::from(declarations())
        .merge(reference::router())
        .merge(callback::router())
        .route("/api", any(unknown_route))
        .route("/api/", any(unknown_route))
        .route("/api/{*rest}", any(unknown_route))
}

async fn unknown_route() -> Failure {
    Failure::new(StatusCode::NOT_FOUND, "not_found", "There is no such route. /api/docs lists them all.")
}

pub(crate) async fn wrong_method(method: axum::http::Method) -> Failure {
    let detail = format!("This route does not take {method}. The Allow header lists what it takes.");
    Failure::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
}
