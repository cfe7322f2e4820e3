//! Why single sign-on refused or failed.

use crate::ErrorKind;

const MAX_QUOTED_CHARS: usize = 200;

#[derive(Debug, Clone, thiserror::Error)]
pub enum SsoError {
    #[error("Your organisation requires single sign-on. Sign in with SSO.")]
    Required,
    #[error(
        "Single sign-on is not set up for this organisation, or is switched off. Sign in with a password."
    )]
    NoProvider,
    #[error(
        "No organisation has proven {0} for single sign-on. Use your organisation's number or its sign-in \
         link, which an admin has."
    )]
    UnknownDomain(String),
    #[error("Your organisation has no identity provider to connect to. An admin can set one up.")]
    NothingToConnect,
    #[error(
        "This sign-in was used already, has expired, or began in another browser. Start again at {0}, \
         with cookies allowed."
    )]
    State(String),
    #[error("The identity provider is unavailable. {0}")]
    Unavailable(String),
    #[error("The identity provider cannot be used. {0}")]
    Unusable(String),
    #[error("The identity provider refused the sign-in ({0}).")]
    Denied(String),
    #[error("The identity provider's response was refused: {0}.")]
    Token(&'static str),
    #[error("{0}")]
    NotAdmitted(String),
    #[error("None of your groups at the identity provider has a role in this organisation. Ask an admin.")]
    NoRole,
    #[error(
        "Your groups at the identity provider would take away your admin role, so nothing was changed. Give one of your groups that role, or have another admin change yours first."
    )]
    WouldDemote,
    #[error(
        "The identity provider left out your groups, because there are too many. Ask an admin for an invitation."
    )]
    GroupsOmitted,
    #[error("The identity provider's response was refused: it is not a well-formed token response ({0}).")]
    Malformed(String),
    #[error(
        "{0} already has an account, which is not connected to this identity. If it is yours, ask an admin \
         for a reset link, or, if it has a password, sign in with that to connect it."
    )]
    AccountExists(String),
    #[error("{0}")]
    CannotConnect(&'static str),
}

impl SsoError {
    pub(crate) fn class(&self) -> (ErrorKind, &'static str) {
        match self {
            Self::Required => (ErrorKind::Forbidden, "sso_required"),
            Self::NoProvider | Self::UnknownDomain(_) => (ErrorKind::NotFound, "sso_not_found"),
            Self::NothingToConnect | Self::WouldDemote | Self::CannotConnect(_) => {
                (ErrorKind::Conflict, "sso_cannot_connect")
            }
            Self::State(_) => (ErrorKind::Unauthenticated, "sso_invalid_state"),
            Self::Unavailable(_) | Self::Unusable(_) => (ErrorKind::Unavailable, "sso_provider_unavailable"),
            Self::Denied(_) => (ErrorKind::Unauthenticated, "sso_denied"),
            Self::Token(_) | Self::Malformed(_) => (ErrorKind::Unauthenticated, "sso_invalid_token"),
            Self::NotAdmitted(_) | Self::NoRole | Self::GroupsOmitted => {
                (ErrorKind::Forbidden, "sso_not_admitted")
            }
            Self::AccountExists(_) => (ErrorKind::Conflict, "email_taken"),
        }
    }
}

/// Text from an identity provider, cut down to a short run of printable ASCII so that a message can quote it.
pub(crate) fn quoted(text: &str) -> String {
    text.chars().filter(char::is_ascii_graphic).take(MAX_QUOTED_CHARS).collect()
}
