//! A scan request in the form that all callers share, and its conversion into the scanner's plan.

use std::sync::Arc;

use parapet_entity::{Tenant, target};
use parapet_scanner::{AuthFields, Depth, Description, Plan, Target, Writes};
use uuid::Uuid;

use super::{DeploymentWait, ScanRequest};
use crate::{
    Actor, Error, Platform, Result,
    application_map::ApplicationMap,
    error::all_valid,
    input,
    judgement::FailOn,
    scan_records::{PlaybookRef, ScanSettings},
    targets::{self, TargetMatch, TargetRules},
};

#[derive(Clone, Default)]
pub(crate) struct PreparedRequest {
    /// `None` uses the server that the API description names.
    pub target: Option<String>,
    pub depth: Depth,
    /// `None` uses the credentials that are saved with the target.
    pub auth: Option<AuthFields>,
    pub other_users: Vec<AuthFields>,
    /// For credentials that the caller did not give, the further origins and pinned certificates that they were given
    /// for. Anyone who may edit a target can add either to it, and must not receive tokens or cookies that way.
    pub credential_origins: Option<Vec<String>>,
    pub settings: ScanSettings,
    pub description: Option<Arc<Description>>,
    pub playbook: Option<PlaybookRef>,
    /// The gate's severity threshold, if the scan is to get a verdict.
    pub fail_on: Option<FailOn>,
    /// The deployment that the target is a preview of.
    pub as_target: Option<String>,
    pub awaited: Option<DeploymentWait>,
    /// The write level of the scan that this request resumes or repeats. If the target now allows less, the level is
    /// lowered instead of the request being refused.
    pub admitted_writes: Option<Writes>,
    /// A target to save together with the scan.
    pub new_target: Option<target::Model>,
}

impl From<ScanRequest> for PreparedRequest {
    fn from(request: ScanRequest) -> Self {
        let mut order = Self {
            target: Some(request.target),
            depth: request.depth.unwrap_or_default(),
            auth: request.auth,
            other_users: request.other_users.unwrap_or_default(),
            ..Self::default()
        };
        order.settings.overlay(request.writes, request.include, request.exclude);
        order.settings.add_values(request.values);
        order
    }
}

impl PreparedRequest {
    /// Fails with every invalid field. A retest compares users at any depth.
    pub async fn check_fields(&self, platform: &Platform, actor: &Actor, is_retest: bool) -> Result<()> {
        let depth = if is_retest { Ok(()) } else { self.check_depth() };
        let own = all_valid([self.target_url().map(drop), self.check_users_and_settings(), depth]);
        // Planning checks the request against the saved targets, but only once the rest is valid.
        let Err(own) = own else { return Ok(()) };
        all_valid([Err(own), self.check_against_targets(platform, actor).await])
    }

    /// Like [`Self::check_fields`], for a request whose API description is not attached yet, and may name the target.
    pub async fn check_given_fields(&self, platform: &Platform, actor: &Actor) -> Result<()> {
        let described = Self { description: Some(Arc::default()), ..self.clone() };
        let (target, saved) = match self.target {
            Some(_) => (self.target_url().map(drop), described.check_against_targets(platform, actor).await),
            None => (Ok(()), Ok(())),
        };
        let given = all_valid([target, self.check_users_and_settings(), saved]);
        given.or_else(|error| all_valid([Err(error), self.check_depth()]))
    }

    fn check_depth(&self) -> Result<()> {
        Ok(self.depth.check_other_users(self.other_users.len())?)
    }

    fn check_users_and_settings(&self) -> Result<()> {
        let users = input::check_users(self.target.as_deref(), self.auth.as_ref(), &self.other_users);
        all_valid([users, self.settings.check()])
    }

    async fn check_against_targets(&self, platform: &Platform, actor: &Actor) -> Result<()> {
        self.application(platform, actor).await?;
        let credentials = self.clone().with_saved_credentials(platform, actor.org).await;
        let shown = self.target_url()?.masked();
        let rules = TargetRules::of(platform, actor.org, &shown, self.as_target.as_deref()).await?;
        all_valid([credentials.map(drop), self.check_writes(&rules)])
    }

    fn check_writes(&self, rules: &TargetRules) -> Result<()> {
        if self.is_repeated() {
            Ok(())
        } else {
            rules.permit(self.settings.writes, self.settings.allow_destructive)
        }
    }

