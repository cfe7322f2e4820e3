//! Who could do what: each user's requests, as they went for every other identity.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

crate::word_enum! {
    /// How one identity fared with a request.
    pub enum AccessOutcome {
        /// The request is this user's own.
        Owner = "owner",
        /// It got the owner's answer, or made the owner's change.
        Allowed = "allowed",
        /// It was answered, with something else than the owner.
        Different = "different",
        /// It was refused.
        Denied = "denied",
        /// There is no telling.
        NotTested = "not_tested",
    }
}

crate::word_enum! {
    /// What a row of the matrix amounts to.
    pub enum AccessVerdict {
        /// A visitor without credentials gets it, and nothing says that it is private.
        Public = "public",
        /// Other users get it, and it is offered to them.
        Shared = "shared",
        /// Other users and a visitor tried, and none got it.
        Protected = "protected",
        /// An identity got what is not meant for it. There is a finding.
        Exposed = "exposed",
        /// Some identity could not be tested, or the scan had no other user.
        NotTested = "not_tested",
    }
}

/// Operations by identities.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessMatrix {
    /// The columns: each user, and last the visitor without credentials.
    pub identities: Vec<String>,
    /// One for each request of a user's that was compared.
    pub rows: Vec<AccessRow>,
}

/// One user's request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AccessRow {
    /// As in the ledger.
    pub endpoint: String,
    /// What its cells amount to.
    pub verdict: AccessVerdict,
    /// One for each identity.
    pub cells: Vec<AccessCell>,
}

/// One identity's attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AccessCell {
    /// How the identity fared with the row's request.
    pub outcome: AccessOutcome,
    /// The HTTP status, if there was an answer.
    pub status: Option<u16>,
}
