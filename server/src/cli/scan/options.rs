//! Builds the scan request. Flags override the playbook, which overrides the defaults.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, anyhow, bail};
use parapet_platform::{
    Clock, SystemClock,
    gate::GateRequest,
    judgement::FailOn,
    playbooks::{Credentials, Definition},
};
use parapet_scanner::{
    AuthFields, Depth, Description, DescriptionError, Egress, Plan, Target, Writes, fetch_description,
    find_browser, has_masked_token, until_ready,
};

use super::{
    credentials::{self, CredentialFlags},
    expectations::ExpectationFlags,
    limits::LimitFlags,
    playbook, refusal,
    target_access::TargetAccessFlags,
};
use crate::settings::{self, Variables};

#[derive(clap::Args)]
pub struct ScanOptionFlags {
    /// The URL to scan. The scan stays within its origin and path [default: the URL in the playbook, or else in the API
    /// description]
    #[arg(value_name = "URL", required_unless_present_any = ["openapi", "playbook"])]
    target: Option<String>,
    /// An API description whose operations are scanned: OpenAPI 2.0 to 3.1 in JSON or YAML, a HAR file, a Postman
    /// collection, or a GraphQL endpoint or its introspection result. Up to 20 MiB
    #[arg(long, value_name = "FILE_OR_URL")]
    openapi: Option<String>,
    /// A Postman environment file with the variables for the collection in --openapi, which must then be a file
    #[arg(long, value_name = "FILE", requires = "openapi")]
    postman_environment: Option<PathBuf>,
    /// Take settings from a playbook: a YAML file, or the built-in pull-request, production, api or deep. With
    /// --server, the name or id of a playbook on that server. Other flags override its settings
    #[arg(long, value_name = "FILE_OR_BUILT_IN")]
    playbook: Option<String>,
    /// How thorough the scan is: quick (only reads), standard (also probes inputs) or full (also crawls in a browser,
    /// probes headers and cookies, and runs tests that wait for a delay or a callback) [default: standard]
    #[arg(long)]
    depth: Option<Depth>,
    /// The lowest severity that fails the build: critical, high, medium or never. Tentative findings never fail it
    /// [default: high, or with --server the gate's policy]
    #[arg(long)]
    fail_on: Option<FailOn>,
    /// The maximum number of requests per second. PARAPET_MAX_RPS also applies, and by default allows 50 per second to
    /// each host, with no limit on loopback
    #[arg(long, value_name = "N")]
    max_rps: Option<NonZeroU32>,
    /// The path of Chromium, for full scans and browser logins, or off to use no browser
    /// [default: PARAPET_BROWSER, or else Chromium on PATH]
    #[arg(long, value_name = "PATH")]
    browser: Option<String>,
    #[command(flatten, next_help_heading = "What the scan may do")]
    limits: LimitFlags,
    #[command(
        flatten,
        next_help_heading = "What the scan must achieve (replaces a playbook's or target's expectations)"
    )]
    expectations: ExpectationFlags,
    #[command(flatten, next_help_heading = "Reaching the target")]
    reach: TargetAccessFlags,
    #[command(flatten, next_help_heading = "Signing in to the target")]
    credentials: CredentialFlags,
}

pub struct PreparedScan {
    /// `None` if no argument, playbook or description names a target.
    pub plan: Option<Plan>,
    pub description: Option<Arc<Description>>,
    /// `None` if neither a flag nor a playbook sets it.
    pub fail_on: Option<FailOn>,
}

/// Everything that a plan needs, apart from its target and description.
struct Draft {
    definition: Definition,
    credentials: Credentials,
    uses_playbook_credentials: bool,
    browser: Option<PathBuf>,
    time_budget: Option<Duration>,
    reach: TargetAccessFlags,
}

impl ScanOptionFlags {
    /// Builds the request for a server's gate. A flag that the request has no field for is refused, so that it is not
    /// silently ignored.
    pub fn for_server(self) -> anyhow::Result<GateRequest> {
        let local = [
            ("--max-rps", self.max_rps.is_some()),
            ("--allow-destructive", self.limits.allow_destructive),
            ("--time-budget", self.limits.time_budget.is_some()),
            ("--postman-environment", self.postman_environment.is_some()),
            ("--browser", self.browser.is_some()),
            (
                "--openapi with a file",
                self.openapi.as_ref().is_some_and(|typed| {
                    is_path(typed) && (!typed.starts_with('/') || Path::new(typed).exists())
                }),
            ),
            (
                "--playbook with a file",
                self.playbook.as_ref().is_some_and(|typed| Path::new(typed).is_file()),
            ),
        ];
        if let Some((flag, _)) = local.into_iter().chain(self.reach.given()).find(|(_, is_given)| *is_given) {
            bail!(
                "{flag} is for a scan from here. Add --upload, or set it in a playbook or a target on the server"
            );
        }
        let Credentials { auth, other_users } = self.credentials.read()?;
        Ok(GateRequest {
            target: self.target,
            fail_on: self.fail_on,
            depth: self.depth,
            writes: self.limits.writes,
            include: Some(self.limits.include).filter(|patterns| !patterns.is_empty()),
            exclude: Some(self.limits.exclude).filter(|patterns| !patterns.is_empty()),
            values: Some(self.limits.values).filter(|values| !values.is_empty()),
            auth: Some(auth).filter(|auth| *auth != AuthFields::default()),
            other_users: Some(other_users).filter(|users| !users.is_empty()),
            expect: self.expectations.read()?,
            playbook: self.playbook,
            spec_url: self.openapi,
            ..GateRequest::default()
        })
    }

