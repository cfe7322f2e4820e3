//! Scripts that a page loads from other sites without subresource integrity.

use url::Url;

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "script-integrity",
    name: "Script from another site without integrity",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 353,
    description: "The page runs whatever another site serves at that URL, so a break-in there is a break-in \
                  here.",
    impact: "Whoever breaks into the other site can run scripts as any user of this one.",
    remediation: "Serve the file yourself, or name a fixed version and add its hash in an `integrity` \
                  attribute. A script that changes by design cannot have one: load it only on the pages that \
                  need it.",
    example: &[
        r#"<script src="https://cdn.example.com/lib-1.2.3.js" integrity="sha384-…" crossorigin="anonymous"></script>"#,
    ],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn site(url: &Url) -> Option<&str> {
    url.domain().and_then(psl::domain_str).or(url.host_str())
}

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.page()?;
    let page = response.page();
    let is_foreign = |url: Url| url.has_host() && site(&url) != site(response.url());
    let mut scripts = page.parts.iter().filter(|part| part.element == "script" && !part.has_integrity);
    let draft = scripts.find(|part| page.resolve(&part.written).is_some_and(is_foreign)).map(|part| {
        let summary = "This page loads a script from another site, with no hash to check it against.";
        Draft::new(Severity::Low, "A script from another site is not pinned", summary)
            .observed(response)
            .highlight(&part.written)
    });
    Some(draft.into_iter().collect())
}
