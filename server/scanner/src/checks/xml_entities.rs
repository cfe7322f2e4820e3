//! XML input whose parser fetches external entities.

use super::{
    Check, Family, Method, Verdict,
    path_traversal::{redacted, system_file},
};
use crate::{
    checks::experiment::Experiment,
    client::Draft,
    model::{
        Depth,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        Severity, Value,
        document::Format,
        marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "xml-entities",
    name: "XML external entities",
    family: Family::Requests,
    severity: Severity::High,
    cwe: 611,
    description: "The XML parser loads what a document's DOCTYPE names, so an attacker can read the server's \
                  files and make it send requests.",
    impact: "An attacker can read the server's files and make it send requests.",
    remediation: "Have the parser refuse any DOCTYPE, or at least external entities and external DTDs.",
    example: &[r#"factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);"#],
    depth: Depth::Standard,
    budget: 3,
    method: Method::Input(
        &[],
        |endpoint, input| {
            endpoint.format_around(input) == Some(Format::Xml) && !input.full_name().contains('@')
        },
        |experiment| Box::pin(examine(experiment)),
    ),
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { baseline, marked, input, .. } = experiment;
    let title = format!("XML external entities in {}", input.phrase());
    for file in ["file:///etc/passwd", "file:///c:/windows/win.ini"] {
        let probe = experiment.send_value(Value::Entity(file)).await?;
        let Some(line) = system_file(&probe, &[baseline, marked]) else { continue };
        let control =
            experiment.send_value(Value::Entity(&file.replace("///", &format!("///{}/", marker())))).await?;
        let repeat = experiment.send_value(Value::Entity(file)).await?;
        if system_file(&repeat, &[&control]).is_some() {
            let summary = "An entity that names a system file twice came back as that file, and one that names a made-up \
                           folder did not. Only the start of one line is kept here.";
            let draft = Draft::new(Severity::High, title, summary)
                .step(Baseline, baseline)
                .step(Probe, &redacted(&probe, &line));
            return Ok(Some(
                draft
                    .highlight(&line)
                    .step(Control, &control)
                    .step(Repeat, &redacted(&repeat, &line))
                    .highlight(&line),
            ));
        }
    }
    if !experiment.is_full() {
        return Ok(None);
    }
    let summary = "Twice, the parser fetched an entity from a unique Parapet URL. The same kind of URL in a \
                   parameter that nothing reads (the control) was not fetched.";
    let called = experiment.by_callback(true, |url| Value::Entity(url)).await?;
    Ok(called.map(|called| called.prove(Draft::new(Severity::High, title, summary))))
}
