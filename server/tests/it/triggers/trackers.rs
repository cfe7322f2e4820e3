//! Issues in GitHub and Jira: one for each finding, whatever goes wrong on the way.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::support::{
    App, Client,
    receiver::{Received, Receiver, answer},
    results::HOSTILE,
};

fn posts(requests: &[Received]) -> Vec<&Value> {
    requests.iter().filter(|request| request.method == "POST").map(|request| &request.body).collect()
}

async fn enter_hostile(admin: &Client) {
    let url = format!("https://shop.test/{}", "a".repeat(2000));
    let new = json!({"title": HOSTILE, "severity": "high", "url": url, "parameter": HOSTILE, "description": HOSTILE, "remediation": HOSTILE});
    admin.post("/security/findings", new).await.expect(201);
}

#[apply(on_both_stores)]
async fn github_gets_one_harmless_issue_despite_rate_limits_a_lost_response_and_two_rules(stores: Stores) {
    let github = Receiver::start(|request, earlier| match (request.method.as_str(), posts(earlier).len()) {
        ("POST", 0) => answer(
            403,
            &[("retry-after", "90")],
            json!({"message": "You have exceeded a secondary rate limit"}),
        ),
        // The issue is created, but a gateway loses the response.
        ("POST", _) => answer(502, &[], "Bad gateway"),
        (_, 1) => answer(200, &[], json!([{"html_url": "https://github.test/1", "body": null}])),
        _ => answer(
            200,
            &[],
            json!([{"html_url": "https://github.test/2", "body": posts(earlier)[1]["body"]}]),
        ),
    })
    .await;
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let action = json!({"type": "github", "url": github.url, "repository": "acme/shop", "token": "t", "labels": ["security"]});
    let rules =
        [admin.rule("finding.new", "", action.clone()).await, admin.rule("finding.new", "", action).await];
    enter_hostile(&admin).await;
    for _ in 0..4 {
        app.deliver().await;
        app.advance(TimeDelta::seconds(90));
    }
    for rule in rules {
        let delivery = admin.deliveries(&rule).await.remove(0);
        assert!(
            delivery["status"] == "delivered"
                && delivery["outcome"].as_str().unwrap().ends_with("github.test/2"),
            "{delivery}"
        );
    }
    let received = github.received();
    let [_, issue] = posts(&received)[..] else { panic!("{received:?}") };
    let title = issue["title"].as_str().unwrap();
    let body = issue["body"].as_str().unwrap();
    assert!(
        title.chars().count() <= 256
            && title.contains("跨站脚本")
            && !title.contains("@here")
            && issue["labels"] == json!(["security"])
    );
    let prose: Vec<_> =
        body.lines().filter(|line| line.contains("跨站脚本") && !line.starts_with("Input: ````")).collect();
    assert!(
        prose.len() == 2
            && prose.iter().all(|line| ["<script", "@here", "[x](", "```", "\0"]
                .iter()
                .all(|live| !line.contains(live))),
        "{body}"
    );
}

#[apply(on_both_stores)]
async fn jira_says_why_it_refuses_and_then_gets_one_harmless_issue(stores: Stores) {
    let jira = Receiver::start(|request, _| match &request.body["fields"]["issuetype"]["name"] {
        Value::Null => answer(200, &[], json!({"issues": []})),
        kind if kind == "Bug" => answer(
            400,
            &[],
            json!({"errorMessages": [], "errors": {"issuetype": "Specify a valid issue type"}}),
        ),
        _ => answer(201, &[], json!({"id": "10", "key": "SEC-7"})),
    })
    .await;
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let mut action =
        json!({"type": "jira", "url": jira.url, "project": "sec", "email": "bot@example.com", "token": "t"});
    let rule = admin.rule("finding.new", "", action.clone()).await;
    enter_hostile(&admin).await;
    app.deliver().await;
    let failed = admin.deliveries(&rule).await.remove(0);
    assert!(
        failed["status"] == "failed"
            && failed["outcome"].as_str().unwrap().contains("issuetype: Specify a valid issue type"),
        "{failed}"
    );

    action["issue_type"] = "Task".into();
    admin.patch(&rule, json!({"actions": [action]})).await.expect(200);
    for _ in 0..2 {
        admin
            .post_bytes(&format!("{rule}/deliveries/{}/redeliver", failed["id"].as_str().unwrap()), "")
            .await
            .expect(202);
        app.deliver().await;
        assert!(admin.deliveries(&rule).await[0]["outcome"].as_str().unwrap().ends_with("/browse/SEC-7"));
    }
    let received = jira.received();
    assert!(received.len() == 3 && received[1].uri.starts_with("/rest/api/2/search/jql?jql=project"));
    assert_eq!(received[2].headers["authorization"], "Basic Ym90QGV4YW1wbGUuY29tOnQ=");
    let fields = &received[2].body["fields"];
    assert!(fields["project"]["key"] == "SEC" && fields["summary"].as_str().unwrap().chars().count() <= 255);
    let outside: String = fields["description"].as_str().unwrap().split("{noformat}").step_by(2).collect();
    assert!(
        ["script", "@here", "跨站脚本", "aaaa"].iter().all(|theirs| !outside.contains(theirs)),
        "{outside}"
    );
}

#[apply(on_both_stores)]
async fn a_refusal_by_github_names_each_field(stores: Stores) {
    let errors = json!([
        {"resource": "Label", "field": "name", "value": "sec", "code": "invalid"},
        {"resource": "Issue", "field": "body", "code": "custom", "message": "body is too long"},
    ]);
    let github = Receiver::start(move |_, _| {
        answer(422, &[], json!({"message": "Validation Failed", "errors": errors}))
    })
    .await;
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let action = json!({"type": "github", "url": github.url, "repository": "acme/shop", "token": "t"});
    let rule = admin.rule("finding.new", "", action).await;
    admin.enter("Open redirect", "low").await;
    app.deliver().await;
    let outcome = admin.deliveries(&rule).await.remove(0)["outcome"].take();
    assert!(
        outcome.as_str().unwrap().ends_with("Validation Failed: name sec invalid; body is too long"),
        "{outcome}"
    );
}

#[apply(on_both_stores)]
async fn jira_gets_one_issue_while_its_search_lags_and_the_link_leads_to_its_site(stores: Stores) {
    let jira = Receiver::start(|request, earlier| {
        let searches = earlier.iter().filter(|it| it.uri.contains("search")).count();
        match request.method.as_str() {
            "POST" => answer(504, &[], "The issue is created, but the response is lost."),
            _ if request.uri.ends_with("/serverInfo") => {
                answer(200, &[], json!({"baseUrl": "https://acme.atlassian.test"}))
            }
            _ if searches < 2 => answer(200, &[], json!({"issues": []})),
            _ => answer(200, &[], json!({"issues": [{"id": "10", "key": "SEC-7"}]})),
        }
    })
    .await;
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let url = format!("{}/ex/jira/1324a887", jira.url);
    let action =
        json!({"type": "jira", "url": url, "project": "SEC", "email": "bot@example.com", "token": "t"});
    let rule = admin.rule("finding.new", "", action).await;
    admin.enter("Open redirect", "low").await;
    for _ in 0..12 {
        app.deliver().await;
        app.advance(TimeDelta::minutes(1));
    }
    assert_eq!(
        admin.deliveries(&rule).await[0]["outcome"],
        "Opened https://acme.atlassian.test/browse/SEC-7"
    );
    assert_eq!(posts(&jira.received()).len(), 1);
}
