//! The server, tested from outside over real sockets, on SQLite and on PostgreSQL with Redis.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]
#![expect(clippy::disallowed_types, clippy::disallowed_methods, reason = "tests are clients of the server")]

#[macro_use(apply)]
extern crate macro_rules_attribute;

#[macro_use]
mod support;

mod addresses;
mod api_keys;
mod api_scans;
mod applications;
mod asm;
mod bad_input;
mod callbacks;
mod checks;
mod cli_gate;
mod cli_journal;
mod cli_reach;
mod cli_scan;
mod cli_serve;
mod compliance;
mod contracts;
mod dashboard;
mod described;
mod dry_runs;
mod examples;
mod fairness;
mod feeds;
mod findings_over_time;
mod gate;
mod gate_baselines;
mod gate_memory;
mod gate_policy;
mod graphql;
mod graphql_socket;
mod imports;
mod intelligence;
mod invalid_fields;
mod jobs;
mod journal;
mod layers;
mod login_limits;
mod login_tests;
mod manual;
mod matrix;
mod members;
mod nested_lists;
mod outages;
mod oversight;
mod parameter_values;
mod parity;
mod passwords;
mod perimeter;
mod plans;
mod playbook_runs;
mod playbooks;
mod portfolio;
mod production;
mod quota;
mod reach;
mod reading;
mod refresh;
mod refusals;
mod reports;
mod scan_management;
mod scan_stream;
mod schedules;
mod search;
#[cfg(target_os = "linux")]
mod self_scan;
mod sessions;
mod site_tree;
mod sso;
mod target_access_proxy;
mod target_pins;
mod target_proofs;
mod target_rules;
mod target_scans;
mod targets;
mod totals;
mod triage;
mod triage_rules;
mod triggers;
mod untested;
mod url_tokens;
mod versions;
