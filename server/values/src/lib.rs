//! Macros for the values that Parapet sends and stores, so that each is declared once.
//!
//! A crate such as the scanner can mark an enum as storable with [`word_column!`], and still has no database to call.

mod column;
mod word_enum;

#[doc(hidden)]
pub use sea_orm as __sea_orm;
use serde::{Deserialize, Deserializer};

pub use self::word_enum::UnknownWord;

/// Shows an optional id as GraphQL's `ID`: `#[graphql(skip, owned, derived(…, with = "optional_id"))]`.
pub fn optional_id(id: Option<impl std::fmt::Display>) -> Option<async_graphql::ID> {
    id.map(Into::into)
}

/// Like [`optional_id`], for an optional list.
pub fn optional_ids(ids: Option<Vec<impl std::fmt::Display>>) -> Option<Vec<async_graphql::ID>> {
    ids.map(|ids| ids.into_iter().map(Into::into).collect())
}

/// Deserialises a field for which null means an empty value, and only omitting it means `None`.
pub fn null_as_empty<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    reader: D,
) -> Result<Option<T>, D::Error> {
    Ok(Some(Option::deserialize(reader)?.unwrap_or_default()))
}
