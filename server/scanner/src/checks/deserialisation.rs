//! Input that the application deserialises with a reader that builds whatever objects the input names.

use super::{Check, Family, Method, Verdict};
use crate::{
    checks::experiment::{
        Experiment,
        contrast::{Difference, TRIALS, Trial},
    },
    client::Draft,
    model::{Confidence, Depth, InputPlace, Severity, serialised::Serialised},
};

pub(super) const CHECK: Check = Check {
    id: "deserialisation",
    name: "Unsafe deserialisation",
    family: Family::Injection,
    severity: Severity::High,
    cwe: 502,
    description: "The application hands out a serialised PHP, Java, Python or Ruby object, and reads it back without \
        checking a signature, or reads YAML with its language's tags. These readers build whatever objects the data names.",
    impact: "An attacker can change any value in the object, and often run code through classes that the \
        application has loaded.",
    remediation: "Keep the state on the server and hand out its id, or use JSON. If the object must travel, sign it \
        and check the signature before reading it. Read YAML with the safe loader.",
    example: &[r#"cart = json.loads(signer.unsign(request.cookies["cart"]))"#],
    depth: Depth::Standard,
    budget: 6,
    method: Method::Input(
        &[],
        // A cookie's value is not known before the experiment.
        |endpoint, input| {
            endpoint
                .value(input)
                .map_or(input.place == InputPlace::Cookie, |it| Serialised::of(&it).is_some() || is_yaml(&it))
        },
        |experiment| Box::pin(examine(experiment)),
    ),
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Some(object) = Serialised::of(&experiment.original) else { return by_yaml_tag(experiment).await };
    let written = |is_valid| Trial { operator: None, text: object.rewritten(is_valid) };
    let Some(contrast) = experiment.contrast(Difference::Truth, written).await? else { return Ok(None) };
    let input = experiment.input.phrase();
    let summary = format!(
        "In {TRIALS} trials, the object in {input} was rewritten in another form that {} accepts, and gave \
         the ordinary response. A form that it rejects (the control) did not. So no signature protects the \
         object. No other object was sent.",
        object.reader()
    );
    // The reader may allow only a list of classes, which cannot be seen without trying others.
    let draft = Draft::new(Severity::High, format!("Unsafe deserialisation of {input}"), summary)
        .confidence(Confidence::Firm);
    Ok(Some(contrast.prove(draft)))
}

/// A YAML library, a tag that makes it build an empty value, and the part of the tag that the control misspells.
const YAML_TAGS: [(&str, &str, &str); 3] = [
    ("PyYAML", "!!python/object/apply:builtins.str []", "builtins"),
    ("Psych", "!ruby/object:Object {}", "Object"),
    ("SnakeYAML", "!!java.lang.StringBuilder []", "lang"),
];

/// Whether the text looks like a YAML mapping with several keys.
fn is_yaml(text: &str) -> bool {
    let is_key = |line: &str| {
        line.split_once(':').is_some_and(|(key, rest)| {
            !key.is_empty()
                && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
                && (rest.is_empty() || rest.starts_with(' '))
        })
    };
    text.lines().filter(|line| is_key(line)).count() > 1
}

async fn by_yaml_tag(experiment: &Experiment<'_>) -> Verdict {
    for (reader, tag, name) in YAML_TAGS.into_iter().filter(|_| is_yaml(&experiment.original)) {
        let with_tag = |is_valid| {
            let tag = if is_valid { tag.into() } else { tag.replace(name, &format!("{name}x")) };
            Trial { operator: None, text: format!("{}\nparapet: {tag}\n", experiment.original.trim_end()) }
        };
        let Some(contrast) = experiment.contrast(Difference::Truth, with_tag).await? else { continue };
        let input = experiment.input.phrase();
        let summary = format!(
            "In {TRIALS} trials, the YAML in {input} was read with a tag by which {reader} builds an empty object, and \
             not with that class misspelt (the control). So the reader builds what the document names."
        );
        return Ok(Some(contrast.prove(Draft::new(
            Severity::High,
            format!("Unsafe deserialisation of {input}"),
            summary,
        ))));
    }
    Ok(None)
}
