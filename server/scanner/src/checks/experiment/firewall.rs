//! Tells a firewall's answer to a probe from the application's own.

use std::sync::Arc;

use super::Experiment;
use crate::{client::Untested, model::Response};

const BLOCK_PAGE_PHRASES: &[&str] = &[
    "request blocked",
    "request was blocked",
    "request rejected",
    "url was rejected",
    "application firewall",
    "too many requests",
];

impl Experiment<'_> {
    pub(super) fn unless_blocked(&self, response: Arc<Response>) -> Result<Arc<Response>, Untested> {
        if self.is_blocked(&response) { Err(blocked(&response)) } else { Ok(response) }
    }

    /// A firewall is told from the application by its also stopping the value in a parameter that nothing reads.
    pub(super) async fn unless_intercepted(
        &self,
        value: &str,
        response: Arc<Response>,
    ) -> Result<Arc<Response>, Untested> {
        let is_stopped =
            |response: &Arc<Response>| self.is_blocked(response) || self.is_turned_away(response);
        if is_stopped(&response) {
            let first = self.send_decoy(value).await?;
            // A strict API refuses every parameter that it does not know, whatever is in it.
            if first.status == response.first().status
                && is_stopped(&self.session.follow_redirects(first).await?)
                && !(matches!(response.status.as_u16(), 400 | 422)
                    && self.send_decoy(&self.marker).await?.status == response.status)
            {
                return Err(blocked(response.first()));
            }
        }
        Ok(response)
    }

    /// What also happens to a harmless value is the application's own validation.
    fn is_blocked(&self, response: &Response) -> bool {
        let looks_blocked = |response: &Response| {
            let start = response.text[..response.text.floor_char_boundary(4096)].to_ascii_lowercase();
            matches!(response.status.as_u16(), 403 | 406 | 418 | 419)
                || BLOCK_PAGE_PHRASES.iter().any(|phrase| start.contains(phrase))
        };
        looks_blocked(response) && !looks_blocked(&self.baseline) && !looks_blocked(&self.marked)
    }

    /// A redirect or a refusal that neither harmless value met.
    fn is_turned_away(&self, response: &Arc<Response>) -> bool {
        let status = response.first().status;
        (status.is_redirection() || status.is_client_error())
            && [&self.baseline, &self.marked].iter().all(|harmless| harmless.first().status != status)
    }
}

fn blocked(response: &Response) -> Untested {
    Untested::Failed(format!("A firewall or filter blocked the probe ({}).", response.status))
}
