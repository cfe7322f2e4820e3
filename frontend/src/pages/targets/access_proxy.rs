//! The target form's section for getting through an access proxy. Saved secrets are never read back.

use leptos::prelude::*;

use crate::{
    api::{credentials::HeaderInput, targets::Target},
    ui::{Checkbox, FormValues, Submission, TextArea},
};

const REMOVE_HEADERS: &str = "remove-headers";
const REMOVE_CERTIFICATE: &str = "remove-certificate";

/// A field that is `None` keeps its saved value.
pub struct AccessProxyFields {
    pub extra_headers: Option<Vec<HeaderInput>>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
}

pub fn section(target: Option<&Target>, submission: Submission) -> AnyView {
    let headers = target.filter(|target| !target.extra_header_names.is_empty()).map(|target| {
        let explanation =
            format!("Saved: {}. Any that you enter replace them all.", target.extra_header_names.join(", "));
        view! { <Checkbox name=REMOVE_HEADERS label="Remove the saved headers" explanation /> }
    });
    let certificate = target.filter(|target| target.has_client_certificate).map(|_| {
        let explanation = "One is saved. Any that you enter replaces it.";
        view! { <Checkbox name=REMOVE_CERTIFICATE label="Remove the saved certificate" explanation /> }
    });
    let open = headers.is_some() || certificate.is_some();
    view! {
        <div class="form-section">
            <details class="fold" open=open>
                <summary>"Behind an access proxy"</summary>
                <div class="stack">
                    <p class="hint">
                        "These are sent with every request, whoever is signed in. They are stored encrypted "
                        "and never shown again. A test of the login uses them once they are saved."
                    </p>
                    <TextArea
                        name="extra_headers"
                        label="Extra headers"
                        placeholder="CF-Access-Client-Id: …"
                        hint="One per line, as Name: value."
                        submission
                    />
                    {headers}
                    <div class="fields">
                        <TextArea
                            name="client_certificate"
                            label="Client certificate"
                            placeholder="-----BEGIN CERTIFICATE-----"
                            hint="PEM, followed by any intermediates."
                            submission
                        />
                        <TextArea
                            name="client_key"
                            label="Private key"
                            hint="PEM with no passphrase. Leave it empty if the certificate's text holds it."
                            submission
                        />
                    </div>
                    {certificate}
                </div>
            </details>
        </div>
    }
    .into_any()
}

pub fn read(entries: &FormValues) -> AccessProxyFields {
    let headers = entries.headers("extra_headers");
    let removal = entries.get(REMOVE_CERTIFICATE).map(|_| String::new());
    AccessProxyFields {
        extra_headers: (!headers.is_empty() || entries.get(REMOVE_HEADERS).is_some()).then_some(headers),
        client_certificate: entries.get("client_certificate").or(removal),
        client_key: entries.get("client_key"),
    }
}
