//! Parses a description of an application's requests (OpenAPI, a HAR file, a Postman collection or a GraphQL schema)
//! into a list of operations, each with valid values to send. Nothing here calls an operation.

mod files;
mod graphql;
mod har;
mod lines;
mod load;
mod openapi;
mod operations;
mod postman;
mod recorded_query;
mod scalars;
mod schema;
mod security;
mod servers;

pub use load::fetch_description;
pub(crate) use load::fetch_with;

use crate::{
    egress::Refusal,
    model::{Description, Node},
};

/// Why a description could not be loaded. Each message is a sentence that names the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DescriptionError {
    #[error("The description is larger than 20 MiB.")]
    TooLarge,
    /// The text is malformed, is not a description, or exceeds a limit.
    #[error("{0}")]
    Invalid(String),
    #[error("The description could not be fetched: {0}.")]
    Unreachable(String),
    #[error(transparent)]
    Refused(Refusal),
}

impl Description {
    /// Detects the format and parses the files. `environment` holds the variables of a Postman collection.
    fn of(files: &files::Files, environment: Option<&Node>) -> Result<Self, DescriptionError> {
        let root = files.root();
        if environment.is_some() && postman::collection_in(root).is_none() {
            return Err(DescriptionError::Invalid(
                "An environment was given, and this is not a Postman collection.".into(),
            ));
        }
        let mut description = if root.get("openapi").or(root.get("swagger")).is_some() {
            openapi::read(files)?
        } else if let Some(entries) = root["log"]["entries"].as_array() {
            har::read(entries)?
        } else if let Some(collection) = postman::collection_in(root) {
            postman::read(collection, environment.unwrap_or(&root["environment"]))?
        } else if root.get("requests").is_some() && root.get("order").is_some() {
            return Err(DescriptionError::Invalid(
                "It is a Postman collection of version 1. Export it again as version 2.1.".into(),
            ));
        } else if root.get("_postman_variable_scope").is_some() {
            return Err(DescriptionError::Invalid(
                "It is a Postman environment. Give the collection, and the environment with it.".into(),
            ));
        } else if let Some(schema) = root["data"].get("__schema").or(root.get("__schema")) {
            graphql::read(schema)?
        } else {
            return Err(DescriptionError::Invalid(
                "It is not an OpenAPI description (which has an `openapi` or `swagger` field), a HAR file, a \
                 Postman collection or the result of a GraphQL introspection."
                    .into(),
            ));
        };

        description.title = description.title.chars().filter(|c| !c.is_control()).take(200).collect();
        description.source = files.source();
        Ok(description)
    }
}
