//! The first contact: reach the target, and follow it to where it really lives.

use std::sync::Arc;

use crate::{
    http::{Halt, Reply, Request},
    locked,
    session::Session,
};

/// Returns the last answer that lies within the scope.
pub(crate) async fn run(session: &Session) -> Result<Arc<Reply>, Halt> {
    let client = &session.client;
    let (mut url, mut redirects) = (session.plan.target.url().clone(), 0);
    loop {
        let reply = client.send(&Request::read(url)).await;
        let reply =
            reply.map_err(|error| Halt::incomplete(format!("The target is unreachable: {error}.")))?;
        match reply.status.as_u16() {
            429 => {
                return Err(Halt::incomplete(format!(
                    "A rate limit answers {} from the start.",
                    reply.status
                )));
            }
            502..=504 => {
                return Err(Halt::incomplete(format!("The target is down: it answers {}.", reply.status)));
            }
            _ => session.observe(&reply),
        }
        let next = reply.redirect().inspect(|next| locked(&client.scope).follow_hop(next));
        match next.filter(|next| client.in_scope(next) && redirects < client.limits.redirects) {
            Some(next) => (url, redirects) = (next, redirects + 1),
            None => {
                client.set_landmark(&reply);
                return Ok(reply);
            }
        }
    }
}
