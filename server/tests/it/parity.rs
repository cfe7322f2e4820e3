//! GraphQL does all that REST does: each operation has a twin, a GraphQL field that takes and returns at least as much.

use std::collections::BTreeMap;

use async_graphql::parser::{
    parse_schema,
    types::{InputValueDefinition, Type, TypeKind, TypeSystemDefinition},
};
use serde_json::Value;

/// Each REST operation's id, and the equivalent GraphQL field.
const TWINS: &[(&str, &str)] = &[
    // The caller
    ("logout", "Mutation.logout"),
    ("me", "Query.me"),
    ("change_password", "Mutation.changePassword"),
    ("get_sso_connection", "Query.ssoConnection"),
    // Organisations
    ("get_organisation", "User.organisation"),
    ("get_usage", "Organisation.usage"),
    ("list_audit_log", "Query.auditLog"),
    ("list_api_keys", "Query.apiKeys"),
    ("create_api_key", "Mutation.createApiKey"),
    ("revoke_api_key", "Mutation.revokeApiKey"),
    ("list_invitations", "Query.invitations"),
    ("create_invitation", "Mutation.createInvitation"),
    ("revoke_invitation", "Mutation.revokeInvitation"),
    ("list_members", "Query.members"),
    ("set_member_role", "Mutation.setMemberRole"),
    ("remove_member", "Mutation.removeMember"),
    ("issue_password_reset", "Mutation.issuePasswordReset"),
    ("get_sso", "Query.sso"),
    ("set_sso", "Mutation.setSso"),
    ("delete_sso", "Mutation.deleteSso"),
    ("verify_sso_domain", "Mutation.verifySsoDomain"),
    // Applications
    ("list_applications", "Query.applications"),
    ("get_application", "Query.application"),
    ("create_application", "Mutation.createApplication"),
    ("update_application", "Mutation.updateApplication"),
    ("delete_application", "Mutation.deleteApplication"),
    // Targets
    ("list_targets", "Query.targets"),
    ("get_target", "Query.target"),
    ("create_target", "Mutation.createTarget"),
    ("update_target", "Mutation.updateTarget"),
    ("delete_target", "Mutation.deleteTarget"),
    ("verify_target", "Mutation.verifyTarget"),
    ("test_login", "Mutation.testLogin"),
    // Scans
    ("list_scans", "Query.scans"),
    ("get_scan", "Query.scan"),
    ("start_scan", "Mutation.startScan"),
    ("scan_stream", "Mutation.startScan"),
    ("scan_events", "Subscription.scanEvents"),
    ("cancel_scan", "Mutation.cancelScan"),
    ("accept_scan_reach", "Mutation.acceptScanReach"),
    ("rerun_scan", "Mutation.rerunScan"),
    ("delete_scan", "Mutation.deleteScan"),
    ("diff_scans", "Query.scanDiff"),
    ("list_scan_findings", "Scan.findings"),
    ("list_coverage", "Scan.ledger"),
    ("list_journal", "Scan.journal"),
    ("get_site_tree", "Query.siteTree"),
    ("get_access_matrix", "Scan.access"),
    ("preview_api", "Mutation.previewApi"),
    ("start_api_scan", "Mutation.startApiScan"),
    ("list_checks", "Query.checks"),
    ("get_check", "Query.check"),
    // Findings
    ("list_findings", "Query.findings"),
    ("get_finding", "Query.finding"),
    ("enter_finding", "Mutation.enterFinding"),
    ("import_findings", "Mutation.importFindings"),
    ("list_imports", "Query.imports"),
    ("undo_import", "Mutation.undoImport"),
    ("delete_finding", "Mutation.deleteFinding"),
    ("list_finding_tickets", "Query.findingTickets"),
    ("list_triage_rules", "Query.triageRules"),
    ("create_triage_rule", "Mutation.createTriageRule"),
    ("delete_triage_rule", "Mutation.deleteTriageRule"),
    ("change_finding", "Mutation.changeFindings"),
    ("change_findings", "Mutation.changeFindings"),
    ("comment_on_finding", "Mutation.commentOnFinding"),
    ("list_finding_history", "Query.findingHistory"),
    ("retest_finding", "Mutation.retestFinding"),
    ("get_triage_policy", "Query.triagePolicy"),
    ("set_triage_policy", "Mutation.setTriagePolicy"),
    ("get_dashboard", "Query.dashboard"),
    // Playbooks and schedules
    ("list_playbooks", "Query.playbooks"),
    ("get_playbook", "Query.playbook"),
    ("create_playbook", "Mutation.createPlaybook"),
    ("update_playbook", "Mutation.updatePlaybook"),
    ("delete_playbook", "Mutation.deletePlaybook"),
    ("import_playbook", "Mutation.importPlaybook"),
    ("export_playbook", "Playbook.yaml"),
    ("run_playbook", "Mutation.runPlaybook"),
    ("list_schedules", "Query.schedules"),
    ("get_schedule", "Query.schedule"),
    ("create_schedule", "Mutation.createSchedule"),
    ("update_schedule", "Mutation.updateSchedule"),
    ("delete_schedule", "Mutation.deleteSchedule"),
    ("list_firings", "Query.scheduleFirings"),
    // The gate
    ("run_gate", "Mutation.runGate"),
    ("upload_scan", "Mutation.uploadScan"),
    ("get_verdict", "Query.gateResult"),
    ("list_verdicts", "Query.gateVerdicts"),
    ("get_gate_policy", "Query.gatePolicy"),
    ("set_gate_policy", "Mutation.setGatePolicy"),
    // Reports
    ("list_reports", "Query.reports"),
    ("get_report", "Query.report"),
    ("export_report", "Query.reportFile"),
    ("export_compliance", "Query.complianceFile"),
    ("export_portfolio", "Query.portfolioFile"),
    ("list_report_schedules", "Query.reportSchedules"),
    ("create_report_schedule", "Mutation.createReportSchedule"),
    ("delete_report_schedule", "Mutation.deleteReportSchedule"),
    ("get_compliance", "Query.compliance"),
    // Triggers
    ("list_triggers", "Query.triggers"),
    ("get_trigger", "Query.trigger"),
    ("create_trigger", "Mutation.createTrigger"),
    ("update_trigger", "Mutation.updateTrigger"),
    ("delete_trigger", "Mutation.deleteTrigger"),
    ("test_trigger", "Mutation.testTrigger"),
    ("list_deliveries", "Query.triggerDeliveries"),
    ("redeliver", "Mutation.redeliver"),
    // The attack surface
    ("list_domains", "Query.domains"),
    ("get_domain", "Query.domain"),
    ("add_domain", "Mutation.addDomain"),
    ("import_domains", "Mutation.importDomains"),
    ("update_domain", "Mutation.updateDomain"),
    ("delete_domain", "Mutation.deleteDomain"),
    ("verify_domain", "Mutation.verifyDomain"),
    ("discover_domain", "Mutation.discoverDomain"),
    ("list_domain_runs", "Query.domainRuns"),
    ("list_assets", "Query.assets"),
    ("get_asset", "Query.asset"),
    ("scan_asset", "Mutation.scanAsset"),
    ("list_changes", "Query.assetChanges"),
    // Intelligence
    ("list_priorities", "Query.priorities"),
    ("list_correlations", "Query.correlations"),
    ("list_attack_chains", "Query.attackChains"),
    ("list_components", "Query.components"),
    ("list_threat_feeds", "Query.threatFeeds"),
];

