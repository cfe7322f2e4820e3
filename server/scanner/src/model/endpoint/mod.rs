//! An endpoint: a request that the application expects, and the inputs in it.

mod attachment;
mod body;
pub(crate) mod document;
mod injection;
mod input;

use std::sync::Arc;

pub(crate) use attachment::Attachment;
pub(crate) use body::Body;
pub(crate) use injection::IN_URL;
pub(crate) use input::{Input, InputPlace, SegmentSlot, USUAL_HEADERS, Value};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use self::document::Format;
use super::{
    ANY_TEXT, AccessRequirement, DeleteRoute, FRESH_MARKER, FRESH_MARKER_PATTERN, Identity, Intent, MASK,
    Secrets, Undo, UniqueValue, WebSocketSetup, WriteClass, digest, http::url_tokens::without_session_id,
    shape,
};

/// One request that the application expects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Endpoint {
    pub url: Url,
    /// The page's specific route, if its URL shape is shared with different pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    #[serde(flatten)]
    pub body: Body,
    /// `None` for a link, or if a finding was stored without it. The write policy then classifies the request itself.
    #[serde(default)]
    pub class: Option<WriteClass>,
    /// How to undo its writes. Set just before the first write, from its page's state at that time.
    #[serde(skip)]
    pub undo: Option<Arc<Undo>>,
    /// Values to regenerate for each request, in addition to those that its description requires.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub renewals: Vec<UniqueValue>,
    /// The page that contains the form or the script.
    pub page: Option<Url>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form_traits: Option<Box<FormTraits>>,
    /// The form that must be submitted first, because its response contains this form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_step: Option<Box<Endpoint>>,
    /// A page that later uses a value which this request stores. That page's response is examined instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub then_read: Option<Url>,
    /// For a form that creates records, the page that lists them. The new record's page is examined as the response.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_list: Option<Url>,
    /// It set a session cookie during the crawl.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub issues_session: bool,
    /// The fields and action URL parameters whose values must be fetched again from `page`.
    pub tokens: Vec<String>,
    /// The page's response status during the crawl.
    pub status: Option<u16>,
    pub is_login: bool,
    pub is_html: bool,
    pub has_script: bool,
    /// An invented URL, for testing how the not-found page handles it.
    pub is_made_up: bool,
    /// It comes from an open finding, and this scan did not discover it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_remembered: bool,
    /// Checks that apply to a whole endpoint run only on the first endpoint of each shape.
    pub is_first_of_shape: bool,
    /// The inputs that no earlier endpoint has.
    pub inputs: Vec<Input>,
    pub extras: Option<Box<RequestExtras>>,
    /// What the API description states about it.
    pub operation: Option<Box<OperationInfo>>,
}

/// The facts needed to determine whether a form accepted a submission.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FormTraits {
    /// The names of the fields that a person types into.
    pub typed: Vec<String>,
    /// The names of the required fields.
    pub required: Vec<String>,
    /// The optional fields that start empty, and whose made-up value is unlikely to match a record.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub made_up: Vec<String>,
    /// How many elements of its page are marked as errors before anything is submitted.
    pub error_marks: usize,
    /// The alternative button or option that it is submitted with, if any.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub choice: String,
}

/// The parts of an API or script request that a link or a form does not have.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RequestExtras {
    pub method: String,
    /// These override the default headers, including Content-Type.
    pub headers: Vec<(String, String)>,
    pub cookies: Vec<(String, String)>,
    pub renewals: Vec<UniqueValue>,
    /// Set if the body is a WebSocket message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub socket: Option<WebSocketSetup>,
}

/// What is known about an endpoint from its description.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OperationInfo {
    /// Its URL, with the parameters' names in the path.
    pub address: String,
    /// The shape of its path, as the crawl would compute it.
    pub shape: String,
    pub guard: AccessRequirement,
    pub writes: bool,
    /// The names of the members that its body may have.
    pub members: Vec<String>,
    /// Where the description was fetched from.
    pub source: Option<Url>,
    /// How to delete what it creates.
    pub delete_routes: Vec<DeleteRoute>,
}

impl Endpoint {
    pub fn new(url: Url) -> Self {
        Self {
            url,
            route: None,
            body: Body::Empty,
            class: None,
            undo: None,
            renewals: Vec::new(),
            page: None,
            form_traits: None,
            earlier_step: None,
            then_read: None,
            record_list: None,
            issues_session: false,
            tokens: Vec::new(),
            status: None,
            is_login: false,
            is_html: false,
            has_script: false,
            is_made_up: false,
            is_remembered: false,
            is_first_of_shape: false,
            inputs: Vec::new(),
            extras: None,
            operation: None,
        }
    }

