//! A real browser that has no network of its own: the scan answers each of its requests.

mod devtools;
mod login;
mod probing;
mod process;
mod replay;
mod sockets;
mod tab;
mod traffic;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
pub(crate) use login::log_in;
pub(crate) use probing::{Loaded, Probe, Sink, SinkKind};
pub use process::{BrowserMissing, find_browser};
use serde_json::json;
pub(crate) use tab::{Action, STILL_LOADING, Snapshot};
use tokio::{sync::mpsc::Receiver, time::Instant};
pub(crate) use traffic::{Handling, PageRequest};
use url::Url;

use self::{
    devtools::{DevTools, Notification},
    process::Process,
};
use super::login::{Login, LoginError};
use crate::{
    client::{Session, Untested},
    locked,
    model::Response,
};

/// The function by which a script in the page tells the scan that it ran.
pub(crate) const SIGNAL: &str = "parapetRan";
const MAX_NOTIFICATIONS_KEPT: usize = 2000;
/// Requests of the browser's that are under way at once.
const MAX_IN_FLIGHT: usize = 12;

/// Why the browser did not do as it was told. The messages are clauses.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub(crate) enum BrowserError {
    #[error("the browser did not start ({0})")]
    Start(String),
    #[error("the browser crashed")]
    Gone,
    #[error("the browser did not answer within {0:?}")]
    Hung(Duration),
    #[error("the page did not work in the browser ({0})")]
    Page(String),
}

impl From<BrowserError> for Untested {
    fn from(error: BrowserError) -> Self {
        Self::failed(format!("It was not tested, because {error}."))
    }
}

/// What the browser is used for, which decides where its requests may go.
#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    SigningIn,
    #[default]
    Exploring,
    Probing,
}

/// Dropping it ends the process and removes its profile.
pub(crate) struct Browser<'a> {
    pub session: &'a Session,
    devtools: DevTools,
    /// A context that is kept in memory, so that no cookie reaches the disk.
    context: String,
    state: Mutex<State>,
    _process: Process,
}

/// What the browser says unasked. [`Browser::serving`] attends to it.
pub(crate) struct Notifications(Receiver<Notification>);

#[derive(Default)]
struct State {
    mode: Mode,
    /// The ids of the tab, which is also its main frame's, and of the channel to it.
    tab: (String, String),
    /// While a page loads, it may move on. Later it is kept where it is.
    is_loading: bool,
    /// Whether a login has been given its password.
    has_typed: bool,
    /// An origin outside the scope that the page then tried to post to.
    withheld_from: Option<String>,
    in_flight: usize,
    was_left_loading: bool,
    last_activity: Option<Instant>,
    /// The latest page that the tab was given.
    document: Option<Arc<Response>>,
    page_requests: Vec<PageRequest>,
    /// For a probe: whether it watches for a word, the page that it opened, and where that went or asked.
    is_watching: bool,
    /// The response to the tab's next move, if a probe has brought one.
    served: Option<Arc<Response>>,
    first_document: Option<Arc<Response>>,
    requested: Vec<(SinkKind, Url)>,
    signals: Vec<String>,
    /// The messages of errors that scripts did not catch.
    errors: Vec<String>,
    /// Scripts and style sheets, which are fetched once.
    parts: traffic::Parts,
    sockets: sockets::Sockets,
}

