//! Finds an application's requests: by crawling, in a browser and from its description. It also signs in.

pub(crate) mod api;
pub(crate) mod browser;
pub(crate) mod crawl;
pub(crate) mod description;
pub(crate) mod login;

use crate::{
    client::{Client, Hooks, Recorder, Session},
    egress::Egress,
    model::Plan,
};

/// A session that runs no check and reports nothing.
pub(crate) fn silent_session(egress: Egress, plan: Plan) -> Session {
    let client = Client::new(egress, &plan);
    let recorder = Recorder::mute(client.secrets.clone());
    Session::new(plan, client, recorder, Hooks { log_in: login::hook, observe: |_, _| {} })
}
