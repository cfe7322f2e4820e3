//! Which results are one finding: in one file, from file to file, and across tools.

use serde_json::json;

use super::{code_scan, zap_alert};
use crate::support::{App, shop, strings};

#[apply(on_both_stores)]
async fn one_rule_at_one_place_in_two_repositories_or_applications_is_two_findings(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for name in ["Shop", "Blog"] {
        admin.application(json!({"name": name})).await;
    }
    let file = code_scan("Lint", &[("Dockerfile", 1, "FROM a")]);
    let places = [
        "repository=acme/a",
        "repository=acme/b",
        "application=Shop&repository=acme/c",
        "application=Blog&repository=acme/d",
    ];
    for added in [1, 0] {
        for place in places {
            assert_eq!(admin.import_with(place, &file).await["added"], added, "{place}");
        }
    }
    assert_eq!(admin.import_with("repository=git@github.com:Acme/a.git", &file).await["added"], 0);
}

#[apply(on_both_stores)]
async fn two_applications_keep_their_own_findings_without_a_repository(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let file = code_scan("Lint", &[("Dockerfile", 1, "FROM a")]);
    for name in ["Shop", "Blog"] {
        admin.application(json!({"name": name})).await;
        for added in [1, 0] {
            assert_eq!(admin.import_with(&format!("application={name}"), &file).await["added"], added);
        }
    }
}

#[apply(on_both_stores)]
async fn a_result_that_moves_keeps_its_finding_and_its_triage(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin
        .import(
            code_scan("Lint", &[("db.py", 10, "run(a)"), ("db.py", 11, "run(a)"), ("db.py", 30, "run(b)")])
                .to_string(),
        )
        .await;
    let dismissed = admin.finding("db.py:11").await;
    admin.triage(&dismissed, json!({"status": "false_positive"})).await.expect(200);

    let moved = code_scan(
        "Lint",
        &[("db.py", 5, "run(c)"), ("db.py", 11, "run(a)"), ("db.py", 12, "run(a)"), ("db.py", 90, "run(b)")],
    );
    assert_eq!(admin.import(moved.to_string()).await["added"], 1);
    assert_eq!(admin.get(&dismissed).await.str("url"), "db.py:12");
    assert_eq!(admin.listed("url", "status=open").await, ["db.py:11", "db.py:5", "db.py:90"]);
}

#[apply(on_both_stores)]
async fn inputs_routes_and_extracts_tell_results_apart_and_probes_do_not(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let alert = |probe: &str| {
        let [product, account] =
            ["product", "account"].map(|route| format!("https://shop.test/?route={route}&q={probe}&page=2"));
        zap_alert("https://shop.test", 79, &[(&product, "q"), (&product, "page"), (&account, "q")])
    };
    assert_eq!(admin.import(alert("%3Cb%3E").to_string()).await["added"], 3);
    assert_eq!(admin.import(alert("%22%3E").to_string()).await["added"], 0);

    let leak = |key| json!({"template-id": "key", "info": {"name": "Key", "severity": "low"}, "matched-at": "https://shop.test/a.js", "extracted-results": [key]});
    assert_eq!(admin.import(json!([leak("one"), leak("two"), leak("one")]).to_string()).await["added"], 2);
}

#[apply(on_both_stores)]
async fn two_tools_make_one_finding_that_closes_when_neither_reports_it(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.application(json!({"name": "Shop"})).await;
    let options = "application=Shop&close_missing=true";
    admin.import_with(options, code_scan("Lint", &[("db.py", 7, "run(a)")])).await;
    let second = admin
        .import_with(options, code_scan("Flow", &[("./db.py", 7, "run(a)"), ("db.py", 9, "run(b)")]))
        .await;
    assert_eq!([&second["added"], &second["merged"]], [1, 1]);
    let shared = admin.finding("db.py:7").await;
    assert_eq!(strings(&admin.get(&shared).await.body["sources"], "tool"), ["lint", "flow"]);

    for (tool, status) in [("Lint", "open"), ("Flow", "fixed")] {
        admin.import_with(options, code_scan(tool, &[])).await;
        assert_eq!(admin.get(&shared).await.str("status"), status);
    }
    assert_eq!(admin.history(&shared).await, ["found", "merged", "fixed"]);
}

