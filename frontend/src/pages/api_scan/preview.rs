//! A description's operations, with what a scan would send for each, or why it would not.

use leptos::prelude::*;

use crate::{
    api::{
        api_scans::{ApiPreview, OperationPreview, Treatment},
        scans::Depth,
    },
    pages::advice,
    ui::{Badge, Card, Icon, ListFilter, Notice, Snippet, Tone, filtered_list, prose, text},
};

pub fn card(ApiPreview { title, format, target, operations }: ApiPreview, depth: Depth) -> AnyView {
    let extent = format!("{} at {} depth", text::count(operations.len() as i32, "operation"), depth.label());
    let aside = view! { <span class="hint" role="status">{extent}</span> }.into_any();
    let hostless = target.is_none().then(|| {
        view! { <Notice tone=Tone::Warning>"The description names no host. Enter a target before you start."</Notice> }
    });
    let facts = [("Title", Some(title)), ("Format", Some(format)), ("Requests go to", target)].map(
        |(term, value)| {
            let value = value.filter(|value| !value.is_empty());
            value.map(|value| view! { <div><dt>{term}</dt><dd>{text::visible(&value)}</dd></div> }).into_any()
        },
    );
    let by = ListFilter {
        search_label: "Operation",
        words: |it: &OperationPreview| {
            let names = [&it.operation_id, &it.summary].map(|name| name.as_deref().unwrap_or_default());
            format!("{} {} {}", it.method, it.path, names.join(" "))
        },
        group_label: "Treatment",
        groups: Treatment::ALL.map(Treatment::label).to_vec(),
        group: |it| it.treatment.label(),
    };
    // A closure rebuilds the rows for each page. A row patched in place would stay expanded for another operation.
    let list = filtered_list(operations, by, |shown| {
        let rows =
            move || view! { <ul class="operations">{shown.iter().cloned().map(row).collect_view()}</ul> };
        rows.into_any()
    });
    view! { <Card heading="Preview" aside flush=true><dl class="facts">{facts}</dl>{hostless}{list}</Card> }
        .into_any()
}

fn row(operation: OperationPreview) -> AnyView {
    let OperationPreview {
        method,
        path,
        summary,
        needs_credentials,
        missing_values,
        treatment,
        reason,
        inputs,
        request,
        ..
    } = operation;
    let missing =
        (!missing_values.is_empty()).then(|| format!("No value is known for {}.", missing_values.join(", ")));
    let reason = reason.or(missing);
    let (icon, tone, label) = match treatment {
        Treatment::Call => (Icon::Check, Tone::Good, "First request"),
        Treatment::OwnObjects => (Icon::Info, Tone::Info, "First request"),
        Treatment::LeaveAlone => (Icon::Slash, Tone::Neutral, "Request (will not be sent)"),
        Treatment::Broken => (Icon::Alert, Tone::Warning, "Request (will not be sent)"),
    };
    let inputs = match inputs.is_empty() {
        true => "None".into_any(),
        false => inputs
            .iter()
            .map(|it| view! { <code class="chip">{text::visible(it)}</code> " " })
            .collect_view()
            .into_any(),
    };
    let request = (!request.is_empty()).then(|| view! { <Snippet label content=request /> });
    view! {
        <li>
            <details>
                <summary>
                    <span class="operation">
                        <span class="location">
                            <code class="chip">{text::visible(&method)}</code><code>{text::visible(&path)}</code>
                        </span>
                        {summary.map(|summary| view! { <span class="hint">{text::visible(&summary)}</span> })}
                        {reason.map(|reason| view! { <span class="prose">{prose(&advice::with_labels(&reason))}</span> })}
                    </span>
                    {needs_credentials.then(|| view! { <Badge label="Needs credentials" icon=Icon::Lock tone=Tone::Neutral /> })}
                    <Badge label=treatment.label() icon tone />
                </summary>
                <div class="stack"><p class="prose"><strong>"Inputs: "</strong>{inputs}</p>{request}</div>
            </details>
        </li>
    }
    .into_any()
}