    /// Prepares a finding's endpoint for a later scan. The status is dropped: the finding's control records how it
    /// responded.
    pub fn remembered(self) -> Self {
        Self { is_remembered: true, status: None, ..self }
    }

    pub fn method(&self) -> &str {
        let usual = if self.body == Body::Empty { "GET" } else { "POST" };
        self.extras.as_ref().map_or(usual, |extras| &extras.method)
    }

    /// Whether its method is one that may write.
    pub fn is_posted(&self) -> bool {
        !["GET", "HEAD", "OPTIONS"].contains(&self.method())
    }

    /// Whether its requests may change the application.
    pub fn writes(&self) -> bool {
        self.class.map_or(self.is_posted(), |class| class != WriteClass::Read)
    }

    /// Whether it is an HTML form, as opposed to a link, a script's call or an operation.
    pub fn is_form(&self) -> bool {
        self.is_html && self.page.is_some()
    }

    /// Whether it only reads, and does not depend on a page as a form or a script's call does.
    pub fn is_plain_read(&self) -> bool {
        self.page.is_none() && !self.writes()
    }

    /// Whether a page's script was seen to send it.
    pub fn is_call_of_page(&self) -> bool {
        self.page.is_some() && !self.is_html && self.extras.is_some() && self.operation.is_none()
    }

