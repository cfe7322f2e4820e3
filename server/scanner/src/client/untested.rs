//! Why something has no verdict.

use super::SendError;
use crate::model::Response;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Untested {
    Skipped(String),
    Failed(String),
}

impl From<SendError> for Untested {
    fn from(error: SendError) -> Self {
        match error {
            SendError::OutOfScope => Self::Skipped("The request would have left the scope.".into()),
            SendError::Withheld(withheld) => Self::Skipped(withheld.reason),
            error => Self::Failed(format!("A request failed: {error}.")),
        }
    }
}

impl Untested {
    /// Fails for a response that came from a rate limiter or a gateway instead of the application.
    pub fn unless_available(response: &Response) -> Result<(), Self> {
        match response.status.as_u16() {
            429 => Err(Self::Failed(format!("A rate limit answered {}.", response.status))),
            502..=504 => Err(Self::Failed(format!("The target answered {}.", response.status))),
            _ => Ok(()),
        }
    }

    /// As [`Self::unless_available`], for a check that can learn nothing from an error page.
    pub fn unless_working(response: &Response) -> Result<(), Self> {
        Self::unless_available(response)?;
        match response.status.is_server_error() {
            true => Err(Self::Skipped(format!("It answered {}.", response.status))),
            false => Ok(()),
        }
    }
}
