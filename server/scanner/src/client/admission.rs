//! Asks the guard about everything that a plan will reach, before the scan starts.

use crate::{
    egress::{Access, Egress, Refusal},
    model::{Auth, Depth, Plan},
};

impl Egress {
    /// Says whether a plan may run, without sending its target anything.
    ///
    /// This is for refusing early. The same rules are applied again to each connection of the scan, so a name
    /// that does not resolve now is admitted.
    pub async fn admit(&self, plan: &Plan) -> Result<(), Refusal> {
        let only_reads = plan.depth == Depth::Quick && plan.custom_checks.is_empty();
        let access = if only_reads { Access::Read } else { Access::Active };
        let mut visits = vec![(plan.target.url(), access)];
        visits.extend(plan.origins.iter().map(|root| (root, access)));
        visits.extend(plan.load_only_origins.iter().map(|root| (root, Access::Read)));
        visits.extend(plan.users().filter_map(Auth::login_url).map(|url| (url, Access::Active)));
        for (url, access) in visits {
            self.check(url, access, &plan.ownership).await?;
        }
        Ok(())
    }
}
