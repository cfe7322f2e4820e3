//! Input that can end one header of the response and begin another.

use super::{Check, Family, InputCheckTrait, Method, Verdict};
use crate::{
    checks::experiment::Experiment,
    client::{Draft, Untested},
    model::{
        Depth,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        InputPlace, Severity, marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "header-injection",
    name: "Response header injection",
    family: Family::Injection,
    severity: Severity::Medium,
    cwe: 113,
    description: "Input is written into a header with its line breaks, so a crafted link can set cookies or \
                  replace the page.",
    impact: "An attacker's link can set cookies in a user's browser or replace the page.",
    remediation: "Set headers through the framework, which refuses line breaks, and percent-encode a value \
                  before it goes into a URL or a cookie.",
    example: &[r#"response.headers["Location"] = "/search?q=" + quote(query, safe="")"#],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Input(
        &[InputCheckTrait::Screened],
        |_, input| InputPlace::DATA.contains(&input.place),
        |experiment| Box::pin(examine(experiment)),
    ),
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { original, marked, input, .. } = experiment;
    let holds_marker = |value: &[u8]| String::from_utf8_lossy(value).contains(&experiment.marker);
    if !marked.first().headers.values().any(|value| holds_marker(value.as_bytes())) {
        return Ok(None);
    }
    let send = async |line_break: &str| {
        let name = format!("x-{}", marker());
        let response = experiment
            .send_allowing_refusal(&format!("{original}{line_break}{name}:1"))
            .await?
            .first()
            .clone();
        Ok::<_, Untested>(response.header(&name).map(|_| (response, name)))
    };
    for line_break in ["\r\n", "\n"] {
        let Some((probe, name)) = send(line_break).await? else { continue };
        let Some((repeat, again)) = send(line_break).await? else { continue };
        let summary = format!(
            "Twice, a line break in {} created a separate header with a random name. The control, a plain \
             word, stayed within its header.",
            input.phrase()
        );
        let draft = Draft::new(Severity::Medium, format!("Header injection in {}", input.phrase()), summary);
        let draft = draft.step(Baseline, experiment.baseline.first()).step(Probe, &probe).highlight(name);
        return Ok(Some(draft.step(Control, marked.first()).step(Repeat, &repeat).highlight(again)));
    }
    Ok(None)
}
