//! Tries a login by itself, and tells step by step what happened.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Session;
use crate::{
    Depth, Egress, Plan,
    engine::connect,
    http::{Client, Halt, Reply, cookies},
    locked,
    record::Recorder,
};

const MOST_STEPS: usize = 40;
const LONGEST_TRIAL: Duration = Duration::from_secs(90);
/// How many of the first page's links are tried for one that needs the login.
const MOST_LINKS: usize = 8;

/// What came of trying a login.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LoginTest {
    /// Whether the application accepted the credentials.
    pub succeeded: bool,
    /// Whether a page was seen to open with them and not without. A scan then notices when the login is lost.
    pub confirmed: bool,
    /// The result in a sentence.
    pub summary: String,
    /// What happened, in order, with secrets masked.
    pub steps: Vec<String>,
}

/// Signs in as the plan's first user, as a scan would, and probes nothing. Ask [`Egress::admit`] first.
pub async fn test_login(egress: Egress, plan: Plan) -> LoginTest {
    let plan = Plan { checks: Some(Vec::new()), depth: Depth::Quick, ..plan };
    let client = Client::new(egress, &plan);
    let recorder = Recorder::mute(client.secrets.clone());
    let session = Session::new(plan, client, recorder);
    let outcome = tokio::time::timeout(LONGEST_TRIAL, session.try_login()).await;
    let outcome = outcome.unwrap_or_else(|_| Err(Halt::incomplete("The login took more than 90 seconds.")));
    let outcome = session.client.halt_reason().map_or(outcome, Err);
    let summary = match &outcome {
        Ok(true) => "The login works.",
        Ok(false) => {
            "Nothing refused the credentials, but no page was seen to open because of them. Try a target that needs the login."
        }
        Err(halt) => &halt.reason,
    };
    let safe = |text: &str| session.recorder.safe(text, 600);
    let steps = locked(&session.steps).iter().map(|step| safe(step)).collect();
    LoginTest { succeeded: outcome.is_ok(), confirmed: outcome == Ok(true), summary: safe(summary), steps }
}

impl Session {
    async fn try_login(&self) -> Result<bool, Halt> {
        self.plan.auth.as_ref().ok_or_else(|| Halt::incomplete("There are no credentials to try."))?;
        let first = connect::run(self).await?;
        self.tell_exchange(&first);
        self.sign_in(&first).await?;
        let mut pages = crate::api::protected_reads(&self.plan);
        let landing = locked(&self.landing).clone().unwrap_or_else(|| first.url().clone());
        if self.witness().await.is_none()
            && let Ok(page) = self.client.send(&crate::http::Request::read(landing)).await
        {
            pages.extend(crate::crawl::harmless_links(self, &page));
        }
        pages.truncate(MOST_LINKS);
        Ok(self.find_witness(&pages).await)
    }

    /// Notes a step of the login.
    pub fn tell(&self, step: String) {
        let mut steps = locked(&self.steps);
        if steps.len() < MOST_STEPS {
            steps.push(step);
        }
    }

    /// Queries are left out: on the way through a login they hold tickets and codes.
    pub fn tell_exchange(&self, reply: &Reply) {
        let place = |url: &url::Url| url[..url::Position::AfterPath].to_owned();
        let mut step = format!("{} {} answered {}", reply.request.method, place(reply.url()), reply.status);
        step.extend(reply.redirect().map(|next| format!(", leading to {}", place(&next))));
        let names: Vec<_> = cookies::set_by(reply).take(10).map(|cookie| cookie.name().to_owned()).collect();
        step.extend((!names.is_empty()).then(|| format!(", and set the cookie {}", names.join(", "))));
        self.tell(step + ".");
    }
}
