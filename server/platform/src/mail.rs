//! Sends e-mail through the operator's SMTP server.

use std::{path::Path, time::Duration};

use chrono::{DateTime, Utc};
use lettre::{
    Address, AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    address::Envelope,
    message::{
        Mailbox, MessageBuilder,
        header::{HeaderName, HeaderValue},
    },
    transport::smtp::{
        self,
        client::{Certificate, Tls, TlsParameters},
        extension::ClientId,
    },
};
use parapet_scanner::text;
use url::Url;

use crate::{Email, Error, Result, input};

/// Limits one whole send, so that an unresponsive server cannot hold up a delivery worker.
const TIMEOUT: Duration = Duration::from_secs(20);
const EXPECTED: &str =
    "expected a URL such as smtp://user:password@mail.example.com:587 or smtps://mail.example.com";

/// Limits the use of the operator's mail server for bulk mail.
const MAX_RECIPIENTS: usize = 10;
pub(crate) const NO_SERVER: &str =
    "This deployment cannot send e-mail. Ask its operator to set PARAPET_SMTP_URL.";

/// The SMTP client. The operator chooses the server, never a tenant, so connections bypass the egress guard.
#[derive(Clone)]
pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

pub(crate) enum SendError {
    /// The server rejected the message permanently.
    Refused(String),
    Unavailable(String),
}

impl Mailer {
    /// `smtp://` requires STARTTLS, except on loopback or with `?tls=off`. Errors never include the URL, which may
    /// contain a password.
    pub fn new(url: &str, from: Mailbox, ca_file: Option<&Path>) -> Result<Self, String> {
        let mut url = Url::parse(url).map_err(|_| EXPECTED)?;
        let host = url.host_str().ok_or(EXPECTED)?.trim_matches(['[', ']']).to_owned();
        let is_local = host == "localhost" || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        let (tls, port) = match (url.scheme(), url.query()) {
            ("smtps", None) => (Tls::Wrapper(tls_parameters(host, ca_file)?), 465),
            ("smtp", Some("tls=off")) => (Tls::None, 25),
            ("smtp", None) if is_local => (Tls::None, 25),
            ("smtp", None | Some("tls=required")) => (Tls::Required(tls_parameters(host, ca_file)?), 587),
            _ => return Err(EXPECTED.into()),
        };
        url.set_query(None);
        let builder = AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str()).map_err(|_| EXPECTED)?;
        // The library's default is `[127.0.0.1]`, which strict servers refuse.
        let greeting = ClientId::Domain(from.email.domain().to_owned());
        let transport = builder.port(url.port().unwrap_or(port)).tls(tls).hello_name(greeting).build();
        Ok(Self { transport, from })
    }

    /// Starts a message whose `Message-ID` is the same on every attempt, so that a mailbox can drop duplicates.
    pub(crate) fn draft(&self, id: impl std::fmt::Display) -> MessageBuilder {
        let id = format!("<{id}@{}>", self.from.email.domain());
        Message::builder().from(self.from.clone()).message_id(Some(id))
    }

    /// Starts a message that no person wrote, and that out-of-office replies ignore.
    pub(crate) fn notification(
        &self,
        id: impl std::fmt::Display,
        to: &[String],
        subject: &str,
        now: DateTime<Utc>,
    ) -> crate::Result<MessageBuilder> {
        let automatic =
            HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into());
        let draft = self
            .draft(id)
            .date(now.into())
            .subject(format!("[Parapet] {}", text::line(subject, 200)))
            .raw_header(automatic);
        to.iter()
            .try_fold(draft, |draft, recipient| Ok(draft.to(Mailbox::new(None, address("to", recipient)?))))
    }

    /// Returns the recipients that the server refused, each with the reason. It fails if the server refused them all.
    pub(crate) async fn send(&self, message: &Message) -> Result<Vec<String>, SendError> {
        let envelope = message.envelope();
        let bytes = message.formatted();
        let refusal = match self.send_to(envelope, &bytes).await {
            Err(SendError::Refused(why)) if envelope.to().len() > 1 => why,
            outcome => return outcome.map(|()| Vec::new()),
        };
        // The library gives up at the first recipient that is refused, before it has sent anything.
        let mut refused = Vec::new();
        for recipient in envelope.to() {
            let single = Envelope::new(envelope.from().cloned(), vec![recipient.clone()])
                .map_err(|error| SendError::Refused(error.to_string()))?;
            match self.send_to(&single, &bytes).await {
                Err(SendError::Refused(why)) => refused.push(format!("{recipient} ({why})")),
                outcome => outcome?,
            }
        }
        if refused.len() == envelope.to().len() { Err(SendError::Refused(refusal)) } else { Ok(refused) }
    }

    async fn send_to(&self, envelope: &Envelope, message: &[u8]) -> Result<(), SendError> {
        match tokio::time::timeout(TIMEOUT, self.transport.send_raw(envelope, message)).await {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) if is_final(&error) => Err(SendError::Refused(error.to_string())),
            Ok(Err(error)) => Err(SendError::Unavailable(error.to_string())),
            Err(_) => Err(SendError::Unavailable(format!("no response in {} seconds", TIMEOUT.as_secs()))),
        }
    }
}

/// Parses the addresses that a message is to go to.
pub(crate) fn recipients(field: &str, typed: &[String]) -> crate::Result<Vec<String>> {
    let addresses =
        input::distinct(field, MAX_RECIPIENTS, typed, |typed| Ok(address(field, typed)?.to_string()))?;
    if addresses.is_empty() { Err(Error::invalid(field, "is required.")) } else { Ok(addresses) }
}

fn address(field: &str, typed: &str) -> crate::Result<Address> {
    let address = typed.parse::<Email>().ok().and_then(|email| email.as_str().parse().ok());
    address.ok_or_else(|| Error::invalid(field, "expected e-mail addresses such as name@example.com."))
}

/// Whether retrying is pointless. The 53x codes are authentication failures, which the operator can fix while the
/// message waits.
fn is_final(error: &smtp::Error) -> bool {
    let is_about_login = error.status().is_some_and(|code| code.to_string().starts_with("53"));
    error.is_permanent() && !is_about_login
}

fn tls_parameters(host: String, ca_file: Option<&Path>) -> Result<TlsParameters, String> {
    let mut parameters = TlsParameters::builder(host);
    if let Some(path) = ca_file {
        let unusable = |why: String| format!("the CA file {} cannot be used: {why}", path.display());
        let pem = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
        let roots = Certificate::from_pem(&pem).map_err(|error| unusable(error.to_string()))?;
        parameters = parameters.add_root_certificate(roots);
    }
    parameters.build().map_err(|error| error.to_string())
}
