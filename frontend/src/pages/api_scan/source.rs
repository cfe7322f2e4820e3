//! The inputs for an API description's source: a URL, a file or pasted text.

use leptos::prelude::*;

use crate::{
    api::{ApiError, api_scans::ApiScanInput},
    pages::{credentials::LoginTestTarget, scans::launch},
    ui::{Choice, Field, FileField, FormValues, Section, Submission, TargetField, TextArea, read_file},
};

const SOURCE: &str = "source";
const FILE: &str = "spec-file";
const MAX_MEGABYTES: u32 = 20;

/// The style sheet shows the input of the chosen source.
pub fn section(target: Option<String>, submission: Submission) -> AnyView {
    let sources = [
        ("url", "URL", "Of a description or a GraphQL endpoint"),
        ("file", "File", "From this computer"),
        ("text", "Paste", "JSON or YAML"),
    ]
    .map(|(value, label, explanation)| {
        view! { <Choice name=SOURCE value label explanation checked={value == "url"} /> }.into_any()
    });
    view! {
        <Section name=SOURCE legend="Description" submission>
            <p class="hint">"Swagger 2.0, OpenAPI 3.0 or 3.1, a HAR file, a Postman collection, or a GraphQL endpoint that allows introspection."</p>
            <div class="choices">{sources}</div>
            <div data-source="url">
                <Field
                    name="spec_url"
                    label="Description URL"
                    placeholder="https://staging.example.com/openapi.json"
                    submission
                />
            </div>
            <div data-source="file">
                <FileField name=FILE label="Description file" hint="Up to 20 MB, in UTF-8 or UTF-16." submission />
            </div>
            <div data-source="text"><TextArea name="spec" label="Description text" rows=10 submission /></div>
            <TargetField hint="Optional. Requests go here, in place of the servers that the description names." initial=target submission />
        </Section>
    }
    .into_any()
}

/// The description from the chosen source, and the target.
pub async fn read(settings: &FormValues) -> Result<ApiScanInput, ApiError> {
    let entries = settings.beside(SOURCE);
    let (spec, spec_url) = match entries.get(SOURCE).as_deref() {
        Some("file") => {
            let text = read_file(FILE, MAX_MEGABYTES).await?;
            (text.or_else(|| entries.refuse(FILE, "Choose a file.")), None)
        }
        Some("text") => (Some(entries.require("spec", "Paste the description.")), None),
        _ => (None, Some(entries.require("spec_url", "Enter the description's URL."))),
    };
    Ok(ApiScanInput { spec, spec_url, target: entries.get("target"), ..Default::default() })
}

/// Where to test a login: the entered target, or else the target that the preview reported.
pub fn aim(previewed: Option<String>) -> Result<LoginTestTarget, ApiError> {
    let entries = FormValues::around(SOURCE);
    let missing = || ApiError::at("target", "Enter the URL to sign in to, or preview the description first.");
    let target = entries.get("target").or(previewed).ok_or_else(missing)?;
    let spec_url = entries.get("spec_url").filter(|_| entries.get(SOURCE).as_deref() == Some("url"));
    Ok(LoginTestTarget { field: "target", target, spec_url })
}

/// Assigns an error to the input that caused it.
pub fn locate(error: ApiError) -> ApiError {
    let entries = FormValues::around(SOURCE);
    let source = entries.get(SOURCE);
    error.map_each(|error| match error.field.as_deref() {
        Some("spec") if source.as_deref() == Some("file") => error.moved_to(FILE.to_owned()),
        Some("spec") if source.as_deref() == Some("url") => error.moved_to("spec_url".to_owned()),
        // With no target entered, a refused URL is the description's own, or one that the description names.
        _ if entries.get("target").is_none() => error,
        _ => launch::at_target(error),
    })
}