    pub fn is_socket(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| extras.socket.is_some())
    }

    /// The fields that it sends, in its body or else in its query.
    pub fn fields(&self) -> Vec<(String, String)> {
        self.body.fields().cloned().unwrap_or_else(|| self.url.query_pairs().into_owned().collect())
    }

    /// Distinguishes it from other forms that are submitted to the same URL.
    pub fn kind(&self) -> String {
        if self.operation.is_some() {
            return self.label();
        }
        format!("{} {}", self.label(), self.field_shapes())
    }

    /// A digest of its field names, with any ids in them normalised.
    pub fn field_shapes(&self) -> String {
        let values = if self.is_posted() { self.body.values() } else { self.fields() };
        let mut names: Vec<_> = values.iter().map(|(name, _)| shape::of_segment(name)).collect();
        names.sort();
        names.dedup();
        digest(&[&names.join("&")])
    }

    /// Replaces its filler texts with a marker that is new in each request, so that each created record can be found
    /// again.
    pub fn give_markers(&mut self) {
        self.body.rewrite(|text| {
            if text == ANY_TEXT {
                FRESH_MARKER.into()
            } else {
                text.replace(&format!("\"{ANY_TEXT}\""), &format!("\"{FRESH_MARKER}\""))
            }
        });
        self.renewals =
            vec![UniqueValue { written: FRESH_MARKER.into(), pattern: FRESH_MARKER_PATTERN.into() }];
    }

    pub fn intent(&self) -> Option<Intent> {
        let routes = self.operation.as_ref().filter(|_| self.method() != "DELETE");
        let by_route = || routes.map(|operation| Arc::new(Undo::Delete(operation.delete_routes.clone())));
        Some(Intent { class: self.class?, kind: self.kind(), undo: self.undo.clone().or_else(by_route) })
    }

    pub fn label(&self) -> String {
        match (&self.operation, &self.route) {
            (Some(operation), _) => format!("{} {}", self.method(), operation.address),
            (None, Some(route)) => {
                format!("{} {}{route}", self.method(), self.url.origin().ascii_serialization())
            }
            (None, None) => shape::label(self.method(), &self.url),
        }
    }

    /// The alternative button or option that a form is submitted with. Empty for the default submission.
    pub fn choice(&self) -> &str {
        self.form_traits.as_ref().map_or("", |form| &form.choice)
    }

    /// An identifier that is unique within a site and stable across checkpoints.
    pub fn key(&self) -> String {
        let inputs: Vec<_> = self.inputs.iter().map(Input::label).collect();
        digest(&[&self.label(), self.url.as_str(), &inputs.join(" "), self.choice()])
    }

    /// Its method and route, which stay the same from one deployment to another.
    pub fn place(&self) -> String {
        let route =
            self.operation.as_ref().map_or_else(|| shape::of_route(&self.url, None), |it| it.shape.clone());
        format!("{} {route}", self.method())
    }

    /// Its method and path, for a title.
    pub fn title(&self) -> String {
        self.label().replacen(&self.url.origin().ascii_serialization(), "", 1)
    }

    /// The URL without its query. For an operation this is the template, because its objects get new ids in each scan.
    pub fn page_url_without_query(&self) -> &str {
        let own = without_session_id(&self.url[..Position::AfterPath]);
        self.operation.as_ref().map_or(own, |operation| &operation.address)
    }

    pub fn identity(&self) -> Identity {
        if self.is_login { Identity::Visitor } else { Identity::User }
    }

    /// The value that the application itself put in the URL or the body.
    pub fn value(&self, input: &Input) -> Option<String> {
        let whole = self.whole_value(input)?;
        let Some(path) = path_of(input) else { return Some(whole) };
        document::leaves(&whole).into_iter().find(|(other, _)| other == path).map(|(_, value)| value)
    }

    /// The format of the document that contains the input, if there is one.
    pub fn format_around(&self, input: &Input) -> Option<Format> {
        path_of(input).and_then(|_| Format::of(&self.whole_value(input)?))
    }

    /// The value of the parameter, field or body. For an input inside a document, this is the whole document.
    fn whole_value(&self, input: &Input) -> Option<String> {
        match input.place {
            InputPlace::Json | InputPlace::Xml => self.body.document().map(String::from),
            InputPlace::Query => {
                self.url.query_pairs().find(|(name, _)| *name == input.name).map(|(_, v)| v.into())
            }
            InputPlace::Form => {
                self.body.fields()?.iter().find(|(name, _)| *name == input.name).map(|(_, v)| v.clone())
            }
            InputPlace::Path => {
                let segment = self.url.path().split('/').nth(input.name.parse().ok()?)?;
                let (before, after) = around(input);
                Some(
                    percent_decode_str(segment.strip_prefix(before)?.strip_suffix(after)?)
                        .decode_utf8_lossy()
                        .into(),
                )
            }
            InputPlace::Header | InputPlace::Cookie => {
                let extras = self.extras.as_ref()?;
                let pairs = if input.place == InputPlace::Header { &extras.headers } else { &extras.cookies };
                pairs.iter().find(|(name, _)| *name == input.name).map(|(_, value)| value.clone())
            }
            InputPlace::Name => Some(injection::split_key(&input.name).1.into()),
            InputPlace::HeaderName => Some(input.name.clone()),
            InputPlace::FileName | InputPlace::FileType => {
                let file = self.body.attachments().iter().find(|file| file.field == input.name)?;
                Some(if input.place == InputPlace::FileName { file.stem() } else { file.media_type() }.into())
            }
            InputPlace::Message => {
                self.body.encode().map(|(_, bytes)| String::from_utf8_lossy(&bytes).into())
            }
            InputPlace::Fragment
            | InputPlace::WindowName
            | InputPlace::Referrer
            | InputPlace::Storage
            | InputPlace::PostMessage => None,
        }
    }

    /// Returns a masked copy for storage. Some applications put a credential or session id in their links.
    pub fn without_secrets(&self, secrets: &Secrets) -> Self {
        let masked = |url: &Url| {
            let mut masked = Url::parse(&secrets.mask_unless_word(url.as_str())).unwrap_or_else(|_| {
                let mut bare = url.clone();
                bare.set_path(MASK);
                bare.set_query(None);
                bare
            });
            // A retest must not send the mask as a session id.
            if masked.path().ends_with(MASK) {
                let path = without_session_id(masked.path()).to_owned();
                masked.set_path(&path);
            }
            masked
        };
        let mut copy = Self { url: masked(&self.url), page: self.page.as_ref().map(masked), ..self.clone() };
        copy.body.rewrite(|value| secrets.mask(value));
        copy.undo = None;
        copy.earlier_step = self.earlier_step.as_ref().map(|step| step.without_secrets(secrets).into());
        copy.route = self.route.as_ref().map(|route| secrets.mask_unless_word(route));
        let headers = copy.extras.iter_mut().flat_map(|extras| &mut extras.headers);
        headers.for_each(|(_, value)| *value = secrets.mask_unless_word(value));
        copy.then_read = self.then_read.as_ref().map(masked);
        copy.record_list = self.record_list.as_ref().map(masked);
        let opening =
            copy.extras.iter_mut().flat_map(|it| &mut it.socket).flat_map(|socket| &mut socket.opening);
        opening.for_each(|message| *message = secrets.mask(message));
        for input in &mut copy.inputs {
            input.shape = secrets.mask_unless_word(&input.shape);
            input.shown_at = input.shown_at.as_ref().map(masked);
        }
        copy
    }
}

fn path_of(input: &Input) -> Option<&str> {
    if matches!(input.place, InputPlace::Json | InputPlace::Xml) {
        Some(&input.name)
    } else {
        input.inner.as_deref()
    }
}

fn around(input: &Input) -> (&str, &str) {
    input.slot.as_ref().map_or(("", ""), |slot| (&slot.before, &slot.after))
}
