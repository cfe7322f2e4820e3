//! Tickets and findings follow each other, in GitHub, GitLab and Jira. Teams gets a card.

use std::sync::{Arc, Mutex};

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::support::{
    App, Client, Deployment, eventually,
    receiver::{Received, Receiver, answer},
    results::{HOSTILE, nuclei},
};

const KINDS: [&str; 3] = ["github", "gitlab", "jira"];

#[derive(Clone, Default)]
struct Issue {
    is_closed: bool,
    is_duplicate: bool,
    comments: Vec<String>,
}

/// A tracker with room for one issue, which speaks the API of each kind.
struct Tracker {
    receiver: Receiver,
    issue: Arc<Mutex<Issue>>,
}

impl Tracker {
    /// Also adds the rule that opens issues for the findings that meet the condition.
    async fn of(admin: &Client, kind: &'static str, condition: &str) -> Self {
        let issue = Arc::<Mutex<Issue>>::default();
        let shared = issue.clone();
        let receiver =
            Receiver::start(move |request, _| respond(kind, request, &mut shared.lock().unwrap())).await;
        let mut action = json!({"type": kind, "url": receiver.url, "token": "t"});
        match kind {
            "jira" => action["project"] = "SEC".into(),
            _ => action["repository"] = "acme/shop".into(),
        }
        admin.rule("finding.new", condition, action).await;
        Self { receiver, issue }
    }

    fn issue(&self) -> Issue {
        self.issue.lock().unwrap().clone()
    }

    fn set_closed(&self, is_closed: bool) {
        self.issue.lock().unwrap().is_closed = is_closed;
    }
}

fn respond(kind: &str, request: &Received, issue: &mut Issue) -> axum::response::Response {
    let body = &request.body;
    let path = request.uri.split('?').next().unwrap();
    let base = match kind {
        "github" => "/repos/acme/shop/issues",
        "gitlab" => "/api/v4/projects/acme%2Fshop/issues",
        _ => "/rest/api/2/issue",
    };
    let transition = |id, name, category| json!({"id": id, "name": name, "to": {"name": name, "statusCategory": {"key": category}}});
    match (kind, request.method.as_str(), path.trim_start_matches(base)) {
        ("github", "POST", "/7/comments")
        | ("gitlab", "POST", "/7/notes")
        | ("jira", "POST", "/SEC-7/comment") => {
            issue.comments.push(body["body"].as_str().unwrap().to_owned())
        }
        ("github", "PATCH", "/7") => issue.is_closed = body["state"] == "closed",
        ("gitlab", "PUT", "/7") => issue.is_closed = body["state_event"] == "close",
        ("jira", "GET", "/SEC-7/transitions") => {
            let all = [
                transition("1", "Won't Do", "done"),
                transition("2", "Done", "done"),
                transition("3", "To Do", "new"),
            ];
            return answer(200, &[], json!({"transitions": all}));
        }
        ("jira", "POST", "/SEC-7/transitions") => {
            issue.is_closed = body["transition"]["id"] == "2";
            return answer(204, &[], "");
        }
        ("jira", "GET", "/rest/api/2/search") => {
            return answer(200, &[], json!({"total": 1, "issues": [shown(kind, issue)]}));
        }
        (_, "GET", "") => return answer(200, &[], json!([shown(kind, issue)])),
        (_, "POST", "") | (_, "GET", "/7" | "/SEC-7") => {}
        _ => return answer(404, &[], "{}"),
    }
    answer(200, &[], shown(kind, issue))
}

fn shown(kind: &str, issue: &Issue) -> Value {
    let pick = |closed, open| if issue.is_closed { closed } else { open };
    let duplicate = |value| issue.is_duplicate.then_some(value);
    match kind {
        "github" => {
            json!({"html_url": "https://github.test/acme/shop/issues/7", "state": pick("closed", "open"), "state_reason": duplicate("duplicate")})
        }
        "gitlab" => {
            json!({"web_url": "https://gitlab.test/acme/shop/-/issues/7", "state": pick("closed", "opened"), "_links": {"closed_as_duplicate_of": duplicate("/6")}})
        }
        _ => {
            json!({"key": "SEC-7", "fields": {"status": {"statusCategory": {"key": pick("done", "new")}}, "resolution": {"name": duplicate("Duplicate")}}})
        }
    }
}

async fn next_round(app: &App) {
    app.advance(TimeDelta::seconds(61));
    app.deliver().await;
}

/// A key, because a session would expire as the clock moves.
async fn key_of(admin: &Client) -> Client {
    admin.key(&["scan:run", "scan:read", "findings:write"]).await.0
}

