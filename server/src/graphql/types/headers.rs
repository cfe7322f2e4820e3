//! HTTP headers, which REST has as an object and GraphQL as a list.

use std::collections::BTreeMap;

use async_graphql::{InputObject, SimpleObject};

/// An HTTP header.
#[derive(SimpleObject)]
pub struct Header {
    pub name: String,
    pub value: String,
}

/// An HTTP header. Of two with one name, the last counts.
#[derive(InputObject)]
pub struct HeaderInput {
    name: String,
    #[graphql(secret)]
    value: String,
}

pub fn by_name(headers: Vec<HeaderInput>) -> BTreeMap<String, String> {
    headers.into_iter().map(|header| (header.name, header.value)).collect()
}
