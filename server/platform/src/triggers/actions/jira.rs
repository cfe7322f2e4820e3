//! An issue in a Jira project, through version 2 of the REST API, which Cloud and Data Center share.

use std::{collections::HashMap, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use chrono::{DateTime, TimeDelta, Utc};
use http::{Request, request::Builder};
use parapet_scanner::{Target, text};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Connection, DeliveryError, Draft, Input, Secret, Spec,
    http::{allowed_url, call, delivery_error, describe_response, post, token},
    issue, required,
    tracker::{IssueState, MAX_PAGES, PAGE_SIZE, Reply, Tracker},
};
use crate::{Email, Error, Result, error::try_all, events::FindingObject, input};

const GATEWAY_PATH: &str = "/ex/jira/";
/// Words in the names of the resolutions and statuses that close an issue without a fix.
const NOT_FIXED: [&str; 7] =
    ["won't", "duplicate", "cannot reproduce", "incomplete", "declined", "rejected", "cancel"];

pub(super) const SPEC: Spec = Spec {
    label: "Jira issue",
    inputs: &[
        Input::new(
            "url",
            "Site",
            "Such as https://example.atlassian.net. For a scoped token, https://api.atlassian.com/ex/jira/CLOUD_ID.",
        ),
        Input::new("project", "Project key", "Such as SEC."),
        Input::new(
            "email",
            "Account",
            "On Jira Cloud, the account's e-mail address. Leave it empty for a personal access token.",
        ),
        Input::new("token", "Token", "Once it is saved, leave this empty to keep it."),
        Input::new("issue_type", "Issue type", "Bug, unless you name another."),
        Input::new("labels", "Labels", "Optional. Separated by commas."),
    ],
    secret: Some(Secret { field: "token", generate: None }),
    pause: Duration::from_millis(250),
    supports_event: issue::supports_event,
    check: |draft| Box::pin(check(draft)),
    perform: |job| Box::pin(async move { issue::file(job, &Project(job)).await }),
};

async fn check(draft: &mut Draft<'_>) -> Result<()> {
    let site = allowed_url(draft).await;
    let project = required("project", draft.fields.project.take()).and_then(|typed| project_key(&typed));
    let secret = token(draft);
    let labels = issue::check_labels(draft).and_then(|labels| {
        match labels.iter().flatten().any(|label| label.contains(char::is_whitespace)) {
            true => Err(Error::invalid("labels", "Jira's labels cannot hold spaces.")),
            false => Ok(labels),
        }
    });
    let fields = &mut draft.fields;
    let email = input::non_blank(fields.email.take()).map(|typed| typed.parse::<Email>()).transpose();
    let issue_type =
        input::name("issue_type", &input::non_blank(fields.issue_type.take()).unwrap_or("Bug".into()));
    try_all!(site, project, secret, labels, email, issue_type);
    fields.email = email.map(|it| it.to_string());
    fields.summary = Some(format!("Jira issue in {project} at {}", site.host_str().unwrap_or_default()));
    fields.url = Some(site.as_str().trim_end_matches('/').to_owned());
    (fields.project, fields.issue_type, fields.labels) = (Some(project), Some(issue_type), labels);
    draft.secret = secret;
    Ok(())
}

fn project_key(typed: &str) -> Result<String> {
    match typed.len() <= 50 && typed.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        true => Ok(typed.to_uppercase()),
        false => Err(Error::invalid("project", "expected the project's key, such as SEC.")),
    }
}

pub(super) struct Project<'a>(pub &'a Connection<'a>);

#[derive(Deserialize)]
struct Issue {
    key: String,
    #[serde(default)]
    fields: Value,
}

impl Issue {
    fn state(&self) -> IssueState {
        let status = &self.fields["status"];
        match status["statusCategory"]["key"].as_str() {
            Some("done") if is_not_fixed(status) || is_not_fixed(&self.fields["resolution"]) => {
                IssueState::Dropped
            }
            Some("done") => IssueState::Done,
            _ => IssueState::Open,
        }
    }
}

