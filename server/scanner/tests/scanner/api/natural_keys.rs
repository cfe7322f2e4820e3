//! Paths whose parameters are names, slugs and compound keys.

use parapet_scanner::{Description, GivenValues, Plan, UntestedCause};
use serde_json::{Value, json};

use super::described;
use crate::{
    app::{App, json, status},
    report::{Report, quick, scan},
};

const ISSUE: &str = "/repos/alice/atlas/issues/4";
const VAULT: &str = "/vaults/north wing";

fn description() -> String {
    let read = |path: &str| {
        let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameter = |name| {
            let kind = if name == "index" { "integer" } else { "string" };
            json!({"name": name, "in": "path", "required": true, "schema": {"type": kind}})
        };
        (path.to_owned(), json!({"get": {"parameters": names.map(parameter).collect::<Vec<_>>()}}))
    };
    let paths = [
        "/articles",
        "/articles/{slug}",
        "/licences",
        "/licences/{name}",
        "/guides",
        "/guides/{slug}",
        "/user/repos",
        "/repos/{owner}/{repo}",
        "/repos/{owner}/{repo}/issues",
        "/repos/{owner}/{repo}/issues/{index}",
        "/vaults/{vault}",
    ];
    json!({"openapi": "3.1.0", "paths": Value::from_iter(paths.map(read))}).to_string()
}

async fn scan_with(values: &[&str]) -> (App, Report) {
    let app = App::start(|visit| {
        let repository = |name| json!({"id": 7, "name": name, "owner": {"id": 3, "login": "alice"}});
        match visit.path.as_str() {
            "/articles" => json(200, json!([{"id": 12, "slug": "first-frost", "title": "First frost"}])),
            "/licences" => json(200, json!(["Zlib"])),
            "/guides" => json(200, json!({"data": [{"id": 5, "attributes": {"slug": "pruning"}}]})),
            "/user/repos" => json(200, json!([repository("empty"), repository("atlas")])),
            "/repos/alice/empty" => json(200, repository("empty")),
            "/repos/alice/atlas" => json(200, repository("atlas")),
            "/repos/alice/empty/issues" => json(200, json!([])),
            "/repos/alice/atlas/issues" => json(200, json!([{"id": 90, "number": 4}])),
            "/articles/first-frost" | "/guides/pruning" | "/licences/Zlib" | ISSUE | VAULT => {
                json(200, json!({"id": 1}))
            }
            _ => status(404, ""),
        }
    })
    .await;
    let values = GivenValues::parse(&values.iter().map(|it| it.to_string()).collect::<Vec<_>>()).unwrap();
    let report = scan(described(Plan { values, ..quick(&app.url("/")) }, &description())).await;
    (app, report)
}

#[tokio::test]
async fn values_are_learnt_from_lists_and_the_ledger_names_one_that_is_missing() {
    let (app, report) = scan_with(&[]).await;
    assert!(app.saw("/articles/first-frost") && app.saw("/licences/Zlib") && app.saw(ISSUE));
    assert!(!report.explains("/guides/{slug}", "slug="), "{:#?}", report.ledger);
    assert!(report.explains("/vaults/{vault}", "vault="), "{:#?}", report.ledger);
    assert!(report.outcome.coverage.untested.iter().any(|it| it.cause == UntestedCause::MissingValue));
}

#[tokio::test]
async fn a_given_value_goes_into_its_parameter_as_one_segment() {
    let (app, report) = scan_with(&[" {vault} = north wing "]).await;
    assert!(app.saw(VAULT) && !report.explains("/vaults/{vault}", "vault="));
    let (app, _) = scan_with(&["vault=../articles?x"]).await;
    assert!(app.visits().iter().any(|visit| visit.target == "/vaults/..%2Farticles%3Fx"));
}

#[tokio::test]
async fn a_given_value_that_leads_nowhere_or_that_no_parameter_takes_is_named() {
    let (_, report) = scan_with(&["vault=nroth wing"]).await;
    assert!(report.explains("/vaults/{vault}", "404 with vault=nroth wing"), "{:#?}", report.ledger);
    let (_, report) = scan_with(&["valut=north wing", "Owner=alice"]).await;
    assert!(
        report.explains("/", "`values` gives `valut`") && !report.explains("/", "`values` gives `Owner`")
    );
}

#[test]
fn a_preview_names_the_values_that_nothing_supplies() {
    let preview = Description::read(description()).unwrap().preview(None);
    let missing = |path: &str| &preview.operations.iter().find(|it| it.path == path).unwrap().missing_values;
    assert_eq!(missing("/vaults/{vault}"), &["vault"]);
    assert!(missing("/articles/{slug}").is_empty() && missing("/repos/{owner}/{repo}").is_empty());
}

#[test]
fn a_value_that_cannot_be_used_is_refused_with_the_cause() {
    for (typed, cause) in
        [("owner", "name=value"), ("=a", "no name"), ("a= ", "no value"), ("a=..", "out of its path")]
    {
        assert!(GivenValues::parse(&[typed.into()]).unwrap_err().to_string().contains(cause), "{typed}");
    }
}
