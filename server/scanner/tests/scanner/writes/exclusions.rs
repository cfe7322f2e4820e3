//! Patterns by method and by parameter.

use parapet_scanner::{PathRules, Plan};

use super::Private;
use crate::{app::html, report::scan};

#[tokio::test]
async fn an_excluded_method_is_not_sent_and_an_excluded_parameter_keeps_its_value() {
    let site = Private::start((), |visit, ()| match visit.path.as_str() {
        "/" => html("<a href=/wish>Wishes</a> <a href='/seek?word=ash&shelf=north'>Ash</a>"),
        "/wish" => html("<form method=post><input name=text></form>"),
        _ => html(format!("{} {}", visit.get("word"), visit.get("shelf"))),
    })
    .await;
    let paths = PathRules::new(&[], &["POST /wish".into(), "param:shelf".into()]).unwrap();
    let report = scan(Plan { paths, ..site.plan() }).await;

    assert!(
        site.app.saw("/wish") && site.posts().is_empty() && report.explains("/wish", "patterns leave it out")
    );
    assert!(site.app.visits().iter().all(|visit| ["", "north"].contains(&visit.get("shelf"))));
    assert_eq!(report.one("reflected-xss").parameter.as_deref(), Some("word"));
    assert!(report.explains("/seek", "patterns leave it out"));
}
