//! An issue in a GitHub repository, through version 2022-11-28 of the REST API.

use std::{collections::HashMap, time::Duration};

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use http::{Request, StatusCode, request::Builder};
use parapet_reports::markdown;
use parapet_scanner::text;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Connection, DeliveryError, Draft, Input, Secret, Spec,
    http::{
        ReceiverResponse, call, delivery_error, describe_response, header, optional_url, post,
        requested_retry_delay, token,
    },
    issue::{self, is_name},
    required,
    tracker::{self, IssueState, PAGE_SIZE, Reply, Tracker},
};
use crate::{Error, Result, error::try_all, events::FindingObject};

const PUBLIC_API: &str = "https://api.github.com";

pub(super) const SPEC: Spec = Spec {
    label: "GitHub issue",
    inputs: &[
        Input::new("repository", "Repository", "As owner/name."),
        Input::new(
            "token",
            "Token",
            "Needs permission to write issues. Once it is saved, leave this empty to keep it.",
        ),
        Input::new("labels", "Labels", "Optional. Separated by commas."),
        Input::new(
            "url",
            "API URL",
            "Only for GitHub Enterprise, such as https://github.example.com/api/v3.",
        ),
    ],
    secret: Some(Secret { field: "token", generate: None }),
    // GitHub asks for a second between requests that write.
    pause: Duration::from_secs(1),
    supports_event: issue::supports_event,
    check: |draft| Box::pin(check(draft)),
    perform: |job| Box::pin(async move { issue::file(job, &Repository(job)).await }),
};

async fn check(draft: &mut Draft<'_>) -> Result<()> {
    let name = required("repository", draft.fields.repository.take()).and_then(|typed| repository(&typed));
    let url = optional_url(draft).await;
    let secret = token(draft);
    let labels = issue::check_labels(draft);
    try_all!(name, url, secret, labels);
    draft.fields.url = url.map(|url| url.as_str().trim_end_matches('/').to_owned());
    draft.fields.summary = Some(format!("GitHub issue in {name}"));
    (draft.fields.repository, draft.fields.labels, draft.secret) = (Some(name), labels, secret);
    Ok(())
}

fn repository(typed: &str) -> Result<String> {
    let name = typed
        .trim_start_matches("https://")
        .trim_start_matches("github.com/")
        .trim_end_matches('/')
        .trim_end_matches(".git");
    match name.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) {
        true => Ok(name.to_owned()),
        false => Err(Error::invalid("repository", "expected owner/name.")),
    }
}

pub(super) struct Repository<'a>(pub &'a Connection<'a>);

#[derive(Deserialize)]
struct Issue {
    html_url: String,
    body: Option<String>,
    state: Option<String>,
    state_reason: Option<String>,
}

impl Issue {
    fn state(&self) -> IssueState {
        match (self.state.as_deref(), self.state_reason.as_deref()) {
            (Some("closed"), Some("not_planned" | "duplicate")) => IssueState::Dropped,
            (Some("closed"), _) => IssueState::Done,
            _ => IssueState::Open,
        }
    }
}

