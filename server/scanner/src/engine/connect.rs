//! The first contact: reach the target, and follow it to where it really lives.

use std::sync::Arc;

use crate::{
    client::{Halt, Session},
    locked,
    model::{Request, Response},
};

/// Returns the last response that lies within the scope.
pub(crate) async fn run(session: &Session) -> Result<Arc<Response>, Halt> {
    let client = &session.client;
    let (mut url, mut redirects) = (session.plan.target.url().clone(), 0);
    let mut on_the_way = Vec::new();
    loop {
        let response = client.send(&Request::read(url)).await;
        let response =
            response.map_err(|error| Halt::incomplete(format!("The target is unreachable: {error}.")))?;
        match response.status.as_u16() {
            429 => {
                return Err(Halt::incomplete(format!(
                    "A rate limit answers {} from the start.",
                    response.status
                )));
            }
            502..=504 => {
                return Err(Halt::incomplete(format!("The target is down: it answers {}.", response.status)));
            }
            _ => {}
        }
        let next = response.redirect().inspect(|next| locked(&client.scope).follow_hop(next));
        match next.filter(|next| client.in_scope(next) && redirects < client.limits.redirects) {
            Some(next) => {
                on_the_way.push(response);
                (url, redirects) = (next, redirects + 1);
            }
            None => {
                client.set_first_page(&response);
                // Each finding keeps what the first page was like, so that comes first.
                session.recorder.note_first_page(&response);
                on_the_way.iter().chain([&response]).for_each(|response| session.observe(response));
                return Ok(response);
            }
        }
    }
}
