//! The part of a playbook's form that picks its checks from the catalogue.

use leptos::prelude::*;

use crate::{
    api::{checks::CheckFamily, playbooks::CheckName},
    ui::{Choice, FormValues, Section, Submission},
};

const EXTENT: &str = "check-extent";
const CHECKS: &str = "checks";

/// `chosen` is `None` for all checks. The style sheet shows the catalogue only when some are to be picked.
pub fn section(catalogue: &[CheckName], chosen: Option<&[String]>, submission: Submission) -> AnyView {
    let all = chosen.is_none();
    let families: Vec<_> =
        CheckFamily::ALL.into_iter().map(|it| family(it, catalogue, chosen.unwrap_or_default())).collect();
    view! {
        <Section name=CHECKS legend="Checks" submission>
            <div class="choices">
                <Choice name=EXTENT value="all" label="All checks" checked=all explanation="Every check at this depth, including future ones" />
                <Choice name=EXTENT value="some" label="Chosen checks" checked={!all} explanation="Only those that you tick" />
            </div>
            <div class="check-picker">{families}</div>
        </Section>
    }
    .into_any()
}

fn family(family: CheckFamily, catalogue: &[CheckName], chosen: &[String]) -> AnyView {
    let boxes = catalogue.iter().filter(|check| check.family == family).map(|check| {
        let id = check.id.inner().to_owned();
        let checked = chosen.contains(&id);
        view! { <label><input type="checkbox" name=CHECKS value=id checked=checked />{check.name.clone()}</label> }
    });
    view! { <fieldset><legend>{family.label()}</legend>{boxes.collect_view()}</fieldset> }.into_any()
}

pub fn read(entries: &FormValues) -> Option<Vec<String>> {
    (entries.get(EXTENT).as_deref() == Some("some")).then(|| entries.all(CHECKS))
}
