//! Shows that an input can make the target send a request, by giving it addresses of Parapet's own.

use std::{sync::Arc, time::Duration};

use url::Url;

use super::Experiment;
use crate::{
    client::{Draft, Untested},
    egress::names_this_machine,
    model::{
        Callbacks,
        ExchangeRole::{Control, Probe, Repeat},
        Response, Value,
    },
};

/// Counts the callbacks that came, any of which shows that the target can reach the listener.
const CALLBACKS: &str = "callbacks";
const LOOKS: u32 = 10;
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

pub(crate) struct Called([Arc<Response>; 3]);

impl Called {
    pub fn prove(&self, draft: Draft) -> Draft {
        [Probe, Control, Repeat]
            .into_iter()
            .zip(&self.0)
            .fold(draft.deep(true), |draft, (role, response)| draft.step(role, response))
    }
}

async fn is_called(listener: &dyn Callbacks, address: &Url, looks: u32) -> Result<bool, Untested> {
    for look in 0..looks {
        tokio::time::sleep(BETWEEN_LOOKS * look.min(1)).await;
        match listener.was_called(address).await {
            Some(false) => {}
            Some(true) => return Ok(true),
            None => return Err(Untested::failed("Parapet could not look its callbacks up.")),
        }
    }
    Ok(false)
}

impl Experiment<'_> {
    /// `wrap` makes a value of an address. With `is_likely`, a request that comes after the response is waited for.
    pub async fn by_callback(
        &self,
        is_likely: bool,
        wrap: for<'v> fn(&'v str) -> Value<'v>,
    ) -> Result<Option<Called>, Untested> {
        let skipped = |reason: &str| Err(Untested::skipped(reason));
        let Some(listener) = self.session.plan.callbacks.as_deref() else {
            return skipped(
                "This scan has no address for the target to call back to. A worker needs PARAPET_PUBLIC_URL.",
            );
        };
        let [first, decoy, again] = [(); 3].map(|()| listener.issue());
        let is_local = self.baseline.from_loopback;
        if names_this_machine(&first) && !is_local {
            return skipped("Parapet's address is on its own machine, so the target cannot call back to it.");
        }
        let probe = self.send_unjudged(wrap(first.as_str())).await?;
        if !is_called(listener, &first, if is_likely { LOOKS } else { 1 }).await? {
            let is_beside = is_local && names_this_machine(&first) && listener.hears_this_machine();
            return match is_beside || self.session.recorder.has_sampled(CALLBACKS) {
                true => Ok(None),
                false => skipped("No callback came, and nothing shows that the target can reach Parapet."),
            };
        }
        self.session.recorder.sample(CALLBACKS);
        // Some gateways fetch every address that passes through them, to look it over.
        let control = self.send_decoy(decoy.as_str()).await?;
        let repeat = self.send_unjudged(wrap(again.as_str())).await?;
        let is_proven = is_called(listener, &again, LOOKS).await? && !is_called(listener, &decoy, 1).await?;
        Ok(is_proven.then_some(Called([probe, control, repeat])))
    }
}
