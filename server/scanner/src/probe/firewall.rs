//! Tells a firewall's answer to a probe from the application's own.

use std::sync::Arc;

use super::Experiment;
use crate::{http::Reply, record::Untested};

const BLOCK_PAGE_PHRASES: &[&str] = &[
    "request blocked",
    "request was blocked",
    "request rejected",
    "url was rejected",
    "application firewall",
    "too many requests",
];

impl Experiment<'_> {
    pub(super) fn unless_blocked(&self, reply: Arc<Reply>) -> Result<Arc<Reply>, Untested> {
        if self.is_blocked(&reply) { Err(blocked(&reply)) } else { Ok(reply) }
    }

    /// A firewall is told from the application by its also stopping the value in a parameter that nothing reads.
    pub(super) async fn unless_intercepted(
        &self,
        value: &str,
        reply: Arc<Reply>,
    ) -> Result<Arc<Reply>, Untested> {
        let is_stopped = |reply: &Arc<Reply>| self.is_blocked(reply) || self.is_turned_away(reply);
        if is_stopped(&reply) {
            let first = self.send_decoy(value).await?;
            // A strict API refuses every parameter that it does not know, whatever is in it.
            if first.status == reply.first().status
                && is_stopped(&self.session.arrive(first).await?)
                && !(matches!(reply.status.as_u16(), 400 | 422)
                    && self.send_decoy(&self.marker).await?.status == reply.status)
            {
                return Err(blocked(reply.first()));
            }
        }
        Ok(reply)
    }

    /// What also happens to a harmless value is the application's own validation.
    fn is_blocked(&self, reply: &Reply) -> bool {
        let looks_blocked = |reply: &Reply| {
            let start = reply.text[..reply.text.floor_char_boundary(4096)].to_ascii_lowercase();
            matches!(reply.status.as_u16(), 403 | 406 | 418 | 419)
                || BLOCK_PAGE_PHRASES.iter().any(|phrase| start.contains(phrase))
        };
        looks_blocked(reply) && !looks_blocked(&self.baseline) && !looks_blocked(&self.marked)
    }

    /// A redirect or a refusal that neither harmless value met.
    fn is_turned_away(&self, reply: &Arc<Reply>) -> bool {
        let status = reply.first().status;
        (status.is_redirection() || status.is_client_error())
            && [&self.baseline, &self.marked].iter().all(|harmless| harmless.first().status != status)
    }
}

fn blocked(reply: &Reply) -> Untested {
    Untested::Failed(format!("A firewall or filter blocked the probe ({}).", reply.status))
}
