//! Findings from other tools, and those entered by hand.

mod editing;
mod identity;
mod over_time;

use serde_json::{Value, json};

use crate::support::{App, results::nuclei, shop, strings};

fn counts(summary: Value) -> Value {
    ["source", "added", "known", "skipped"].into_iter().map(|name| (name, summary[name].clone())).collect()
}

/// A run of a tool that finds SQL injection in code. Each result is a file, a line and the code on it.
fn code_scan(tool: &str, results: &[(&str, u32, &str)]) -> Value {
    let result = |&(file, line, code): &(&str, u32, &str)| {
        let region = json!({"startLine": line, "snippet": {"text": code}});
        let location = json!({"physicalLocation": {"artifactLocation": {"uri": file}, "region": region}});
        json!({"ruleId": "sqli", "level": "error", "message": {"text": "Query built from input"}, "locations": [location]})
    };
    let driver = json!({"name": tool, "rules": [{"id": "sqli", "properties": {"tags": ["CWE-89"]}}]});
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results.iter().map(result).collect::<Value>()}]})
}

/// ZAP's report of one alert. Each instance is a URL and an input.
fn zap_alert(site: &str, cwe: u32, instances: &[(&str, &str)]) -> Value {
    let instances: Value =
        instances.iter().map(|(url, input)| json!({"uri": url, "method": "GET", "param": input})).collect();
    let alert = json!({"pluginid": "1", "name": "Alert", "riskcode": "3", "cweid": cwe.to_string(), "instances": instances});
    let alerts = if instances == json!([]) { json!([]) } else { json!([alert]) };
    json!({"site": [{"@name": site, "alerts": alerts}]})
}

fn sarif() -> Value {
    let rule = json!({"id": "sqli", "shortDescription": {"text": "Query built from input"},
        "properties": {"security-severity": "9.8", "tags": ["external/cwe/cwe-089"]}});
    let at = |line| json!([{"physicalLocation": {"artifactLocation": {"uri": "src/db.py"}, "region": {"startLine": line}}}]);
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Lint", "rules": [rule]}}, "results": [
        {"ruleId": "sqli", "message": {"text": "Here"}, "locations": at(4), "fingerprints": {"text/v1": "alike"}},
        {"ruleId": "sqli", "message": {"text": "Here"}, "locations": at(9), "fingerprints": {"text/v1": "alike"}, "suppressions": [{"kind": "inSource", "justification": "A constant"}]},
        {"ruleId": "sqli", "kind": "pass", "message": {"text": "Fine"}},
    ]}]})
}

fn zap(origin: &str) -> Value {
    let instances = ["a", "b"]
        .map(|name| json!({"uri": format!("{origin}search?{name}=1"), "method": "GET", "param": name}));
    json!({"site": [{"@name": origin, "alerts": [{"pluginid": "1", "name": "Echoed input", "riskcode": "3", "confidence": "2",
        "cweid": "79", "desc": "<p>It is sent &lt;back&gt;.</p>", "instances": instances}]}]})
}

fn dojo() -> Value {
    json!({"results": [
        {"id": 1, "title": "Old and open", "severity": "High", "active": true, "date": "2098-01-05"},
        {"id": 2, "title": "Mended", "severity": "Critical", "active": false, "is_mitigated": true, "date": "2099-03-01", "mitigated": "2099-03-11T00:00:00Z"},
        {"id": 3, "title": "Carried", "severity": "Medium", "active": false, "risk_accepted": true, "date": "2099-01-01",
            "accepted_risks": [{"decision_details": "Behind the VPN", "accepted_by": "The CISO", "expiration_date": "2100-01-01T00:00:00Z"}]},
        {"id": 4, "title": "Mistaken", "severity": "Low", "active": false, "false_p": true, "date": "2099-02-01"},
        {"id": 5, "title": "Twin", "severity": "Low", "active": false, "duplicate": true},
    ]})
}

