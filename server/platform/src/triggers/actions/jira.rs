//! An issue in a Jira project, through version 2 of the REST API, which Cloud and Data Center share.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD};
use chrono::{DateTime, TimeDelta, Utc};
use http::{Request, request::Builder};
use parapet_scanner::{Target, text};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    DeliveryError, Draft, Input, Job, Secret, Spec,
    http::{allowed_url, call, delivery_error, describe_response, post, token},
    issue::{self, Tracker},
    required,
};
use crate::{Email, Error, Result, events::FindingObject, input};

const GATEWAY_PATH: &str = "/ex/jira/";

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
        Input::new("token", "Token", "Leave it empty to keep the saved one."),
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
    let site = allowed_url(draft).await?;
    let project = required("project", draft.fields.project.take())?.to_uppercase();
    if project.len() > 50 || !project.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(Error::invalid("project", "expected the project's key, such as SEC."));
    }
    draft.secret = token(draft)?;
    issue::check_labels(draft)?;
    let fields = &mut draft.fields;
    if fields.labels.iter().flatten().any(|label| label.contains(char::is_whitespace)) {
        return Err(Error::invalid("labels", "Jira's labels cannot hold spaces."));
    }
    fields.email = input::non_blank(fields.email.take())
        .map(|typed| typed.parse::<Email>())
        .transpose()?
        .map(|it| it.to_string());
    fields.issue_type =
        Some(input::name("issue_type", &input::non_blank(fields.issue_type.take()).unwrap_or("Bug".into()))?);
    fields.summary = Some(format!("Jira issue in {project} at {}", site.host_str().unwrap_or_default()));
    fields.url = Some(site.as_str().trim_end_matches('/').to_owned());
    fields.project = Some(project);
    Ok(())
}

struct Project<'a>(&'a Job<'a>);

#[derive(Deserialize)]
struct Issue {
    key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServerInfo {
    base_url: Target,
}

#[derive(Deserialize)]
struct Found {
    issues: Vec<Issue>,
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
            return serde_json::from_slice(response.body())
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

    async fn find(&self, marker: &str, _: DateTime<Utc>) -> Result<Option<String>, DeliveryError> {
        // Jira Cloud, which is used with an e-mail address, has replaced the search route that Data Center still has.
        let route = if self.0.action.email.is_some() { "search/jql" } else { "search" };
        let query = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("jql", &format!("project = \"{}\" AND description ~ \"{marker}\"", self.name()))
            .extend_pairs([("fields", "summary"), ("maxResults", "1")])
            .finish();
        let found: Found = self
            .send(Request::get(format!("{}/rest/api/2/{route}?{query}", self.site())), String::new())
            .await?;
        match found.issues.first() {
            Some(issue) => self.page_of(issue).await.map(Some),
            None => Ok(None),
        }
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
