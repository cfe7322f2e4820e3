//! Waits for a deployment that is still starting.

use std::time::Duration;

use crate::{
    client::{Client, SendError},
    egress::{Egress, TransportError},
    model::{Plan, Request},
};

const PAUSE: Duration = Duration::from_secs(1);

/// Reads the target until it answers with a status below 500, for at most `timeout`.
///
/// It does not say which ended the wait: a scan of a target that never came up gives the cause.
pub async fn until_ready(egress: &Egress, plan: &Plan, timeout: Duration) {
    let asking = async {
        loop {
            // A client gives up on a target that keeps failing, so each try has its own.
            match Client::new(egress.clone(), plan).send(&Request::read(plan.target.url().clone())).await {
                Ok(response) if !response.status.is_server_error() => return,
                Err(SendError::Transport(TransportError::Refused(_))) => return,
                _ => tokio::time::sleep(PAUSE).await,
            }
        }
    };
    if !timeout.is_zero() {
        tokio::time::timeout(timeout, asking).await.ok();
    }
}
