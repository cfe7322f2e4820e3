//! A value that a framework in the browser reads as part of a template.

use super::{
    Check, Family, Method, Verdict,
    in_page::{DELIMITERS, PageExperiment, Product, twice},
};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "client-template-injection",
    name: "Client-side template injection",
    family: Family::Scripting,
    severity: Severity::High,
    cwe: 1336,
    description: "Input is written into markup that a framework such as AngularJS or Vue then compiles as a template. \
        Escaping HTML does not stop that.",
    impact: "An attacker can act as any user who opens a crafted link, as a template's expressions can run any script.",
    remediation: "Keep input out of the markup that is compiled, and pass it to the template as data. Where \
        it must appear in the markup, mark the element with `v-pre` or `ng-non-bindable`.",
    example: &["<p v-pre>Results for {{ query }}</p>"],
    depth: Depth::Full,
    budget: 5,
    method: Method::Browser(|experiment| Box::pin(examine(experiment))),
};

async fn examine(experiment: &PageExperiment<'_>) -> Verdict {
    // The marked value's punctuation may stop a template from compiling, and the value then vanishes from the page.
    let written = experiment.product.between("{{", "}}");
    let is_lost =
        experiment.marked.document.text.contains(&written) && !experiment.marked.html.contains(&written);
    if !experiment.product.shows_in(&experiment.marked) && !is_lost {
        return Ok(None);
    }
    let multiply = |open, close| async move {
        let product = Product::new();
        let written = product.between(open, close);
        let loaded = experiment.load(&written, "").await?;
        Ok(product.shows_in(&loaded).then(|| (loaded, format!("evaluated {written}"))))
    };
    let mut found = None;
    for (open, close) in DELIMITERS {
        found = twice(|| multiply(open, close)).await?;
        if found.is_some() {
            break;
        }
    }
    let Some(loads) = found else { return Ok(None) };
    // `eval` or a calculator would evaluate the product without template delimiters too.
    if multiply("(", ")").await?.is_some() {
        return Ok(None);
    }
    let input = experiment.input.phrase();
    let summary = format!(
        "In Chromium, the page's scripts twice evaluated a multiplication of two random numbers between \
         template delimiters in {input}. In parentheses it was not evaluated. Nothing else was run."
    );
    let draft = Draft::new(Severity::High, format!("Client-side template injection in {input}"), summary);
    Ok(Some(experiment.prove(draft, loads)))
}