/// The operations that have no GraphQL equivalent, grouped by reason.
const REST_ONLY: &[(&str, &[&str])] = &[
    ("A probe reads a status, and has no credential.", &["health", "ready"]),
    (
        "It issues the session that GraphQL needs.",
        &["login", "refresh", "accept_invitation", "reset_password"],
    ),
    ("Its caller has no session yet.", &["inspect_link"]),
    (
        "It leads a browser to the provider or back, tied to a cookie.",
        &["sso_login", "sso_callback", "connect_sso", "enrol_in_sso"],
    ),
    (
        "It streams a file of any size, and a GraphQL answer is held whole.",
        &["export_organisation", "export_audit_sheet"],
    ),
];

/// Parameters and properties that GraphQL does not simply spell in camelCase.
const RENAMED_INPUTS: &[(&str, &str)] = &[
    ("limit", "first"),
    ("cursor", "after"),
    ("q", "search"),
    ("Last-Event-ID", "after"),
    ("Idempotency-Key", "idempotencyKey"),
    ("If-Match", "ifVersion"),
];

/// A GraphQL type, a REST property, and the GraphQL field with the same information.
const RENAMED_FIELDS: &[(&str, &str, &str)] = &[
    ("User", "org_id", "organisation"),
    ("User", "org_plan", "organisation"),
    ("ReportSummary", "id", "scanId"),
    // The token is what follows `#`.
    ("IssuedInvitation", "token", "url"),
    ("IssuedPasswordReset", "token", "url"),
];