fn is_not_fixed(named: &Value) -> bool {
    let name = named["name"].as_str().unwrap_or_default().to_lowercase().replace('’', "'");
    NOT_FIXED.iter().any(|words| name.contains(words))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServerInfo {
    base_url: Target,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    issues: Vec<Issue>,
    /// Jira Cloud's way to page.
    next_page_token: Option<String>,
    /// Data Center's.
    total: Option<usize>,
}

impl Project<'_> {
    fn site(&self) -> &str {
        self.0.action.url.as_deref().unwrap_or_default()
    }

    fn name(&self) -> &str {
        self.0.action.project.as_deref().unwrap_or_default()
    }

    /// A scoped token works only through Atlassian's API gateway, which serves no pages. The site knows its own URL.
    async fn page_of(&self, issue: &Issue) -> Result<String, DeliveryError> {
        let mut site = self.site().to_owned();
        if site.contains(GATEWAY_PATH) {
            let info: ServerInfo =
                self.send(Request::get(format!("{site}/rest/api/2/serverInfo")), String::new()).await?;
            site = info.base_url.to_string();
        }
        Ok(format!("{}/browse/{}", site.trim_end_matches('/'), issue.key))
    }

    fn issue_url(&self, id: &str) -> String {
        format!("{}/rest/api/2/issue/{id}", self.site())
    }

    async fn search(&self, condition: &str, parameters: &[(&str, String)]) -> Reply<Found> {
        // Jira Cloud, which is used with an e-mail address, has replaced the search route that Data Center still has.
        let route = if self.0.action.email.is_some() { "search/jql" } else { "search" };
        let query = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("jql", &format!("project = \"{}\" AND {condition}", self.name()))
            .extend_pairs(parameters)
            .finish();
        self.send(Request::get(format!("{}/rest/api/2/{route}?{query}", self.site())), String::new()).await
    }

    async fn send<T: serde::de::DeserializeOwned>(
        &self,
        request: Builder,
        body: String,
    ) -> Result<T, DeliveryError> {
        let authorization = match &self.0.action.email {
            Some(email) => format!("Basic {}", STANDARD.encode(format!("{email}:{}", self.0.secret))),
            None => format!("Bearer {}", self.0.secret),
        };
        let response = call(
            self.0,
            request.header("accept", "application/json").header("authorization", authorization),
            body,
        )
        .await?;
        if response.status().is_success() {
            // A transition is answered without a body.
            let body = Some(&response.body()[..]).filter(|body| !body.is_empty()).unwrap_or(b"null");
            return serde_json::from_slice(body)
                .map_err(|_| DeliveryError::Final(describe_response(&response, "That was not Jira's API.")));
        }
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let general = body["errorMessages"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let by_field = body["errors"].as_object().into_iter().flatten();
        let by_field =
            by_field.filter_map(|(field, message)| Some(format!("{field}: {}", message.as_str()?)));
        let detail = general.map(str::to_owned).chain(by_field).collect::<Vec<_>>().join(" ");
        Err(delivery_error(self.0, &response, &text::line(&detail, 300)))
    }
}

impl Tracker for Project<'_> {
    /// Atlassian says that its search can be seconds to minutes behind.
    const SEARCH_LAG: TimeDelta = TimeDelta::minutes(5);

    fn key(&self) -> String {
        format!("{}/projects/{}", self.site(), self.name())
    }

    async fn find(&self, marker: &str, _: DateTime<Utc>) -> Reply<Option<String>> {
        let parameters = [("fields", "summary".into()), ("maxResults", "1".into())];
        match self.search(&format!("description ~ \"{marker}\""), &parameters).await?.issues.first() {
            Some(issue) => self.page_of(issue).await.map(Some),
            None => Ok(None),
        }
    }

    async fn changed_since(&self, since: DateTime<Utc>) -> Reply<Option<HashMap<String, IssueState>>> {
        // JQL reads a date in the account's time zone, so the time is given as an age.
        let condition =
            format!("updated >= \"-{}m\" ORDER BY key", (self.0.platform.now() - since).num_minutes() + 1);
        let mut states = HashMap::new();
        let mut next = None;
        for _ in 0..MAX_PAGES {
            let mut parameters =
                vec![("fields", "status,resolution".into()), ("maxResults", PAGE_SIZE.to_string())];
            parameters.extend(next);
            let found = self.search(&condition, &parameters).await?;
            states.extend(found.issues.iter().map(|issue| (issue.key.clone(), issue.state())));
            let by_offset = found
                .total
                .filter(|total| *total > states.len())
                .map(|_| ("startAt", states.len().to_string()));
            next = found.next_page_token.map(|token| ("nextPageToken", token)).or(by_offset);
            if next.is_none() {
                return Ok(Some(states));
            }
        }
        Ok(None)
    }

    async fn state(&self, id: &str) -> Reply<IssueState> {
        let request = Request::get(format!("{}?fields=status,resolution", self.issue_url(id)));
        Ok(self.send::<Issue>(request, String::new()).await?.state())
    }

    /// Each project has its own workflow, so the transition is chosen by the category of the status that it leads to.
    async fn set_closed(&self, id: &str, is_closed: bool) -> Reply<()> {
        let url = format!("{}/transitions", self.issue_url(id));
        let offered: Value =
            self.send(Request::get(format!("{url}?expand=transitions.fields")), String::new()).await?;
        let offered = || {
            offered["transitions"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| !is_not_fixed(&it["to"]) && !is_not_fixed(it))
        };
        let categories: &[_] = if is_closed { &["done"] } else { &["new", "indeterminate"] };
        let chosen = categories
            .iter()
            .find_map(|category| offered().find(|it| it["to"]["statusCategory"]["key"] == *category));
        let aim = if is_closed { "closes" } else { "reopens" };
        let chosen = chosen.ok_or_else(|| {
            DeliveryError::Final(format!(
                "Jira's workflow offers this account no transition that {aim} {id}."
            ))
        })?;
        let mut change = json!({"transition": {"id": chosen["id"]}});
        if let Some(resolution) = chosen["fields"]["resolution"]["allowedValues"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|it| !is_not_fixed(it))
            .filter(|_| is_closed)
        {
            change["fields"] = json!({"resolution": {"id": resolution["id"]}});
        }
        self.send::<Value>(post(&url), change.to_string()).await.map(drop)
    }

    async fn comment(&self, id: &str, words: &str) -> Reply<()> {
        let request = post(&format!("{}/comment", self.issue_url(id)));
        self.send::<Value>(request, json!({"body": quoted("Parapet", words)}).to_string()).await.map(drop)
    }

    async fn open(&self, finding: &FindingObject, marker: &str) -> Result<String, DeliveryError> {
        let parts = [
            format!("*{}*, {}\n", finding.severity, finding.confidence_and_cwe()),
            quoted("Where", &finding.method_and_url()),
            quoted("Input", &finding.parameter),
            quoted("What was seen", &finding.summary),
            quoted("Fix", &finding.remediation),
            format!("[The proof, in Parapet|{}]\n\n{marker}", finding.link),
        ];
        let mut fields = json!({
            "project": {"key": self.name()},
            "issuetype": {"name": self.0.action.issue_type},
            "summary": issue::title(finding),
            "description": parts.concat(),
        });
        // A project whose form has no labels refuses even an empty list.
        if let Some(labels) = &self.0.action.labels {
            fields["labels"] = json!(labels);
        }
        let issue = self
            .send(post(&format!("{}/rest/api/2/issue", self.site())), json!({"fields": fields}).to_string())
            .await?;
        self.page_of(&issue).await
    }
}

/// A section of literal text. Jira ignores markup inside `{noformat}`, and braces are escaped so that the text cannot
/// end the block.
fn quoted(heading: &str, value: &str) -> String {
    match value {
        "" => String::new(),
        _ => format!(
            "h4. {heading}\n{{noformat}}\n{}\n{{noformat}}\n",
            text::printable(value).replace('{', "{\u{200b}")
        ),
    }
}