    /// Builds a local scan. Waits up to `ready_timeout` for the target to start before it fetches the description,
    /// because the target may be what serves it.
    pub async fn read(
        self,
        variables: &Variables,
        egress: &Egress,
        ready_timeout: Duration,
    ) -> anyhow::Result<PreparedScan> {
        let playbook = self.playbook.as_deref().map(playbook::read).transpose().context("--playbook")?;
        let fail_on = self.fail_on.or(playbook.as_ref().map(|(definition, _)| definition.fail_on));
        let (mut definition, saved) = playbook.unwrap_or_default();
        definition.depth = self.depth.unwrap_or(definition.depth);
        definition.settings.max_rps = self.max_rps.map(NonZeroU32::get).or(definition.settings.max_rps);
        self.limits.overlay(&mut definition.settings)?;
        definition.settings.expect = self.expectations.read()?.or(definition.settings.expect);
        let mut credentials = self.credentials.read()?;
        let uses_playbook_credentials =
            credentials.auth == AuthFields::default() && saved.auth != AuthFields::default();
        if uses_playbook_credentials {
            credentials.auth = saved.auth;
            if credentials.other_users.is_empty() {
                credentials.other_users = saved.other_users;
            }
        }
        let browser = match &self.browser {
            Some(chosen) => find_browser(Some(chosen)).context("--browser")?,
            None => settings::browser(variables)?,
        };
        let draft = Draft {
            definition,
            credentials,
            uses_playbook_credentials,
            browser,
            time_budget: self.limits.time_budget,
            reach: self.reach,
        };

        let target = self.target.as_ref().or(draft.definition.target.as_ref());
        let mut plan = target.map(|target| draft.plan(usable_url(target)?)).transpose()?;
        let was_named = plan.is_some();
        if let Some(plan) = &plan {
            until_ready(egress, plan, ready_timeout).await;
        }
        let description = match (self.openapi, &draft.definition.spec_url) {
            (Some(typed), _) if is_path(&typed) => {
                let environment = self.postman_environment;
                let read = tokio::task::spawn_blocking(move || {
                    Description::read_file(Path::new(&typed), environment.as_deref())
                });
                Some(read.await?.context("--openapi")?)
            }
            (Some(_), _) if self.postman_environment.is_some() => {
                bail!("--postman-environment needs the collection as a file")
            }
            (Some(typed), _) => Some(draft.fetch(egress, plan.as_ref(), &typed).await.context("--openapi")?),
            (None, Some(url)) => {
                Some(draft.fetch(egress, plan.as_ref(), url).await.context("--playbook: spec_url")?)
            }
            (None, None) => None,
        };
        let description = description.map(Arc::new);
        if plan.is_none() {
            plan = description
                .as_ref()
                .and_then(|it| it.target())
                .map(|target| draft.plan(target))
                .transpose()?;
        }
        if let Some(plan) = plan.as_ref().filter(|_| !was_named) {
            until_ready(egress, plan, ready_timeout).await;
        }
        let plan = plan.map(|plan| Plan { description: description.clone(), ..plan });
        Ok(PreparedScan { plan, description, fail_on })
    }
}

impl Draft {
    fn plan(&self, target: Target) -> anyhow::Result<Plan> {
        let mut plan = Plan::new(target, SystemClock.now());
        let users = plan.act_as(self.credentials.auth.clone(), self.credentials.other_users.clone());
        if self.uses_playbook_credentials {
            self.definition.check_credentials_origin(plan.target.as_str())?;
            users.map_err(|error| anyhow!("--playbook: {}: {error}", error.field))?;
        } else {
            users.map_err(credentials::refusal)?;
        }
        self.definition.settings.apply(&mut plan)?;
        self.reach.apply(&mut plan)?;
        plan.depth = self.definition.depth;
        if plan.depth == Depth::Quick {
            plan.writes = Writes::None;
        }
        plan.check_users_are_used().map_err(credentials::refusal)?;
        plan.limits.duration = self.time_budget.unwrap_or(plan.limits.duration);
        plan.browser.clone_from(&self.browser);
        Ok(plan)
    }

    /// Fetches a description. Without a target no credentials are sent, because the description's host may belong to
    /// anyone.
    async fn fetch(&self, egress: &Egress, plan: Option<&Plan>, typed: &str) -> anyhow::Result<Description> {
        let url = usable_url(typed)?;
        let bare = Plan { ownership: self.reach.ownership(), ..Plan::new(url.clone(), SystemClock.now()) };
        let fetched = Box::pin(fetch_description(egress.clone(), plan.unwrap_or(&bare), &url)).await;
        fetched.map_err(|error| match error {
            DescriptionError::Refused(refused) => refusal(refused),
            DescriptionError::Unreachable(_) if plan.is_none() => {
                anyhow!(
                    "{error} If it needs credentials or extra headers, also give a URL to scan on its origin."
                )
            }
            error => error.into(),
        })
    }
}

/// Whether `typed` is a file path. A URL needs a scheme or a port, so that a mistyped file name is never resolved as a
/// host.
fn is_path(typed: &str) -> bool {
    let host = typed.split('/').next().unwrap_or_default();
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    Path::new(typed).exists() || !(typed.contains("://") || has_port)
}

/// An exported playbook has its URLs' tokens masked.
fn usable_url(typed: &str) -> anyhow::Result<Target> {
    if has_masked_token(typed) {
        bail!("{typed} has a masked token. Give the URL with the token itself");
    }
    Ok(Target::parse(typed)?)
}
