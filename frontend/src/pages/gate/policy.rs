//! The form for the gate's policy: the organisation's defaults, and overrides for each target.

use cynic::MutationBuilder;
use leptos::prelude::*;

use crate::{
    api::{
        ApiError,
        gate::{
            GatePolicy, GatePolicyInput, GatePolicyVariables, SetGatePolicy, TargetPolicy, TargetPolicyInput,
        },
        playbooks::{FailOn, NamedPlaybook},
        scans::Depth,
    },
    ui::{Field, FormValues, Menu, Section, Submission, TargetField, playbooks, repeated},
};

const TARGETS: &str = "targets";
const INHERIT: (&str, &str) = ("", "Organisation default");
const NEW_ONLY: [&str; 2] = ["All of them", "Only new ones"];
const OUT_OF_TIME: [&str; 2] = ["Fails", "May pass"];

pub fn form(policy: GatePolicy, playbooks: Vec<NamedPlaybook>, is_admin: bool) -> AnyView {
    let submission = Submission::editing("gate policy");
    let version = StoredValue::new(policy.version);
    let submit = move |event| {
        submission.run(save(version.get_value(), FormValues::take(&event)), move |done| {
            version.set_value(done.set_gate_policy.version)
        });
    };
    let general = TargetPolicy {
        target: String::new(),
        fail_on: Some(policy.fail_on),
        depth: policy.depth,
        new_only: Some(policy.new_only),
        allow_out_of_time: Some(policy.allow_out_of_time),
        ready_timeout: Some(policy.ready_timeout),
        playbook: policy.playbook,
        spec_url: policy.spec_url,
    };
    let general = fields("", general, &playbooks, submission);
    let initial = policy.targets.len();
    let targets = policy.targets;
    let row = move |row: &str, index: usize| {
        fields(&format!("{row}."), targets.get(index).cloned().unwrap_or_default(), &playbooks, submission)
    };
    let note = if is_admin {
        "Fields in a gate request override these defaults."
    } else {
        "Changing the policy needs the admin role."
    };
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Gate policy" novalidate on:submit=submit>
            <fieldset class="form-section" disabled=!is_admin>
                <legend>"Defaults for the organisation"</legend>
                {general}
            </fieldset>
            <fieldset class="plain" disabled=!is_admin>
                <Section name=TARGETS legend="Defaults for a target" submission>
                    <p class="hint">"They apply to the target's URL, the URLs under it, and its previews."</p>
                    {repeated(TARGETS, "Target", "Add a target", initial, submission, row)}
                </Section>
            </fieldset>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">{note}</span>
                {is_admin.then(|| submission.button("Save policy"))}
            </div>
        </form>
    }
    .into_any()
}

/// `prefix` starts each input's name. It is empty for the organisation, which has nothing to inherit.
fn fields(prefix: &str, it: TargetPolicy, playbooks: &[NamedPlaybook], submission: Submission) -> AnyView {
    let is_target = !prefix.is_empty();
    let menu = |name, label, blank: Option<_>, words: &[&'static str], chosen: Option<&str>| {
        let options = blank.into_iter().chain(words.iter().map(|word| (*word, *word))).collect();
        view! { <Menu name=format!("{prefix}{name}") label options chosen=chosen.map(str::to_owned) /> }
            .into_any()
    };
    let field = |name, label, hint, initial| {
        view! { <Field name=format!("{prefix}{name}") label hint initial submission /> }.into_any()
    };
    let inherit = is_target.then_some(INHERIT);
    let word = |words: [&'static str; 2], on: Option<bool>| on.map(|on| words[usize::from(on)]);
    let fields = [
        menu("fail_on", "Fail from", inherit, &FailOn::ALL.map(FailOn::label), it.fail_on.map(FailOn::label)),
        menu("new_only", "Findings that count", inherit, &NEW_ONLY, word(NEW_ONLY, it.new_only)),
        menu(
            "depth",
            "Depth",
            inherit.or(Some(("", "The playbook's, or standard"))),
            &Depth::ALL.map(Depth::label),
            it.depth.map(Depth::label),
        ),
        menu(
            "allow_out_of_time",
            "A scan that only ran out of time",
            inherit,
            &OUT_OF_TIME,
            word(OUT_OF_TIME, it.allow_out_of_time),
        ),
        playbooks::menu(
            &format!("{prefix}playbook"),
            if is_target { INHERIT.1 } else { "None" },
            playbooks,
            it.playbook,
            submission,
        ),
        field("spec_url", "Description", "Optional. A URL, or a path such as /openapi.json.", it.spec_url),
        field(
            "ready_timeout",
            "Seconds to wait",
            "For a deployment that is still starting. Up to 900.",
            it.ready_timeout.map(|it| it.to_string()),
        ),
    ];
    let target =
        is_target.then(|| view! { <TargetField name=format!("{prefix}target") label="URL" hint="Type to search the saved targets." initial=Some(it.target) submission /> }.into_any());
    let fields: Vec<_> = target.into_iter().chain(fields).collect();
    view! { <div class="fields">{fields}</div> }.into_any()
}

fn read(entries: &FormValues, prefix: &str) -> TargetPolicyInput {
    let name = |field| format!("{prefix}{field}");
    let is_on = |field, words: [&str; 2]| entries.get(&name(field)).map(|word| word == words[1]);
    TargetPolicyInput {
        target: entries.get(&name("target")).unwrap_or_default(),
        fail_on: entries.chosen(&name("fail_on"), &FailOn::ALL, FailOn::label),
        depth: entries.chosen(&name("depth"), &Depth::ALL, Depth::label),
        new_only: is_on("new_only", NEW_ONLY),
        allow_out_of_time: is_on("allow_out_of_time", OUT_OF_TIME),
        ready_timeout: entries.number(&name("ready_timeout")),
        playbook: entries.get(&name("playbook")),
        spec_url: entries.get(&name("spec_url")),
    }
}

async fn save(version: String, entries: FormValues) -> Result<SetGatePolicy, ApiError> {
    let general = read(&entries, "");
    let input = GatePolicyInput {
        fail_on: general.fail_on.unwrap_or(FailOn::High),
        depth: general.depth,
        new_only: general.new_only.unwrap_or_default(),
        allow_out_of_time: general.allow_out_of_time.unwrap_or_default(),
        ready_timeout: general.ready_timeout.unwrap_or_default(),
        playbook: general.playbook,
        spec_url: general.spec_url,
        targets: entries.all(TARGETS).iter().map(|row| read(&entries, &format!("{row}."))).collect(),
    };
    entries.send(SetGatePolicy::build(GatePolicyVariables { input, if_version: Some(version) })).await
}
