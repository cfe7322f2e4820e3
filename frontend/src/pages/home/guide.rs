//! The getting-started guide. Each step is marked as done from the organisation's data.

use leptos::prelude::*;

use crate::{
    api::{account::Role, dashboard::HomeQuery},
    paths,
    ui::{Card, Icon},
};

/// An organisation with this many scans no longer needs the guide. `HomeQuery` fetches only this many.
const HIDE_AFTER_SCANS: usize = 5;

struct Step {
    heading: &'static str,
    explanation: &'static str,
    action: &'static str,
    href: &'static str,
    needs_admin: bool,
}

const STEPS: [Step; 4] = [
    Step {
        heading: "Scan an application",
        explanation: "Findings appear as it goes, each with its proof.",
        action: "Start the first scan",
        href: paths::NEW_SCAN,
        needs_admin: false,
    },
    Step {
        heading: "Save it as a target",
        explanation: "Prove that you own it and save its login, so that scans can test more of it.",
        action: "Add a target",
        href: paths::NEW_TARGET,
        needs_admin: false,
    },
    Step {
        heading: "Gate a build",
        explanation: "One API call fails your pipeline when there is a proven finding.",
        action: "Get the snippet",
        href: paths::GATE,
        needs_admin: false,
    },
    Step {
        heading: "Bring in your team",
        explanation: "Analysts scan and triage, and viewers read.",
        action: "Invite someone",
        href: paths::MEMBERS,
        needs_admin: true,
    },
];

#[derive(Clone, Copy, PartialEq)]
pub struct Progress {
    done: [bool; STEPS.len()],
    is_hidden: bool,
}

impl Progress {
    pub fn of(data: &HomeQuery) -> Self {
        Self {
            done: [
                !data.completed_scans.nodes.is_empty(),
                data.targets.page_info.end_cursor.is_some(),
                data.gate_verdicts.page_info.end_cursor.is_some(),
                data.members.page_info.has_next_page,
            ],
            is_hidden: data.scans.nodes.len() >= HIDE_AFTER_SCANS,
        }
    }
}

pub fn guide(progress: Progress, role: Role) -> AnyView {
    let steps = STEPS.iter().zip(progress.done).filter(|(step, _)| role == Role::Admin || !step.needs_admin);
    let steps: Vec<_> = steps.collect();
    let Some(next) = steps.iter().position(|(_, done)| !done).filter(|_| !progress.is_hidden) else {
        return ().into_any();
    };
    let count = format!("{} of {} done", steps.iter().filter(|(_, done)| *done).count(), steps.len());
    let aside = view! { <span class="hint">{count}</span> }.into_any();
    let items = steps.into_iter().enumerate().map(|(index, (step, done))| {
        let action = match done {
            true => view! { <span class="step-done">{Icon::Check.view()}"Done"</span> }.into_any(),
            false => {
                view! { <a class="button small" class:primary={index == next} href=step.href>{step.action}</a> }
                    .into_any()
            }
        };
        view! { <li class:done=done><h3>{step.heading}</h3><p>{step.explanation}</p>{action}</li> }.into_any()
    });
    let items: Vec<_> = items.collect();
    view! { <Card heading="Get started" aside flush=true><ol class="guide">{items}</ol></Card> }.into_any()
}