    /// The application that the scan would belong to. Fails if that is not one of the actor's, so call it before any of a
    /// target's secrets are used.
    pub async fn application(&self, platform: &Platform, actor: &Actor) -> Result<Option<Uuid>> {
        let map = ApplicationMap::of(platform.db.read(), actor.org).await?;
        let own = self.target_url()?.masked();
        // A preview can be anywhere, except on what the organisation has saved under another application or none.
        if self.as_target.is_none() || map.covering(own.as_str()).is_some() {
            map.require(actor, own.as_str())?;
        }
        let deployment = self.as_target.as_deref().unwrap_or(own.as_str());
        map.require(actor, deployment)?;
        Ok(map.of_url(deployment))
    }

    /// Fills in the target's saved credentials if the request has no `auth`.
    pub async fn with_saved_credentials(mut self, platform: &Platform, org: Tenant) -> Result<Self> {
        if let (None, Some(target)) = (&self.auth, &self.target) {
            let url = input::parse_target_url("target", target)?.masked();
            self.auth = targets::saved_credentials(platform, org, &url, self.target_match()).await?;
        }
        Ok(self)
    }

    /// An API description's server URL is often a path under the saved target, so a scan with a description uses the
    /// nearest target. A preview needs an exact match, so that it never gets its parent's secrets.
    fn target_match(&self) -> TargetMatch {
        let is_awaited = self.awaited.as_ref().is_some_and(|awaited| awaited.spec_url.is_some());
        match (self.description.is_some() || is_awaited) && self.as_target.is_none() {
            true => TargetMatch::Nearest,
            false => TargetMatch::Exact,
        }
    }

    /// Builds the scanner's plan, including the current settings of the organisation's targets. This runs once to
    /// validate the request, and again in the worker that runs the scan.
    pub async fn plan(&self, platform: &Platform, org: Tenant) -> Result<Plan> {
        let named = self.target_url()?;
        let shown = named.masked();
        let mut plan = self.own_plan(platform, targets::with_saved_token(platform, org, named).await?)?;
        let rules = TargetRules::of(platform, org, &shown, self.as_target.as_deref()).await?;
        self.check_writes(&rules)?;
        rules.apply(&mut plan)?;
        if self.settings.expect.is_none() {
            plan.expect = rules.expectations(&shown, self.as_target.as_deref());
        }
        plan.writes = match self.depth {
            Depth::Quick => Writes::None,
            _ => rules.writes(self.admitted_writes.or(self.settings.writes)),
        };
        let mut plan = targets::extend(platform, org, plan, &shown, self.target_match()).await?;
        self.keep_to_credential_origins(&mut plan)?;
        Ok(plan)
    }

    /// Whether this request resumes or repeats a scan that was admitted earlier.
    pub fn is_repeated(&self) -> bool {
        self.admitted_writes.is_some()
    }

    /// A scan that is resumed or repeated leaves out the origins and pins that the target has gained. A new scan is refused
    /// instead, so that it cannot pass without having tested them.
    fn keep_to_credential_origins(&self, plan: &mut Plan) -> Result<()> {
        let (Some(_), Some(given_for)) = (&plan.auth, &self.credential_origins) else { return Ok(()) };
        if self.is_repeated() {
            plan.pinned_certificates.retain(|pin| given_for.contains(&pin.to_string()));
            for roots in [&mut plan.origins, &mut plan.load_only_origins] {
                roots.retain(|root| given_for.contains(&root.origin().ascii_serialization()));
            }
        }
        match targets::recipients(plan).into_iter().find(|origin| !given_for.contains(origin)) {
            Some(gained) => Err(Error::invalid(
                "auth",
                format!(
                    "the playbook's credentials were not saved for {gained}, which its target has gained. Save them again, or give others."
                ),
            )),
            None => Ok(()),
        }
    }

    pub fn target_url(&self) -> Result<Target> {
        let target = self.target.as_deref().ok_or_else(|| match self.description {
            Some(_) => Error::invalid("target", "is required, since the description names no host."),
            None => Error::invalid("target", "is required."),
        })?;
        input::parse_target_url("target", target)
    }

    /// Builds the part of the plan that does not depend on saved targets.
    fn own_plan(&self, platform: &Platform, target: Target) -> Result<Plan> {
        let mut plan = Plan::new(target, platform.now());
        plan.act_as(self.auth.clone().unwrap_or_default(), self.other_users.clone())?;
        self.settings.apply(&mut plan)?;
        plan.depth = self.depth;
        plan.description.clone_from(&self.description);
        plan.browser.clone_from(&platform.browser);
        Ok(plan)
    }
}