/// Types that hold another in a field, where REST has the properties of both side by side.
const WRAPPERS: &[(&str, &str)] = &[("IssuedApiKey", "ApiKey"), ("IssuedInvitation", "Invitation")];

/// A twin, and another field that takes the rest of its operation's inputs.
const SECOND_TWINS: &[(&str, &str)] = &[("Mutation.setMemberRole", "Mutation.setMemberApplications")];

/// Only the command line sets these, in a report that has the same schema as the server's.
const NEVER_SERVED: &[(&str, &str)] = &[("ReportedFinding", "in_baseline")];

/// A field of an object or of an input. Types are given by their bare names, without `[]` and `!`.
struct Field {
    ty: String,
    /// Each argument's name and type.
    arguments: Vec<(String, String)>,
}

struct Contracts {
    openapi: Value,
    /// Keyed by `Type.field`.
    fields: BTreeMap<String, Field>,
}

impl Contracts {
    fn new() -> Self {
        let mut fields = BTreeMap::new();
        for definition in parse_schema(parapet_graphql::Schema::default().sdl()).unwrap().definitions {
            let TypeSystemDefinition::Type(definition) = definition else { continue };
            let owner = definition.node.name.node.as_str();
            match &definition.node.kind {
                TypeKind::Object(object) => {
                    for field in object.fields.iter().map(|field| &field.node) {
                        let arguments = field.arguments.iter().map(|it| name_and_type(&it.node)).collect();
                        let ty = bare(&field.ty.node);
                        fields.insert(format!("{owner}.{}", field.name.node), Field { ty, arguments });
                    }
                }
                TypeKind::InputObject(input) => {
                    for (name, ty) in input.fields.iter().map(|it| name_and_type(&it.node)) {
                        fields.insert(format!("{owner}.{name}"), Field { ty, arguments: Vec::new() });
                    }
                }
                _ => {}
            }
        }
        Self { openapi: serde_json::to_value(parapet::rest::openapi()).unwrap(), fields }
    }

    /// The REST operations, keyed by id.
    fn operations(&self) -> BTreeMap<&str, &Value> {
        let paths = self.openapi["paths"].as_object().unwrap().values();
        let operations = paths.flat_map(|item| item.as_object().unwrap().values());
        operations.map(|operation| (operation["operationId"].as_str().unwrap(), operation)).collect()
    }

    /// Each twin that exists: its name, its field and its REST operation.
    fn pairs(&self) -> Vec<(&str, &Field, &Value)> {
        let operations = self.operations();
        let mut pairs = Vec::new();
        for &(id, name) in TWINS {
            if let (Some(twin), Some(&operation)) = (self.fields.get(name), operations.get(id)) {
                pairs.push((name, twin, operation));
            }
        }
        pairs
    }

    /// The properties of a schema or of its items, including those of the schemas that it is composed of.
    fn properties<'a>(&'a self, schema: &'a Value) -> Vec<(&'a str, &'a Value)> {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.properties(self.openapi.pointer(reference.trim_start_matches('#')).unwrap());
        }
        if let Some(items) = schema.get("items") {
            return self.properties(items);
        }
        let own = schema["properties"].as_object().into_iter().flatten();
        let mut properties: Vec<_> = own.map(|(name, schema)| (name.as_str(), schema)).collect();
        for keyword in ["allOf", "anyOf", "oneOf"] {
            for part in schema[keyword].as_array().into_iter().flatten() {
                properties.extend(self.properties(part));
            }
        }
        properties
    }

    fn type_of(&self, owner: &str, field: &str) -> Option<&str> {
        self.fields.get(&format!("{owner}.{field}")).map(|field| field.ty.as_str())
    }

    /// The type of an argument, or of a field of an argument such as `input` or `filter`.
    fn type_of_input<'a>(&'a self, twin: &'a Field, name: &str) -> Option<&'a str> {
        let direct = twin.arguments.iter().find(|it| it.0 == name).map(|it| it.1.as_str());
        direct.or_else(|| twin.arguments.iter().find_map(|it| self.type_of(&it.1, name)))
    }

    /// The properties of a schema, at any depth, that have no GraphQL field. Each is written as `Type.field`.
    fn lacking(&self, owner: &str, schema: &Value) -> Vec<String> {
        let wrapped = WRAPPERS.iter().find(|it| it.0 == owner).map_or(owner, |it| it.1);
        let mut lacking = Vec::new();
        for (property, schema) in self.properties(schema) {
            let renamed = RENAMED_FIELDS.iter().find(|it| it.0 == owner && it.1 == property);
            let name = renamed.map_or_else(|| camel_case(property), |it| it.2.to_owned());
            match self.type_of(owner, &name).or_else(|| self.type_of(wrapped, &name)) {
                Some(ty) => lacking.extend(self.lacking(ty, schema)),
                None if NEVER_SERVED.contains(&(owner, property)) => {}
                None => lacking.push(format!("{owner}.{name}")),
            }
        }
        lacking
    }
}