impl Repository<'_> {
    fn issues(&self) -> String {
        let action = &self.0.action;
        let api = action.url.as_deref().unwrap_or(PUBLIC_API);
        format!("{api}/repos/{}/issues", action.repository.as_deref().unwrap_or_default())
    }

    /// Uses the issue list instead of the search API, whose index lags.
    async fn updated_since(&self, since: DateTime<Utc>) -> Reply<(Vec<Issue>, bool)> {
        let since = since.to_rfc3339_opts(SecondsFormat::Secs, true);
        let url =
            |page| format!("{}?state=all&since={since}&per_page={PAGE_SIZE}&page={page}", self.issues());
        tracker::pages(|page| self.send(Request::get(url(page)), String::new())).await
    }

    async fn send<T: serde::de::DeserializeOwned>(
        &self,
        request: Builder,
        body: String,
    ) -> Result<T, DeliveryError> {
        let request = request
            .header("accept", "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28")
            .header("authorization", format!("Bearer {}", self.0.secret));
        let response = call(self.0, request, body).await?;
        if !response.status().is_success() {
            return Err(self.response_error(&response));
        }
        serde_json::from_slice(response.body())
            .map_err(|_| DeliveryError::Final(describe_response(&response, "That was not GitHub's API.")))
    }

    /// Converts an error response. A rate limit is a 403 or a 429, and the wait is taken from `Retry-After`, or else
    /// from the reset time, or else is one minute.
    fn response_error(&self, response: &ReceiverResponse) -> DeliveryError {
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let message = text::line(&explanation(&body), 300);
        let is_used_up = header(response, "x-ratelimit-remaining") == Some("0");
        let reset = header(response, "x-ratelimit-reset")
            .and_then(|at| DateTime::from_timestamp(at.parse().ok()?, 0));
        let wait = requested_retry_delay(self.0, response)
            .or(reset.filter(|_| is_used_up).map(|at| at - self.0.platform.now()));
        let is_limited = match response.status() {
            StatusCode::FORBIDDEN => wait.is_some() || message.contains("rate limit"),
            status => status == StatusCode::TOO_MANY_REQUESTS,
        };
        match is_limited {
            true => DeliveryError::Retryable {
                why: describe_response(response, &message),
                wait: wait.or(Some(TimeDelta::minutes(1))),
            },
            false => delivery_error(self.0, response, &message),
        }
    }
}

/// The message of an error response, followed by the details that a 422 gives for each field.
fn explanation(body: &Value) -> String {
    let detail = |error: &Value| match error.as_str().or(error["message"].as_str()) {
        Some(message) => message.to_owned(),
        None => ["field", "value", "code"]
            .iter()
            .filter_map(|name| error[name].as_str())
            .collect::<Vec<_>>()
            .join(" "),
    };
    let details: Vec<_> = body["errors"].as_array().into_iter().flatten().map(detail).collect();
    let message = body["message"].as_str().unwrap_or_default();
    if details.is_empty() { message.to_owned() } else { format!("{message}: {}", details.join("; ")) }
}

impl Tracker for Repository<'_> {
    fn key(&self) -> String {
        self.issues().to_lowercase()
    }

    async fn find(&self, marker: &str, since: DateTime<Utc>) -> Reply<Option<String>> {
        let mut issues = self.updated_since(since).await?.0.into_iter();
        Ok(issues
            .find(|issue| issue.body.as_ref().is_some_and(|body| body.contains(marker)))
            .map(|issue| issue.html_url))
    }

    async fn open(&self, finding: &FindingObject, marker: &str) -> Reply<String> {
        let labels = self.0.action.labels.as_deref().unwrap_or_default();
        let issue = json!({"title": issue::title(finding), "body": issue::markdown_body(finding, marker), "labels": labels});
        Ok(self.send::<Issue>(post(&self.issues()), issue.to_string()).await?.html_url)
    }

    async fn changed_since(&self, since: DateTime<Utc>) -> Reply<Option<HashMap<String, IssueState>>> {
        let (issues, is_whole) = self.updated_since(since).await?;
        Ok(is_whole
            .then(|| issues.iter().map(|issue| (tracker::id_of(&issue.html_url), issue.state())).collect()))
    }

    async fn state(&self, id: &str) -> Reply<IssueState> {
        Ok(self.send::<Issue>(Request::get(format!("{}/{id}", self.issues())), String::new()).await?.state())
    }

    async fn set_closed(&self, id: &str, is_closed: bool) -> Reply<()> {
        let (state, reason) = if is_closed { ("closed", "completed") } else { ("open", "reopened") };
        let request = post(&format!("{}/{id}", self.issues())).method(http::Method::PATCH);
        self.send::<Issue>(request, json!({"state": state, "state_reason": reason}).to_string())
            .await
            .map(drop)
    }

    async fn comment(&self, id: &str, words: &str) -> Reply<()> {
        let request = post(&format!("{}/{id}/comments", self.issues()));
        self.send::<Value>(request, json!({"body": markdown::text(words)}).to_string()).await.map(drop)
    }
}