impl<'a> Browser<'a> {
    pub async fn start(session: &'a Session) -> Result<(Self, Notifications), BrowserError> {
        let program =
            session.plan.browser.as_deref().ok_or_else(|| BrowserError::Start("there is none".into()))?;
        let (process, input, output) =
            Process::start(program).map_err(|why| BrowserError::Start(why.to_string()))?;
        let (devtools, notifications) =
            DevTools::open(input, output, session.plan.limits.request_time + Duration::from_secs(5));
        let context = match devtools.call(None, "Target.createBrowserContext", json!({})).await {
            Ok(answer) => answer["browserContextId"].as_str().unwrap_or_default().to_owned(),
            Err(BrowserError::Gone) => return Err(BrowserError::Start(process.last_words())),
            Err(error) => return Err(error),
        };
        // For the whole browser, so that workers, frames and other tabs are held too.
        devtools.call(None, "Fetch.enable", json!({ "patterns": [{ "urlPattern": "*" }] })).await?;
        devtools
            .call(
                None,
                "Browser.setDownloadBehavior",
                json!({ "behavior": "deny", "browserContextId": context }),
            )
            .await?;
        let browser = Self { session, devtools, context, state: Mutex::default(), _process: process };
        browser.new_tab().await?;
        Ok((browser, Notifications(notifications)))
    }

    /// Answers the browser's requests for as long as `work` goes on.
    pub async fn serving<T>(
        &self,
        Notifications(mut notifications): Notifications,
        work: impl Future<Output = T>,
    ) -> T {
        let attend = async {
            let mut answers = FuturesUnordered::new();
            let mut open_sockets = FuturesUnordered::new();
            loop {
                tokio::select! {
                    Some(()) = answers.next() => {}
                    Some(()) = open_sockets.next() => {}
                    Some(notice) = notifications.recv(), if answers.len() < MAX_IN_FLIGHT => {
                        if notice.params["name"] == sockets::BINDING {
                            open_sockets.extend(self.take_socket_command(&notice.params).map(|it| self.carry(it)));
                        } else {
                            answers.push(self.take(notice));
                        }
                    }
                    else => return std::future::pending().await,
                }
            }
        };
        tokio::select! {
            outcome = work => outcome,
            never = attend => never,
        }
    }

    async fn take(&self, Notification { method, params, channel }: Notification) {
        let keep = |list: &mut Vec<String>, text: &serde_json::Value| {
            list.extend(
                text.as_str()
                    .filter(|_| list.len() < MAX_NOTIFICATIONS_KEPT)
                    .map(|it| it.chars().take(500).collect()),
            );
        };
        match method.as_str() {
            "Fetch.requestPaused" => self.answer(params).await,
            // No is the harmless answer to "Are you sure?", and yes to "Leave this page?".
            "Page.javascriptDialogOpening" => {
                let accept = params["type"] == "beforeunload";
                let _ = self
                    .devtools
                    .call(channel.as_deref(), "Page.handleJavaScriptDialog", json!({ "accept": accept }))
                    .await;
            }
            "Runtime.executionContextsCleared" => locked(&self.state).sockets.clear(),
            "Runtime.bindingCalled" => keep(&mut locked(&self.state).signals, &params["payload"]),
            "Runtime.exceptionThrown" => {
                keep(
                    &mut locked(&self.state).errors,
                    &params["exceptionDetails"]["exception"]["description"],
                );
            }
            _ => {}
        }
    }

    /// Takes on the session's login: by signing in here too, if that needs a browser, or else by its cookies.
    /// Returns the page on which a login landed.
    pub async fn join_session(&self) -> Result<Option<Url>, LoginError> {
        match Login(self.session).in_browser() {
            Some(login) => Ok(self.sign_in(login).await?.page),
            None => Ok(self.lend_cookies().await.map(|()| None)?),
        }
    }

    /// Gives the page the cookies that the scan has, as its scripts may read them.
    async fn lend_cookies(&self) -> Result<(), BrowserError> {
        let plan = &self.session.plan;
        let cookies = [plan.target.url()].into_iter().chain(&plan.origins).flat_map(|url| {
            let pairs = self.session.client.cookies(url).into_iter();
            pairs.map(move |(name, value)| json!({ "name": name, "value": value, "url": url, "path": "/" }))
        });
        let all = json!({ "cookies": cookies.collect::<Vec<_>>(), "browserContextId": self.context });
        match self.devtools.call(None, "Storage.setCookies", all).await {
            // The scan sends them with each request anyway.
            Ok(_) | Err(BrowserError::Page(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