fn bare(ty: &Type) -> String {
    ty.to_string().replace(['[', ']', '!'], "")
}

fn name_and_type(input: &InputValueDefinition) -> (String, String) {
    (input.name.node.to_string(), bare(&input.ty.node))
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut camel = words.next().unwrap().to_owned();
    for word in words {
        let (initial, rest) = word.split_at(1);
        camel.push_str(&initial.to_uppercase());
        camel.push_str(rest);
    }
    camel
}

/// The schema of a request's or a response's JSON. Null for a file, a stream or no body.
fn json_schema(message: &Value) -> &Value {
    &message["content"]["application/json"]["schema"]
}

#[test]
fn every_rest_operation_has_a_twin_or_a_reason_to_have_none() {
    let contracts = Contracts::new();
    let operations = contracts.operations();
    let mut listed: Vec<&str> = TWINS.iter().map(|it| it.0).collect();
    listed.extend(REST_ONLY.iter().flat_map(|it| it.1.iter().copied()));

    let unlisted: Vec<&str> = operations.keys().copied().filter(|id| !listed.contains(id)).collect();
    assert!(unlisted.is_empty(), "add to TWINS or REST_ONLY: {unlisted:#?}");
    let unknown: Vec<&str> = listed.iter().copied().filter(|id| !operations.contains_key(id)).collect();
    assert!(unknown.is_empty(), "REST has no such operations: {unknown:#?}");
    assert_eq!(listed.len(), operations.len(), "an operation is listed twice");
}

#[test]
fn every_twin_is_in_the_graphql_schema() {
    let fields = Contracts::new().fields;
    let lacking: Vec<&str> = TWINS.iter().map(|it| it.1).filter(|name| !fields.contains_key(*name)).collect();
    assert!(lacking.is_empty(), "GraphQL lacks {lacking:#?}");
}

#[test]
fn a_twin_takes_all_that_its_operation_takes() {
    let contracts = Contracts::new();
    let mut lacking = Vec::new();
    for (twin_name, twin, operation) in contracts.pairs() {
        let mut inputs = contracts.properties(json_schema(&operation["requestBody"]));
        // GraphQL may take a path parameter's value from the caller or from the field's parent.
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        for parameter in parameters.filter(|it| it["in"] != "path") {
            inputs.push((parameter["name"].as_str().unwrap(), &parameter["schema"]));
        }
        for (input, schema) in inputs {
            let renamed = RENAMED_INPUTS.iter().find(|it| it.0 == input);
            let name = renamed.map_or_else(|| camel_case(input), |it| it.1.to_owned());
            // A field that changes several records takes the version of each.
            let plural = || contracts.type_of_input(twin, "ifVersions").filter(|_| name == "ifVersion");
            let second = || {
                contracts.type_of_input(
                    &contracts.fields[SECOND_TWINS.iter().find(|it| it.0 == twin_name)?.1],
                    &name,
                )
            };
            match contracts.type_of_input(twin, &name).or_else(plural).or_else(second) {
                Some(ty) => lacking.extend(contracts.lacking(ty, schema)),
                None => lacking.push(format!("{twin_name}({name})")),
            }
        }
    }
    assert!(lacking.is_empty(), "GraphQL lacks {lacking:#?}");
}

#[test]
fn a_twin_returns_all_that_its_operation_returns() {
    let contracts = Contracts::new();
    let mut lacking = Vec::new();
    // `logout` is skipped: its field is always true, and its REST response only says "success".
    for (_, twin, operation) in contracts.pairs().into_iter().filter(|pair| pair.0 != "Mutation.logout") {
        let responses = operation["responses"].as_object().unwrap();
        for (_, response) in responses.iter().filter(|(status, _)| status.starts_with('2')) {
            // Lists are compared by their items, since each API pages in its own way.
            let response_schema = json_schema(response);
            let items = contracts.properties(response_schema).into_iter().find(|it| it.0 == "items");
            let ty = twin.ty.strip_suffix("Connection").filter(|_| items.is_some()).unwrap_or(&twin.ty);
            lacking.extend(contracts.lacking(ty, items.map_or(response_schema, |it| it.1)));
        }
    }
    assert!(lacking.is_empty(), "GraphQL lacks {lacking:#?}");
}
