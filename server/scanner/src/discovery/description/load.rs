//! Loads a description from a string, a local file or a URL.

use std::{fs::File, io::Read, path::Path, sync::Arc, time::Duration};

use url::Url;

use super::{DescriptionError, files::Files, graphql};
use crate::{
    client::{SendError, Session},
    discovery::{login::Login, silent_session},
    egress::{Egress, TransportError},
    locked,
    model::{
        Body, Budget, Description, MAX_DESCRIPTION_BYTES, Node, Plan, Request, Response, Scope, Target,
        Truncation, decode_text,
    },
};

const FETCH_TIMEOUT: Duration = Duration::from_secs(60);
const ACCEPT: &str = "application/json, application/yaml, */*;q=0.8";

impl Description {
    /// Parses a self-contained description. A large one takes a while, so do not call this on an async thread.
    pub fn read(text: impl Into<String>) -> Result<Self, DescriptionError> {
        let text = text.into();
        match text.len() > MAX_DESCRIPTION_BYTES {
            true => Err(DescriptionError::TooLarge),
            false => Self::of(&Files::new(text, None)?, None),
        }
    }

    /// Reads a file and the files that it references. This accesses the local disk, so never call it for a tenant.
    ///
    /// `environment` is the file with the variables of a Postman collection.
    pub fn read_file(path: &Path, environment: Option<&Path>) -> Result<Self, DescriptionError> {
        let unreadable =
            |why| DescriptionError::Invalid(format!("{} cannot be read: {why}.", path.display()));
        let address = std::path::absolute(path).ok().and_then(|path| Url::from_file_path(path).ok());
        let mut files = Files::new(from_disk(path).map_err(unreadable)?, address)?;
        while let Some(next) = files.next_unread_url() {
            files.supply(
                next.to_file_path().map_err(|()| "it is not a file".into()).and_then(|at| from_disk(&at)),
            )?;
        }
        Self::of(&files, environment.map(read_environment).transpose()?.as_ref())
    }
}

fn read_environment(path: &Path) -> Result<Node, DescriptionError> {
    let invalid =
        |why: String| DescriptionError::Invalid(format!("{} cannot be read: {why}.", path.display()));
    let text = from_disk(path).map_err(invalid)?;
    let root = Node::from_json(&text, &Budget::for_file(&text)).map_err(|why| invalid(why.to_string()))?;
    let environment = root.get("environment").unwrap_or(&root).clone();
    environment["values"]
        .as_array()
        .is_some()
        .then_some(environment)
        .ok_or_else(|| invalid("it is not a Postman environment".into()))
}

/// Reads just enough of a file to detect that it exceeds the size limit.
fn from_disk(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    // UTF-16 text takes two bytes per ASCII character, and begins with a byte-order mark.
    let max_bytes = 2 * MAX_DESCRIPTION_BYTES as u64 + 4;
    File::open(path)
        .and_then(|file| file.take(max_bytes).read_to_end(&mut bytes))
        .map_err(|why| why.to_string())?;
    Ok(decode_text(&bytes))
}

/// Fetches a description and the files that it references on the same origin, or requests a GraphQL endpoint's schema.
///
/// The plan's proofs of ownership are always used. Its credentials are used only if `address` belongs to the target. If
/// there is no target yet, pass a plan for `address`.
pub async fn fetch_description(
    egress: Egress,
    plan: &Plan,
    address: &Target,
) -> Result<Description, DescriptionError> {
    let mut fetch_plan = Plan { ownership: plan.ownership.clone(), ..Plan::new(address.clone(), plan.now) };
    if Scope::of(plan).is_own(address.url()) {
        fetch_plan = Plan { description: None, ..plan.clone() };
    }
    let session = silent_session(egress, fetch_plan);
    locked(&session.client.scope).follow_hop(address.url());
    let fetched = tokio::time::timeout(FETCH_TIMEOUT, fetch_with(&session, address.url(), true)).await;
    fetched.map_err(|_| DescriptionError::Unreachable("it took more than a minute".into()))?
}

/// Fetches a description in an existing session. If the URL does not serve one directly and `may_retry` is set, logs in
/// where necessary and tries GraphQL introspection.
pub(crate) async fn fetch_with(
    session: &Session,
    address: &Url,
    may_retry: bool,
) -> Result<Description, DescriptionError> {
    let mut response = download(session, Request::read(address.clone())).await?;
    let can_sign_in = session.plan.auth.as_ref().is_some_and(|auth| auth.login_url().is_some());
    if may_retry && can_sign_in && session.signed_out_sign(&response).is_some() {
        let login = Login(session).log_in().await;
        login.map_err(|error| DescriptionError::Unreachable(format!("the login failed: {error}")))?;
        response = download(session, Request::read(address.clone())).await?;
    }
    if may_retry && graphql::looks_like_endpoint(&response) {
        let introspection_request = Request::probe(response.url().clone());
        response = download(
            session,
            introspection_request.posting(&Body::Document(graphql::introspection()), address),
        )
        .await?;
        if response.json()["data"]["__schema"].is_null() {
            return Err(DescriptionError::Unreachable(format!(
                "the GraphQL endpoint returned {} without its schema; introspection may be switched off",
                response.status
            )));
        }
    }
    let text = text_of(&response).map_err(DescriptionError::Unreachable)?;
    let source = response.url().clone();
    let mut files = off_thread(move || Files::new(text, Some(source))).await?;
    while let Some(next) = files.next_unread_url() {
        let text = text_of(&*download(session, Request::read(next)).await?);
        files = off_thread(move || files.supply(text).map(|()| files)).await?;
    }
    off_thread(move || Description::of(&files, None)).await
}

/// Follows redirects on the description's own origin, and the usual hop to HTTPS.
async fn download(session: &Session, request: Request) -> Result<Arc<Response>, DescriptionError> {
    let mut request = Request { is_download: true, ..request }.with_header("Accept", ACCEPT);
    for _ in 0..=session.plan.limits.redirects {
        let response = session.client.send_for_login(&request).await.map_err(|error| match error {
            SendError::Transport(TransportError::Refused(refusal)) => DescriptionError::Refused(refusal),
            error => DescriptionError::Unreachable(error.to_string()),
        })?;
        let next = response.redirect().inspect(|next| locked(&session.client.scope).follow_hop(next));
        match next.filter(|next| locked(&session.client.scope).has_origin(next)) {
            _ if response.cut == Some(Truncation::Size) => return Err(DescriptionError::TooLarge),
            Some(next) if session.signed_out_sign(&response).is_none() => request.url = next,
            _ => return Ok(response),
        }
    }
    Err(DescriptionError::Unreachable("its URL redirects in a loop".into()))
}

fn text_of(response: &Response) -> Result<String, String> {
    match response.redirect() {
        Some(next) => Err(format!("its URL redirects to {next}")),
        None if !response.status.is_success() => Err(format!("its URL returns {}", response.status)),
        None if response.cut.is_some() => Err("it did not arrive in time".into()),
        None => Ok(decode_text(&response.bytes)),
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, DescriptionError> + Send + 'static,
) -> Result<T, DescriptionError> {
    let crashed = |_| DescriptionError::Invalid("The description could not be read.".into());
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}