#[apply(on_both_stores)]
async fn each_tools_file_is_recognised_by_its_content_and_importing_it_twice_adds_nothing(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let files = [
        (sarif().to_string(), "sarif", 2, 1),
        (zap("https://shop.test/").to_string(), "zap", 2, 0),
        (nuclei(3), "nuclei", 3, 0),
        (dojo().to_string(), "defectdojo", 4, 1),
    ];
    for (file, source, added, skipped) in files {
        assert_eq!(
            counts(admin.import(file.clone()).await),
            json!({"source": source, "added": added, "known": 0, "skipped": skipped})
        );
        let saved_on_windows: Vec<_> = format!("\u{feff}{}", file.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        assert_eq!(
            counts(admin.import(saved_on_windows).await),
            json!({"source": source, "added": 0, "known": added, "skipped": skipped})
        );
        assert_eq!(
            admin.all(&format!("/security/findings?source={source}")).await.as_array().unwrap().len(),
            added
        );
    }
    let code = &admin.all("/security/findings?source=sarif&status=open").await[0];
    assert_eq!(
        [&code["url"], &code["severity"], &code["cwe"], &code["scan_id"]],
        [&json!("src/db.py:4"), &json!("critical"), &json!(89), &Value::Null]
    );
    assert_eq!(
        admin.all("/security/findings?source=zap").await[0]["evidence"]["summary"],
        "It is sent <back>."
    );
    assert_eq!(app.admin().await.import(nuclei(3)).await["added"], 3);
}

#[apply(on_both_stores)]
async fn defectdojos_statuses_and_dates_carry_over_into_the_history_and_the_overview(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.import(dojo().to_string()).await;
    let findings = admin.all("/security/findings").await;
    assert_eq!(strings(&findings, "status"), ["fixed", "open", "accepted", "false_positive"]);
    assert_eq!(
        [&findings[0]["first_seen"], &findings[0]["fixed_at"]],
        ["2099-03-01T00:00:00Z", "2099-03-11T00:00:00Z"]
    );
    assert_eq!(
        [&findings[2]["status_reason"], &findings[2]["accepted_until"]],
        ["Behind the VPN", "2100-01-01T00:00:00Z"]
    );
    let history = admin.all(&format!("{}/history", admin.finding("Carried").await)).await;
    assert!(history[0]["actor"].as_str().unwrap().starts_with("The CISO (imported by "));

    let overview = admin.get("/dashboard").await.body;
    assert_eq!(
        [&overview["open"]["high"], &overview["overdue"]["high"], &overview["open"]["critical"]],
        [1, 1, 0]
    );
    assert_eq!(
        overview["time_to_fix"],
        json!([{"severity": "critical", "fixed": 1, "mean_seconds": 864_000}])
    );
}

#[apply(on_both_stores)]
async fn an_active_finding_stays_open_and_a_fix_without_a_date_gets_no_time_to_fix(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let sheet = |point| {
        format!(
            "id,title,severity,active,is_mitigated,mitigated,date\n1{point},Back,High,True,False,2099-02-01,2099-01-01\n  \n2{point},Mended,Low,False,True,,2099-01-01"
        )
    };
    assert_eq!(admin.import(sheet("")).await["added"], 2);
    assert_eq!(admin.import(sheet(".0")).await["known"], 2);
    assert_eq!(strings(&admin.all("/security/findings").await, "status"), ["open", "fixed"]);
    let audit = admin.get("/reports/audit.csv").await.text;
    assert!(audit.contains("The file does not say when.") && !audit.contains("75.7"), "{audit}");
}

#[apply(on_both_stores)]
async fn a_file_with_a_fault_is_refused_whole_with_the_location(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for (file, says) in [
        (String::new(), "empty"),
        ("<OWASPZAPReport>\n<site>".into(), "ends inside <site> at line 2"),
        ("<project><name>a</name></project>".into(), "This is not SARIF"),
        (json!({"site": "https://docs.test", "base": "/"}).to_string(), "This is not SARIF"),
        (json!({"count": 900, "results": dojo()["results"]}).to_string(), "5 of 900 findings"),
        ("{\"a\": 1}".into(), "This is not SARIF"),
        (nuclei(2) + "{\"template-id\"", "line 3"),
        (nuclei(2).replace("critical", "dreadful"), "Result 2"),
    ] {
        let reply = admin.post_bytes("/security/findings/import", file).await;
        assert!(reply.refusal(422, "invalid_field").contains(says), "{}", reply.text);
    }
    assert_eq!(admin.all("/security/findings").await, json!([]));
}

#[apply(on_both_stores)]
async fn no_scan_closes_a_finding_from_elsewhere_and_a_person_can(stores: Stores) {
    let app = App::start(&stores).await;
    let shop = shop().await;
    let admin = app.admin().await;
    admin.import(zap(&shop.url()).to_string()).await;
    let new =
        json!({"title": "Price can be changed", "severity": "High", "url": format!("{}search", shop.url())});
    let entered =
        format!("/security/findings/{}", admin.post("/security/findings", new.clone()).await.str("id"));
    admin.post("/security/findings", new).await.refusal(409, "finding_exists");
    admin.scan(&shop.url()).await;
    assert_eq!(admin.all("/security/findings?status=fixed").await, json!([]));
    admin.post_bytes(&format!("{entered}/retest"), "").await.refusal(409, "not_retestable");

    assert!(admin.triage(&entered, json!({"status": "fixed", "tags": ["Pen-Test"]})).await.expect(200)["fixed_at"].is_string());
    let reopened =
        admin.triage(&entered, json!({"status": "open", "add_tags": ["q1", "pen-test"]})).await.body;
    assert!(reopened["fixed_at"].is_null() && reopened["reopened_at"].is_string());
    assert_eq!(admin.all("/security/findings?tag=Q1").await[0]["tags"], json!(["pen-test", "q1"]));
    assert_eq!(
        admin.history(&entered).await,
        ["found", "status_changed", "tagged", "status_changed", "tagged"]
    );
}

#[apply(on_both_stores)]
async fn a_scans_own_reports_add_nothing_and_elsewhere_add_each_finding_once(stores: Stores) {
    let app = App::start(&stores).await;
    let shop = shop().await;
    let admin = app.admin().await;
    let other = app.admin().await;
    let scan = admin.scan(&shop.url()).await;
    let found = admin.all("/security/findings").await.as_array().unwrap().len();
    for (format, added) in [("csv", found), ("sarif", 0), ("gitlab", 0)] {
        let report = admin.get(&format!("/reports/{scan}/export?format={format}")).await.text;
        let summary = admin.import(report.clone()).await;
        assert_eq!([&summary["added"], &summary["known"]], [0, found], "{format}");
        assert_eq!(other.import(report).await["added"], added, "{format}");
    }
}

#[apply(on_both_stores)]
async fn a_cve_is_kept_however_long_the_description_is(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let info = json!({"name": "Lookup", "severity": "high", "description": "word ".repeat(9000), "classification": {"cve-id": ["cve-2021-44228"]}});
    app.admin().await.import(json!({"template-id": "lookup", "info": info}).to_string()).await;
    assert_eq!(stores.number("SELECT count(*) FROM findings WHERE cves = 'CVE-2021-44228'"), 1);
}
