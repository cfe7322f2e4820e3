//! Input that comes back in a page as code.
//!
//! The marker shows where the input lands. Only the ways out of those contexts are tried, and the answer is
//! parsed again: a finding needs the probe's call to stand where a browser would run it.

use super::{Check, Method, Verdict};
use crate::{
    ExchangeRole::{Baseline, Control, Probe, Repeat},
    Severity,
    http::Reply,
    probe::{
        Experiment, Place,
        landing::{Landing, landings, loads_script, runs},
        marker,
        script::Syntax,
    },
    record::Draft,
};

pub(super) const CHECK: Check = Check {
    id: "reflected-xss",
    name: "Reflected cross-site scripting",
    cwe: 79,
    owasp: &["A03:2021"],
    description: "Input is written into the page without being encoded for its context, so a crafted link runs \
                  an attacker's script with the rights of whoever opens it.",
    remediation: "Encode the value where it is written, for that place: use the template engine's automatic HTML \
                  escaping and quote every attribute; pass data to scripts as JSON with `<` escaped, or in a data \
                  attribute; allow only http and https in addresses. Do not rely on filtering the input.",
    method: Method::Input(Place::ALL, |experiment| Box::pin(examine(experiment))),
};

/// In a payload, this stands for a call to a function that does not exist.
const CALL: &str = "CALL";
const ADDRESS_PAYLOAD: &str = "javascript:CALL";
/// Here the made-up name is that of a host which cannot exist.
const SOURCE_PAYLOAD: &str = "//CALL.invalid/";

fn payloads(landing: &Landing) -> Vec<String> {
    let element = |closer: &str| {
        vec![format!("{closer}<svg onload=CALL>"), format!("{closer}<DeTaIlS open oNtOgGlE=CALL>")]
    };
    let fixed = |payloads: &[&str]| payloads.iter().map(|payload| payload.to_string()).collect();
    match landing {
        Landing::Text => element(""),
        Landing::RawText(name) => element(&format!("</{name}>")),
        Landing::Comment => element("-->"),
        Landing::Tag => fixed(&[" onmouseover=CALL ", "><svg onload=CALL>"]),
        Landing::Attribute => fixed(&[
            "\"'><svg onload=CALL>",
            "\" onmouseover=\"CALL\" x=\"",
            "' onmouseover='CALL' x='",
            " onmouseover=CALL ",
        ]),
        Landing::Address => fixed(&[ADDRESS_PAYLOAD]),
        Landing::Source => fixed(&[SOURCE_PAYLOAD]),
        Landing::Handler(syntax) => script_payloads(*syntax),
        Landing::Script(syntax) => {
            [script_payloads(*syntax), fixed(&["</script><svg onload=CALL>"])].concat()
        }
    }
}

fn script_payloads(syntax: Syntax) -> Vec<String> {
    match syntax {
        Syntax::Code => vec!["-CALL".into()],
        Syntax::Quoted('`') => vec!["${CALL}".into()],
        // The second is for code that escapes quotes but not backslashes.
        Syntax::Quoted(quote) => vec![format!("{quote}-CALL-{quote}"), format!("\\{quote}-CALL//")],
        Syntax::LineComment => vec!["\nCALL//".into()],
        Syntax::BlockComment => vec!["*/CALL/*".into()],
        Syntax::Pattern => vec!["/-CALL-/x".into()],
    }
}

fn context(landing: &Landing) -> String {
    match landing {
        Landing::Text => "the page's text".into(),
        Landing::RawText(name) => format!("a {name} element"),
        Landing::Comment => "an HTML comment".into(),
        Landing::Tag => "a tag".into(),
        Landing::Attribute => "an attribute's value".into(),
        Landing::Address => "an address that the browser follows".into(),
        Landing::Source => "the address of a script".into(),
        Landing::Script(_) => "a script".into(),
        Landing::Handler(_) => "an event handler".into(),
    }
}

/// A payload with a fresh call in it.
struct Attempt {
    value: String,
    payload: String,
    call: String,
}

impl Attempt {
    fn new(template: &str, original: &str) -> Self {
        if template == SOURCE_PAYLOAD {
            let address = template.replace(CALL, &marker());
            return Self { value: address.clone(), payload: address.clone(), call: address };
        }
        let call = format!("{}()", marker());
        let payload = template.replace(CALL, &call);
        // Keeping the original value gets past validation, but an address must begin with its scheme.
        let start = if template == ADDRESS_PAYLOAD {
            ""
        } else if original.is_empty() {
            "1"
        } else {
            original
        };
        Self { value: format!("{start}{payload}"), payload, call }
    }

    fn ran_in(&self, reply: &Reply) -> bool {
        let shows = if self.call.starts_with("//") { loads_script } else { runs };
        reply.is_rendered() && shows(&reply.text.to_ascii_lowercase(), &self.call)
    }

    fn highlight<'a>(&'a self, reply: &'a Reply) -> &'a str {
        let text = reply.text.to_ascii_lowercase();
        let found = [self.payload.trim(), &self.call].into_iter().find_map(|part| {
            let start = text.find(&part.to_ascii_lowercase())?;
            reply.text.get(start..start + part.len())
        });
        found.unwrap_or(&self.call)
    }
}

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { marked, original, input, .. } = experiment;
    if !marked.is_rendered() {
        return Ok(None);
    }
    let (mut tried, mut failure) = (Vec::new(), None);
    // An echo in capitals is still markup.
    for landing in landings(&marked.text.to_ascii_lowercase(), &experiment.marker) {
        for template in payloads(&landing) {
            if tried.contains(&template) {
                continue;
            }
            let (first, second) = (Attempt::new(&template, original), Attempt::new(&template, original));
            tried.push(template);
            let probe = match experiment.send(&first.value).await {
                Ok(probe) if first.ran_in(&probe) => probe,
                Ok(_) => continue,
                Err(untested) => {
                    failure = Some(untested);
                    break;
                }
            };
            let repeat = experiment.send(&second.value).await?;
            if !second.ran_in(&repeat) {
                continue;
            }
            // A link or a form cannot set a victim's headers or cookies.
            let (severity, reach) = match input.place {
                Place::Header | Place::Cookie => {
                    (Severity::Low, " An attacker needs a way to set it for the victim.")
                }
                _ => (Severity::High, ""),
            };
            let code = if first.call.starts_with("//") { "a script from a host" } else { "a call" };
            let summary = format!(
                "The value of {} is written into {}. Twice, {code} with a fresh random name came back where a \
                 browser runs it as code; the control, a plain word, did not.{reach}",
                input.phrase(),
                context(&landing),
            );
            let draft = Draft::new(severity, format!("Cross-site scripting in {}", input.phrase()), summary);
            let draft = draft
                .step(Baseline, &experiment.baseline)
                .step(Probe, &probe)
                .highlight(first.highlight(&probe));
            let draft = draft.step(Control, marked).highlight(&experiment.marker);
            return Ok(Some(draft.step(Repeat, &repeat).highlight(second.highlight(&repeat))));
        }
    }
    failure.map_or(Ok(None), Err)
}
