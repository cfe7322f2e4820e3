//! Attaches an API description to a scan request. The description is parsed once and then stored with the scan.

use std::sync::Arc;

use parapet_entity::Tenant;
use parapet_scanner::{Description, DescriptionError, MAX_DESCRIPTION_BYTES, fetch_description};

use super::PreparedRequest;
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    detach::off_thread,
    error::{all_valid, error_of},
    hidden_urls::refuse_masked,
    input,
    plans::Feature,
    store,
};

impl PreparedRequest {
    /// Attaches a description that was given as text.
    pub async fn with_description_text(
        self,
        platform: &Platform,
        actor: &Actor,
        spec: String,
    ) -> Result<Self> {
        require(platform, actor)?;
        if spec.len() > MAX_DESCRIPTION_BYTES {
            return Err(refusal("spec", DescriptionError::TooLarge));
        }
        let permit = platform.resources.descriptions.acquire(actor.org).await?;
        let read = off_thread(move || {
            // The thread holds the permit, because parsing continues even if the caller disconnects.
            let _permit = permit;
            Description::read(spec)
        });
        let description = read.await?.map_err(|error| refusal("spec", error));
        all_valid([self.check_given_fields(platform, actor).await, error_of(&description)])?;
        Ok(self.with(description?))
    }

    /// Fetches and attaches the description at `spec_url`. Does nothing if there is no URL.
    pub async fn with_description_url(
        self,
        platform: &Platform,
        actor: &Actor,
        spec_url: Option<String>,
    ) -> Result<Self> {
        let Some(spec_url) = input::non_blank(spec_url) else { return Ok(self) };
        require(platform, actor)?;
        all_valid([
            input::parse_target_url("spec_url", &spec_url).map(drop),
            self.check_given_fields(platform, actor).await,
        ])?;
        if actor.scope.is_limited() {
            let target =
                self.target.clone().or(Some(input::parse_target_url("spec_url", &spec_url)?.to_string()));
            Self { target, as_target: self.as_target.clone(), ..Self::default() }
                .application(platform, actor)
                .await?;
        }
        self.with_fetched_description(platform, actor.org, &spec_url).await
    }

    /// Fetches and attaches a description, without checking permissions.
    pub(super) async fn with_fetched_description(
        self,
        platform: &Platform,
        org: Tenant,
        spec_url: &str,
    ) -> Result<Self> {
        let url = input::parse_target_url("spec_url", spec_url)?;
        refuse_masked("spec_url", url.as_str())?;
        // Without a target, the description's host could belong to anyone, so it is not sent the request's credentials,
        // which are meant for the API.
        let withholds_credentials = self.target.is_none() && self.auth.is_some();
        let fetch_request = match self.target {
            Some(_) => self.clone(),
            None => Self { target: Some(url.to_string()), ..Self::default() },
        };
        let plan = fetch_request.with_saved_credentials(platform, org).await?.plan(platform, org).await?;
        store::stop_if_dry_run().await;
        let _share = platform.resources.descriptions.acquire(org).await?;
        match Box::pin(fetch_description(platform.egress.clone(), &plan, &url)).await {
            Ok(description) => Ok(self.with(description)),
            Err(error @ DescriptionError::Unreachable(_)) if withholds_credentials => Err(Error::invalid(
                "spec_url",
                format!("{error} If it needs the credentials, give a target on its origin."),
            )),
            Err(error) => Err(refusal("spec_url", error)),
        }
    }

    fn with(self, description: Description) -> Self {
        let target = self.target.or_else(|| description.target().map(|target| target.to_string()));
        Self { target, description: Some(Arc::new(description)), ..self }
    }
}

pub(crate) fn require(platform: &Platform, actor: &Actor) -> Result<()> {
    actor.require(Action::RunScans)?;
    platform.plans.require(actor, Feature::ApiScans)
}

fn refusal(field: &'static str, error: DescriptionError) -> Error {
    match error {
        DescriptionError::TooLarge => Error::DescriptionTooLarge { field },
        DescriptionError::Refused(refusal) => refusal.into(),
        error => Error::invalid(field, error),
    }
}
