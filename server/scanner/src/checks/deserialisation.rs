//! Input that the application turns back into objects, with a reader that builds whatever the input names.

use super::{Check, Family, Method, Verdict};
use crate::{
    checks::experiment::{
        Experiment,
        contrast::{Difference, TRIALS, Trial},
    },
    client::Draft,
    model::{Confidence, Depth, Place, Severity, serialised::Serialised},
};

pub(super) const CHECK: Check = Check {
    id: "deserialisation",
    name: "Unsafe deserialisation",
    family: Family::Injection,
    cwe: 502,
    owasp: &["A08:2025"],
    description: "The application hands out a serialised PHP, Java, Python or Ruby object, and reads it back without \
        checking a signature. These readers build whatever objects the data names.",
    impact: "An attacker can change any value in the object, and often run code through classes that the \
        application has loaded.",
    remediation: "Keep the state on the server and hand out its id, or use JSON. If the object must travel, sign it \
        and check the signature before reading it.",
    example: &[r#"cart = json.loads(signer.unsign(request.cookies["cart"]))"#],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Input(
        &[],
        // A cookie's value is not known before the experiment.
        |endpoint, input| {
            endpoint.value(input).map_or(input.place == Place::Cookie, |it| Serialised::of(&it).is_some())
        },
        |experiment| Box::pin(examine(experiment)),
    ),
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Some(object) = Serialised::of(&experiment.original) else { return Ok(None) };
    let written = |is_valid| Trial { operator: None, text: object.rewritten(is_valid) };
    let Some(contrast) = experiment.contrast(Difference::Truth, written).await? else { return Ok(None) };
    let input = experiment.input.phrase();
    let summary = format!(
        "In {TRIALS} trials, the object in {input} was written in another way that {} accepts, and gave the ordinary \
         response. In a way that it refuses (the control), it did not. So no signature protects it. No other object was sent.",
        object.reader()
    );
    // The reader may allow only a list of classes, which cannot be seen without trying others.
    let draft = Draft::new(Severity::High, format!("Unsafe deserialisation of {input}"), summary)
        .confidence(Confidence::Firm);
    Ok(Some(contrast.prove(draft)))
}