#[apply(on_both_stores)]
async fn two_tools_in_one_file_make_one_finding(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let runs = ["Lint", "Flow"].map(|tool| code_scan(tool, &[("db.py", 7, "run(a)")])["runs"][0].take());
    let file = json!({"version": "2.1.0", "runs": runs}).to_string();
    for counts in [[1, 1], [0, 0]] {
        let summary = admin.import(file.clone()).await;
        assert_eq!([&summary["added"], &summary["merged"]], counts);
    }
}

#[apply(on_both_stores)]
async fn a_scan_and_a_tool_share_a_finding_whichever_comes_first(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let shop = shop().await;
    admin.scan(&shop.url()).await;
    let proved = admin.all("/security/findings?check=sql-injection").await[0].take();
    let file = zap_alert(
        &shop.url(),
        89,
        &[(proved["url"].as_str().unwrap(), proved["parameter"].as_str().unwrap())],
    );
    assert_eq!(admin.import_with("repository=acme/shop", &file).await["merged"], 1);
    // Only a scan shows that its own finding is gone.
    assert_eq!(
        admin.import_with("repository=acme/shop&close_missing=true", zap_alert(&shop.url(), 89, &[])).await["fixed"],
        0
    );

    let other = app.admin().await;
    other.import(file.to_string()).await;
    let imported = other.finding("Alert").await;
    other.scan(&shop.url()).await;
    let finding = other.get(&imported).await.body;
    assert_eq!([&finding["title"], &finding["source"]], [&proved["title"], &proved["source"]]);
    assert_eq!(strings(&finding["sources"], "tool"), ["scan", "zap"]);
    assert_eq!(other.listed("title", "source=zap").await.len(), 1);
    assert_eq!(other.listed("title", "").await, admin.listed("title", "").await);
    assert_eq!(other.import(file.to_string()).await["added"], 0);
}

#[apply(on_both_stores)]
async fn a_finding_stored_under_format_version_1_is_not_doubled(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let urls = ["product", "account"].map(|route| format!("https://shop.test/?route={route}&q=1"));
    let [product, account] = [0, 1].map(|index| (urls[index].as_str(), "q"));
    admin.import(zap_alert("https://shop.test", 79, &[product]).to_string()).await;
    let stored = admin.get(&admin.finding("product").await).await.body;
    let former = parapet_scanner::fingerprint(stored["signature"].as_str().unwrap(), "https://shop.test");
    stores.run_sql(&format!("UPDATE findings SET fingerprint = '{former}', tools = '[]', match_key = NULL; UPDATE finding_sources SET identity_key = '{former}', snippet = NULL, line = NULL"));

    for added in [1, 0] {
        assert_eq!(
            admin.import(zap_alert("https://shop.test", 79, &[account, product]).to_string()).await["added"],
            added
        );
    }
    assert_eq!(admin.get(&admin.finding("product").await).await.body["id"], stored["id"]);
}

#[apply(on_both_stores)]
async fn a_merged_finding_has_the_worst_severity_and_no_lesser_decision_hides_one(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    let old = |host: &str, false_p: bool| json!({"findings": [{"title": "Old library", "severity": "Info", "false_p": false_p, "cve": "CVE-2021-44228", "endpoints": [format!("https://{host}/")]}]});
    let proved = |host: &str| json!([{"template-id": "lookup", "matched-at": format!("https://{host}/login"), "info": {"name": "Lookup", "severity": "critical", "classification": {"cve-id": ["cve-2021-44228"]}}}]);
    for file in
        [old("a.test", false), proved("a.test"), old("a.test", false), old("b.test", true), proved("b.test")]
    {
        admin.import(file.to_string()).await;
    }
    assert_eq!(admin.listed("severity", "host=a.test").await, ["critical"]);
    assert_eq!(admin.listed("status", "host=b.test&severity=critical").await, ["open"]);
}

#[apply(on_both_stores)]
async fn words_with_a_digit_select_pages_and_quoted_lines_may_move(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    let urls = ["v1_users", "v2_users", "a81f3c", "b92e4d"]
        .map(|route| format!("https://shop.test/i.php?route={route}&id=1"));
    let file = super::zap_alert("https://shop.test", 89, &urls.each_ref().map(|url| (&**url, "id")));
    assert_eq!(admin.import(file.to_string()).await["added"], 3);
    for (line, added) in [(14, 1), (15, 0)] {
        let file = super::code_scan("Lint", &[("a.c", line, "")])
            .to_string()
            .replace("Query built from input", &format!("Tainted on line {}", line - 2));
        assert_eq!(admin.import(file).await["added"], added);
    }
}
