//! An issue in a GitLab project, through version 4 of the REST API.

use std::{collections::HashMap, time::Duration};

use chrono::{DateTime, SecondsFormat, Utc};
use http::{Method, Request, request::Builder};
use parapet_reports::markdown;
use parapet_scanner::text;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Connection, DeliveryError, Draft, Input, Secret, Spec,
    http::{call, delivery_error, describe_response, optional_url, post, token},
    issue, required,
    tracker::{self, IssueState, PAGE_SIZE, Reply, Tracker},
};
use crate::{Error, Result, error::try_all, events::FindingObject};

const PUBLIC_SITE: &str = "https://gitlab.com";

pub(super) const SPEC: Spec = Spec {
    label: "GitLab issue",
    inputs: &[
        Input::new("repository", "Project", "As group/name."),
        Input::new("token", "Token", "Needs the api scope. Once it is saved, leave this empty to keep it."),
        Input::new("labels", "Labels", "Optional. Separated by commas."),
        Input::new("url", "Site", "Only for your own GitLab, such as https://gitlab.example.com."),
    ],
    secret: Some(Secret { field: "token", generate: None }),
    // GitLab.com takes 60 comments a minute.
    pause: Duration::from_secs(1),
    supports_event: issue::supports_event,
    check: |draft| Box::pin(check(draft)),
    perform: |job| Box::pin(async move { issue::file(job, &Project(job)).await }),
};

async fn check(draft: &mut Draft<'_>) -> Result<()> {
    let site = optional_url(draft)
        .await
        .map(|url| url.map(|url| url.as_str().trim_end_matches('/').trim_end_matches("/api/v4").to_owned()));
    let prefix = site.as_ref().ok().and_then(Option::as_deref).unwrap_or(PUBLIC_SITE);
    let name =
        required("repository", draft.fields.repository.take()).and_then(|typed| project_name(&typed, prefix));
    let secret = token(draft);
    let labels = issue::check_labels(draft);
    try_all!(site, name, secret, labels);
    draft.fields.url = site;
    draft.fields.summary = Some(format!("GitLab issue in {name}"));
    (draft.fields.repository, draft.fields.labels, draft.secret) = (Some(name), labels, secret);
    Ok(())
}

fn project_name(typed: &str, site: &str) -> Result<String> {
    let name = typed.trim_start_matches(site).trim_matches('/').trim_end_matches(".git");
    let is_path_or_id = name.contains('/') || name.parse::<u64>().is_ok();
    match is_path_or_id && name.len() <= 255 && name.split('/').all(issue::is_name) {
        true => Ok(name.to_owned()),
        false => Err(Error::invalid("repository", "expected group/name, or the project's id.")),
    }
}

pub(super) struct Project<'a>(pub &'a Connection<'a>);

#[derive(Deserialize)]
struct Issue {
    web_url: String,
    description: Option<String>,
    state: String,
    moved_to_id: Option<u64>,
    #[serde(default, rename = "_links")]
    links: Value,
}

impl Issue {
    fn state(&self) -> IssueState {
        match &*self.state {
            "closed" if self.moved_to_id.is_some() || !self.links["closed_as_duplicate_of"].is_null() => {
                IssueState::Dropped
            }
            "closed" => IssueState::Done,
            _ => IssueState::Open,
        }
    }
}

impl Project<'_> {
    fn issues(&self) -> String {
        let action = &self.0.action;
        let path = action.repository.as_deref().unwrap_or_default().replace('/', "%2F");
        format!("{}/api/v4/projects/{path}/issues", action.url.as_deref().unwrap_or(PUBLIC_SITE))
    }

    async fn updated_since(&self, since: DateTime<Utc>) -> Reply<(Vec<Issue>, bool)> {
        let since = since.to_rfc3339_opts(SecondsFormat::Secs, true);
        let url = |page| format!("{}?updated_after={since}&per_page={PAGE_SIZE}&page={page}", self.issues());
        tracker::pages(|page| self.send(Request::get(url(page)), String::new())).await
    }

    async fn send<T: DeserializeOwned>(&self, request: Builder, body: String) -> Reply<T> {
        let response =
            call(self.0, request.header("authorization", format!("Bearer {}", self.0.secret)), body).await?;
        if response.status().is_success() {
            return serde_json::from_slice(response.body()).map_err(|_| {
                DeliveryError::Final(describe_response(&response, "That was not GitLab's API."))
            });
        }
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        // `message` is a sentence, or the problems of each field.
        let detail =
            ["message", "error_description", "error"].iter().map(|name| &body[name]).find(|it| !it.is_null());
        let detail =
            detail.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)).unwrap_or_default();
        Err(delivery_error(self.0, &response, &text::line(&detail, 300)))
    }
}

impl Tracker for Project<'_> {
    fn key(&self) -> String {
        self.issues().to_lowercase()
    }

    async fn find(&self, marker: &str, since: DateTime<Utc>) -> Reply<Option<String>> {
        let mut issues = self.updated_since(since).await?.0.into_iter();
        Ok(issues
            .find(|issue| issue.description.as_ref().is_some_and(|text| text.contains(marker)))
            .map(|issue| issue.web_url))
    }

    /// The issue is confidential, because a project's issues may be public.
    async fn open(&self, finding: &FindingObject, marker: &str) -> Reply<String> {
        let labels = self.0.action.labels.as_deref().unwrap_or_default().join(",");
        let issue = json!({"title": issue::title(finding), "description": issue::markdown_body(finding, marker), "labels": labels, "confidential": true});
        Ok(self.send::<Issue>(post(&self.issues()), issue.to_string()).await?.web_url)
    }

    async fn changed_since(&self, since: DateTime<Utc>) -> Reply<Option<HashMap<String, IssueState>>> {
        let (issues, is_whole) = self.updated_since(since).await?;
        Ok(is_whole
            .then(|| issues.iter().map(|issue| (tracker::id_of(&issue.web_url), issue.state())).collect()))
    }

    async fn state(&self, id: &str) -> Reply<IssueState> {
        Ok(self.send::<Issue>(Request::get(format!("{}/{id}", self.issues())), String::new()).await?.state())
    }

    async fn set_closed(&self, id: &str, is_closed: bool) -> Reply<()> {
        let request = post(&format!("{}/{id}", self.issues())).method(Method::PUT);
        let change = json!({"state_event": if is_closed { "close" } else { "reopen" }});
        self.send::<Issue>(request, change.to_string()).await.map(drop)
    }

    async fn comment(&self, id: &str, words: &str) -> Reply<()> {
        let request = post(&format!("{}/{id}/notes", self.issues()));
        self.send::<Value>(request, json!({"body": markdown::text(words)}).to_string()).await.map(drop)
    }
}
