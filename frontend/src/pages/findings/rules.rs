//! Standing rules: the list, and the form that adds one.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError, IdVariables, PageVariables,
        findings::{FindingStatus, Severity},
        load, reloader, send,
        triage_rules::{
            CreateRule, CreateTriageRuleInput, CreateVariables, DeleteRule, RulesQuery, TriageRule,
        },
    },
    paths,
    ui::{
        Confirm, Empty, Field, FormValues, Icon, Menu, PageHeader, Submission, applications, end_of_period,
        pages, query_value, table, text,
    },
};

const DECISIONS: [FindingStatus; 2] = [FindingStatus::Accepted, FindingStatus::FalsePositive];

#[component]
pub fn TriageRules() -> AnyView {
    let after = query_value("after");
    let summary = "Each accepts or dismisses the findings that match it, until it ends.".into_any();
    view! {
        <Title text="Standing rules" />
        <PageHeader heading="Standing rules" parent=("Findings", paths::FINDINGS.to_owned()) summary />
        {load(move || RulesQuery::build(PageVariables { after: after.get() }), page)}
    }
    .into_any()
}

fn page(RulesQuery { me, triage_rules: rules }: RulesQuery) -> AnyView {
    let can_change = me.role.can_scan();
    let pages = pages(paths::TRIAGE_RULES, &rules.page_info);
    let content = match rules.nodes.is_empty() {
        true => {
            let explanation =
                "A rule can dismiss a check in test code, or accept a known risk for a quarter.";
            view! { <Empty icon=Icon::Check heading="No standing rules yet" explanation /> }.into_any()
        }
        false => table(
            &["Matches", "Decision", "Ends", "Rule"],
            rules.nodes.into_iter().map(|it| row(it, can_change)).collect(),
        ),
    };
    view! {
        <div class="card">{content}{pages}</div>
        {can_change.then(form)}
    }
    .into_any()
}

fn row(rule: TriageRule, can_change: bool) -> AnyView {
    let conditions = [
        rule.check.map(|check| format!("check {check}")),
        rule.cwe.map(|cwe| format!("CWE-{cwe}")),
        rule.title.map(|words| format!("title has “{words}”")),
        rule.url.map(|start| format!("at {start}")),
        rule.max_severity.map(|severity| format!("up to {}", severity.name())),
        rule.application.map(|it| format!("in {}", it.name)),
    ];
    let conditions = text::visible(&conditions.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let submission = Submission::new();
    let reload = reloader();
    let id = rule.id;
    let on_confirm =
        move || submission.run(send(DeleteRule::build(IdVariables { id: id.clone() })), move |_| reload());
    let delete = can_change.then(|| {
        view! {
            <Confirm
                label="Delete"
                question="Delete this rule?"
                consequence="The findings that have their status from it reopen."
                answers=["Delete rule", "Keep rule"]
                small=true
                submission
                on_confirm
            />
        }
    });
    view! {
        <tr>
            <td class="lead">
                <strong>{text::capitalise(&conditions)}</strong>
                <span class="detail">{text::visible(&format!("{} ({})", rule.reason, rule.created_by))}</span>
            </td>
            <td>{rule.status.label()}<span class="detail">{text::count(rule.findings, "finding")}</span></td>
            <td class="muted" data-label="Ends">{end_of_period(rule.ends_at)}</td>
            <td>{delete}</td>
        </tr>
    }
    .into_any()
}

fn form() -> AnyView {
    let submission = Submission::adding("standing rule");
    let reload = reloader();
    let submit = move |event| submission.run(create(FormValues::take(&event)), move |_| reload());
    let severities =
        [("", "Any")].into_iter().chain(Severity::ALL.map(|it| (it.name(), it.label()))).collect();
    let decisions = DECISIONS.map(|it| (it.name(), it.label())).to_vec();
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Add a rule" novalidate on:submit=submit>
            <fieldset class="form-section">
                <legend>"Findings that match"</legend>
                <div class="fields">
                    <Field name="check" label="Check" hint="Its id, as a finding's page shows it." submission />
                    <Field name="title" label="Title contains" submission />
                    <Field name="url" label="URL or path starts with" placeholder="tests/" hint="A * stands for any text." submission />
                    <Field name="cwe" label="CWE" placeholder="79" submission />
                    <Menu name="max_severity" label="Highest severity" options=severities />
                    {applications::menu("Application", &[("", "All")], None)}
                </div>
            </fieldset>
            <fieldset class="form-section">
                <legend>"What happens to them"</legend>
                <div class="fields">
                    <Menu name="status" label="Status" options=decisions />
                    <Field name="ends_at" label="Until" placeholder="YYYY-MM-DD" hint="They reopen after that day." submission />
                    <Field name="reason" label="Reason" submission />
                </div>
            </fieldset>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"It also decides the findings that are open now."</span>
                {submission.button("Add rule")}
            </div>
        </form>
    }
    .into_any()
}

async fn create(entries: FormValues) -> Result<CreateRule, ApiError> {
    let input = CreateTriageRuleInput {
        application: entries.get(applications::NAME),
        check: entries.get("check"),
        cwe: entries.number("cwe"),
        title: entries.get("title"),
        url: entries.get("url"),
        max_severity: entries.chosen("max_severity", &Severity::ALL, Severity::name),
        status: entries.chosen("status", &DECISIONS, FindingStatus::name).unwrap_or(FindingStatus::Accepted),
        ends_at: entries.require("ends_at", "Say when the rule ends."),
        reason: entries.require("reason", "Say why."),
    };
    entries.send(CreateRule::build(CreateVariables { input })).await
}
