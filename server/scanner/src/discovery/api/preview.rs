//! Shows what a scan would do with a description, without sending anything.

use std::collections::HashSet;

use async_graphql::SimpleObject;
use serde::{Deserialize, Serialize};
use url::Position;
use utoipa::ToSchema;

use super::{
    Treatment,
    call::{Call, NO_HOST},
    known::singular,
    treatment,
};
use crate::model::{Description, Endpoint, Operation, Plan, words};

const MAX_REQUEST_LENGTH: usize = 4000;

/// The operations of a description, and what a scan would do with each.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
#[graphql(name = "ApiPreview")]
pub struct Preview {
    /// The name that the description gives the API.
    pub title: String,
    /// Such as `OpenAPI 3.1.0`, `Swagger 2.0`, `HAR`, `Postman 2.1` or `GraphQL`.
    pub format: String,
    /// Where the requests would go. Absent if the description names no host: a scan then needs a target.
    pub target: Option<String>,
    /// Each operation, with what a scan would do with it.
    pub operations: Vec<OperationPreview>,
}

/// One operation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
pub struct OperationPreview {
    /// Its HTTP method.
    pub method: String,
    /// The path as the description gives it. For GraphQL, the field.
    pub path: String,
    /// The URL with sample values. A scan replaces ids with those of real objects.
    pub url: String,
    /// The `operationId` that the description gives it, if any.
    pub operation_id: Option<String>,
    /// The summary that the description gives it, if any.
    pub summary: Option<String>,
    /// Whether the description says that it needs credentials.
    pub needs_credentials: bool,
    /// What a scan would do with it.
    pub treatment: Treatment,
    /// Why it is not called, or is called only on objects that the scan creates.
    pub reason: Option<String>,
    /// The path parameters for which no value was given, and which no listing or creating operation seems to supply.
    pub missing_values: Vec<String>,
    /// The inputs, as the ledger names them.
    pub inputs: Vec<String>,
    /// The first request that would be sent, as HTTP text without credentials.
    pub request: String,
}

impl Description {
    /// Without a plan, the preview is for a standard scan of a target that is not known yet.
    pub fn preview(&self, plan: Option<&Plan>) -> Preview {
        let collections = self.operations.iter().filter(|it| ["GET", "POST"].contains(&it.method.as_str()));
        let routes = collections.map(Operation::route).filter(|route| !route.ends_with("{}"));
        let nouns = routes.map(|route| singular(&route)).collect();
        Preview {
            title: self.title.clone(),
            format: self.format.clone(),
            target: plan.map(|plan| plan.target.masked().to_string()),
            operations: self
                .operations
                .iter()
                .map(|operation| self.preview_of(operation, plan, &nouns))
                .collect(),
        }
    }

    fn preview_of(
        &self,
        operation: &Operation,
        plan: Option<&Plan>,
        nouns: &HashSet<String>,
    ) -> OperationPreview {
        let treatment::Decision { treatment, reason, .. } = treatment::of(self, operation, plan);
        let call = Call::new(self, operation, plan);
        let first = call.endpoint().filter(|_| treatment != Treatment::Broken);
        let missing_values = missing_values(&call, nouns);
        let call = call.with_all_parameters();
        let inputs = call.endpoint().into_iter().flat_map(|endpoint| endpoint.inputs);
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        OperationPreview {
            method: operation.method.clone(),
            path: operation.field.clone().unwrap_or_else(|| operation.path.clone()),
            url: first
                .as_ref()
                .map_or_else(|| call.url_template(), |it| it.url.to_string())
                .replace(NO_HOST, ""),
            operation_id: given(&operation.id),
            summary: given(&operation.summary),
            needs_credentials: operation.guard.needs_credentials,
            treatment,
            reason: reason.map(|withheld| withheld.reason),
            missing_values,
            inputs: inputs.map(|input| input.label()).collect(),
            request: first.map(written).unwrap_or_default(),
        }
    }
}

/// `nouns` are the kinds of object that the description can list or create.
fn missing_values(call: &Call<'_>, nouns: &HashSet<String>) -> Vec<String> {
    let open = call.open_path_parameters();
    let is_missing = |(name, kind): &(&str, String)| {
        let Some((_, index)) = open.iter().find(|(other, _)| other == name) else { return false };
        let parameter = &call.operation.parameters[*index];
        let is_recorded = call.operation.is_recorded && parameter.variable.is_none();
        let by_name = singular(words(name).first().map_or("", String::as_str));
        !is_recorded && !nouns.contains(&singular(kind)) && !nouns.contains(&by_name)
    };
    call.operation.path_parameters().into_iter().filter(is_missing).map(|(name, _)| name.to_owned()).collect()
}

fn written(mut endpoint: Endpoint) -> String {
    endpoint.extras.iter_mut().for_each(|extras| extras.renewals.clear());
    let request = endpoint.request(&[]);
    let mut text = format!("{} {} HTTP/1.1", request.method, &request.url[Position::BeforePath..]);
    let headers = request.headers.iter().filter(|(name, _)| !["Origin", "Referer"].contains(&name.as_str()));
    text.extend(headers.map(|(name, value)| format!("\n{name}: {value}")));
    text.extend(request.body.is_some().then(|| format!("\n\n{}", request.body_text())));
    let kept = text.chars().filter(|c| *c == '\n' || !c.is_control());
    kept.take(MAX_REQUEST_LENGTH).collect()
}