#[apply(on_both_stores)]
async fn an_imported_finding_and_its_ticket_follow_each_other(stores: Stores) {
    let app = App::without_worker(&stores).await;
    for kind in KINDS {
        let admin = app.admin().await;
        let tracker = Tracker::of(&admin, kind, "").await;
        let key = key_of(&admin).await;
        key.import_with("repository=acme/shop", nuclei(1)).await;
        let finding = key.finding("Panel").await;
        app.deliver().await;

        tracker.set_closed(true);
        next_round(&app).await;
        assert_eq!(key.get(&finding).await.str("status"), "fixed", "{kind}");
        assert_eq!(key.get(&format!("{finding}/tickets")).await.body["items"][0]["is_closed"], true);

        key.import_with("repository=acme/shop", nuclei(1)).await;
        app.deliver().await;
        assert!(!tracker.issue().is_closed, "{kind}");

        key.import_with("repository=acme/shop&close_missing=true", "[]").await;
        next_round(&app).await;
        let issue = tracker.issue();
        assert!(
            issue.is_closed && issue.comments.len() == 2 && issue.comments[1].contains("No longer reported"),
            "{kind}: {:?}",
            issue.comments
        );
        assert_eq!(key.history(&finding).await, ["found", "status_changed", "reopened", "fixed"]);
    }
}

#[apply(on_both_stores)]
async fn a_ticket_that_is_closed_as_a_duplicate_fixes_nothing(stores: Stores) {
    let app = App::without_worker(&stores).await;
    for kind in KINDS {
        let admin = app.admin().await;
        let tracker = Tracker::of(&admin, kind, "").await;
        let finding = admin.enter("Weak", "high").await;
        app.deliver().await;
        *tracker.issue.lock().unwrap() = Issue { is_closed: true, is_duplicate: true, comments: Vec::new() };
        for _ in 0..2 {
            next_round(&app).await;
        }
        assert_eq!(admin.history(&finding).await, ["found", "commented"], "{kind}");
    }
}

#[apply(on_both_stores)]
async fn closing_a_scans_ticket_retests_it_and_the_ticket_reopens_until_it_is_fixed(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let shop = Deployment::weak().await;
    let tracker = Tracker::of(&admin, "github", "finding.check == 'open-redirect'").await;
    let key = key_of(&admin).await;
    key.scan(&shop.url()).await;
    let finding = key.finding("redirect").await;
    app.deliver().await;

    for (round, says, status) in [(1, "still finds", "open"), (2, "confirms the fix", "fixed")] {
        tracker.set_closed(true);
        next_round(&app).await;
        eventually("the retest", async || {
            stores.number("SELECT count(*) FROM scans WHERE finished_at IS NOT NULL") > round
        })
        .await;
        next_round(&app).await;
        let issue = tracker.issue();
        assert!(
            issue.comments.len() as i64 == round && issue.comments.last().unwrap().contains(says),
            "{:?}",
            issue.comments
        );
        assert_eq!((key.get(&finding).await.str("status"), issue.is_closed), (status, status == "fixed"));
        shop.repair();
    }
}

#[apply(on_both_stores)]
async fn an_issue_from_before_tickets_were_followed_is_followed_too(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let tracker = Tracker::of(&admin, "gitlab", "").await;
    let finding = admin.enter("/close this", "high").await;
    app.deliver().await;
    assert_eq!(tracker.receiver.received()[0].body["confidential"], true);
    stores.run_sql("UPDATE finding_issues SET action_id = NULL");
    tracker.set_closed(true);
    next_round(&app).await;
    assert_eq!(admin.get(&finding).await.str("status"), "fixed");
}

#[apply(on_both_stores)]
async fn teams_gets_one_card_for_an_import_whose_text_stays_text(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let teams = Receiver::start(|_, _| answer(202, &[], "")).await;
    let rule = admin
        .rule("finding.new", "", json!({"type": "teams", "url": format!("{}/invoke?sig=secret", teams.url)}))
        .await;
    assert!(!admin.get(&rule).await.text.contains("sig="));
    admin
        .import(nuclei(30).replace("Panel 30", &format!("{{{{DATE(0)}}}} {}", HOSTILE.replace('\0', ""))))
        .await;
    app.deliver().await;

    let [message] = &teams.received()[..] else { panic!("{:?}", teams.received()) };
    let card = &message.body["attachments"][0]["content"];
    assert!(card["body"].as_array().unwrap().iter().all(|block| block["type"] == "RichTextBlock"));
    let card = card.to_string();
    assert!(
        ["30 new findings", "跨站脚本", "And 20 more."].iter().all(|words| card.contains(words)),
        "{card}"
    );
    assert!(!card.contains("{{DATE") && !card.contains("http://evil"));
}
