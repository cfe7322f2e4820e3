//! Refuses a change that was made from an outdated copy of a record.
//!
//! A version is a digest of what people can edit. What Parapet itself updates, such as the time of the last scan, causes
//! no conflict.

use parapet_scanner::digest;
use serde::Serialize;

use crate::{Error, Result};

/// A record that people edit.
pub trait Versioned {
    fn version(&self) -> String;
}

/// The versions that a caller has read. The default accepts any version.
#[derive(Debug, Clone, Default)]
pub struct IfMatch(pub Option<Vec<String>>);

impl IfMatch {
    /// Call this while the record is locked, in the transaction that changes it.
    pub(crate) fn check(&self, record: &'static str, current: &str) -> Result<()> {
        let is_current = self.0.as_ref().is_none_or(|known| known.iter().any(|version| version == current));
        is_current.then_some(()).ok_or(Error::VersionConflict(record))
    }
}

impl From<Option<String>> for IfMatch {
    fn from(version: Option<String>) -> Self {
        Self(version.map(|version| vec![version]))
    }
}

pub(crate) fn of(editable: &impl Serialize) -> String {
    digest(&[&serde_json::json!(editable).to_string()])
}

/// Implements [`Versioned`] for records that have a `version` field.
macro_rules! by_field {
    ($record:ty) => {
        impl crate::Versioned for $record {
            fn version(&self) -> String {
                self.version.clone()
            }
        }
    };
}

/// Implements [`Versioned`] for a record whose REST form has no `version` field, and adds that field in GraphQL.
macro_rules! by_content {
    ($record:ty, |$it:ident| $editable:expr) => {
        impl crate::Versioned for $record {
            fn version(&self) -> String {
                let $it = self;
                crate::version::of(&$editable)
            }
        }

        #[async_graphql::ComplexObject]
        impl $record {
            /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
            #[graphql(name = "version")]
            async fn current_version(&self) -> String {
                crate::Versioned::version(self)
            }
        }
    };
}

pub(crate) use by_content;
pub(crate) use by_field;
