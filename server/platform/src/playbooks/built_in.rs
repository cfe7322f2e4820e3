//! The playbooks that every organisation has.

use parapet_scanner::Depth;

use super::{Definition, Playbook};
use crate::{input, judgement::FailOn, scan_records::ScanSettings};

struct BuiltIn {
    id: &'static str,
    name: &'static str,
    description: &'static str,
    depth: Depth,
    fail_on: FailOn,
    max_rps: Option<u32>,
    minutes: u32,
}

const ALL: &[BuiltIn] = &[
    BuiltIn {
        id: "pull-request",
        name: "Pull request",
        description: "Probes a preview deployment, quickly enough for a code review.",
        depth: Depth::Standard,
        fail_on: FailOn::High,
        max_rps: None,
        minutes: 10,
    },
    BuiltIn {
        id: "production",
        name: "Production",
        description: "A slow, read-only scan that sends no probes and submits no forms.",
        depth: Depth::Quick,
        fail_on: FailOn::High,
        max_rps: Some(5),
        minutes: 60,
    },
    BuiltIn {
        id: "api",
        name: "API",
        description: "Probes the operations in an API description. Add two users to compare their access.",
        depth: Depth::Standard,
        fail_on: FailOn::High,
        max_rps: None,
        minutes: 60,
    },
    BuiltIn {
        id: "deep",
        name: "Deep scan",
        description: "Runs every check and crawls in a browser, for up to four hours.",
        depth: Depth::Full,
        fail_on: FailOn::Medium,
        max_rps: None,
        minutes: 240,
    },
];

/// Finds a built-in playbook by its id or name, ignoring case.
pub fn built_in(typed: &str) -> Option<Playbook> {
    let typed = input::trim(typed).replace('_', "-");
    ALL.iter().find(|it| [it.id, it.name].iter().any(|word| word.eq_ignore_ascii_case(&typed))).map(view)
}

pub fn built_in_ids() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|it| it.id)
}

pub(super) fn all() -> impl Iterator<Item = Playbook> {
    ALL.iter().map(view)
}

fn view(it: &BuiltIn) -> Playbook {
    let definition = Definition {
        name: it.name.to_owned(),
        description: Some(it.description.to_owned()),
        target: None,
        spec_url: None,
        depth: it.depth,
        fail_on: it.fail_on,
        settings: ScanSettings {
            max_rps: it.max_rps,
            time_budget_minutes: Some(it.minutes),
            ..ScanSettings::default()
        },
    };
    Playbook {
        id: it.id.to_owned(),
        built_in: true,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        definition,
        has_credentials: false,
        other_user_count: 0,
        created_at: None,
        updated_at: None,
    }
}
