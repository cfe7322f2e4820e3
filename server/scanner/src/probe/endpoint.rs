//! An endpoint with its inputs, and the request that results from changing one of them.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use url::{Url, form_urlencoded};

use crate::{
    crawl::shape,
    http::{Identity, MASK, Request, Secrets},
};

const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const IN_COOKIE: &AsciiSet = &CONTROLS.add(b';').add(b',').add(b' ').add(b'"').add(b'\\').add(b'%');

crate::word_enum! {
    /// The part of a request in which an input travels.
    pub(crate) enum Place {
        Query = "query",
        Path = "path",
        Form = "form",
        Header = "header",
        Cookie = "cookie",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub place: Place,
    /// For a path segment, its position, counted from 1.
    pub name: String,
    /// The shape of the URLs on which this is the same input.
    pub shape: String,
}

impl Input {
    /// How the ledger names it.
    pub fn label(&self) -> String {
        format!("{}:{}", self.place, self.name)
    }

    /// What stays the same from scan to scan and from one deployment to another.
    pub fn identity(&self, method: &str) -> String {
        let name = if self.place == Place::Path { self.name.clone() } else { shape::of_segment(&self.name) };
        format!("{method} {} {}:{name}", self.shape, self.place)
    }

    /// How a finding names it.
    pub fn parameter(&self) -> String {
        if self.place == Place::Path { format!("path segment {}", self.name) } else { self.name.clone() }
    }

    /// How a sentence names it.
    pub fn phrase(&self) -> String {
        match self.place {
            Place::Query => format!("the {} parameter", self.name),
            Place::Path => self.parameter(),
            Place::Form => format!("the {} field", self.name),
            Place::Header => format!("the {} header", self.name),
            Place::Cookie => format!("the {} cookie", self.name),
        }
    }
}

/// One request that the application expects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Endpoint {
    pub url: Url,
    /// The fields of a form that is posted.
    pub form: Option<Vec<(String, String)>>,
    /// The page that the form stands on.
    pub page: Option<Url>,
    /// The fields that must be fetched afresh from that page.
    pub tokens: Vec<String>,
    /// How a page answered in the crawl.
    #[serde(default)]
    pub status: Option<u16>,
    pub is_login: bool,
    pub is_html: bool,
    /// Checks of a whole endpoint run on the first of each shape.
    pub is_first_of_shape: bool,
    /// The inputs that no earlier endpoint has.
    pub inputs: Vec<Input>,
}

impl Endpoint {
    pub fn new(url: Url) -> Self {
        let (tokens, inputs) = Default::default();
        Self {
            url,
            form: None,
            page: None,
            tokens,
            status: None,
            is_login: false,
            is_html: false,
            is_first_of_shape: false,
            inputs,
        }
    }

    pub fn method(&self) -> &'static str {
        if self.form.is_some() { "POST" } else { "GET" }
    }

    pub fn label(&self) -> String {
        shape::label(self.method(), &self.url)
    }

    pub fn identity(&self) -> Identity {
        if self.is_login { Identity::Visitor } else { Identity::User }
    }

    /// The value that the application itself put in the URL or the form.
    pub fn value(&self, input: &Input) -> Option<String> {
        match input.place {
            Place::Query => {
                self.url.query_pairs().find(|(name, _)| *name == input.name).map(|(_, v)| v.into())
            }
            Place::Form => {
                self.form.iter().flatten().find(|(name, _)| *name == input.name).map(|(_, v)| v.clone())
            }
            Place::Path => {
                let segment = self.url.path().split('/').nth(input.name.parse().ok()?)?;
                Some(percent_decode_str(segment).decode_utf8_lossy().into())
            }
            Place::Header | Place::Cookie => None,
        }
    }

    /// The request with some values replaced. All else stays byte for byte as it was found.
    pub fn request(&self, changes: &[(Place, &str, &str)]) -> Request {
        let mut request = Request::probe(self.url.clone()).by(self.identity());
        if let Some(mut fields) = self.form.clone() {
            for (_, name, new) in changes.iter().filter(|(place, ..)| *place == Place::Form) {
                if let Some((_, value)) = fields.iter_mut().find(|(at, _)| at == name) {
                    *value = (*new).into();
                }
            }
            request = request.posting(&fields, self.page.as_ref().unwrap_or(&self.url));
        }
        for &(place, name, value) in changes {
            match place {
                Place::Form => {}
                Place::Query => replace_in_query(&mut request.url, name, value),
                Place::Path => replace_in_path(&mut request.url, name, value),
                Place::Header => {
                    request = request.with_header(name, &utf8_percent_encode(value, CONTROLS).to_string())
                }
                Place::Cookie => {
                    request.cookie = Some((name.into(), utf8_percent_encode(value, IN_COOKIE).to_string()))
                }
            }
        }
        request
    }

    /// A copy that can be stored, for applications that put a credential or session id in their links.
    pub fn without_secrets(&self, secrets: &Secrets) -> Self {
        let masked = |url: &Url| {
            Url::parse(&secrets.mask_unless_word(url.as_str())).unwrap_or_else(|_| {
                let mut bare = url.clone();
                bare.set_path(MASK);
                bare.set_query(None);
                bare
            })
        };
        let mut copy = Self { url: masked(&self.url), page: self.page.as_ref().map(masked), ..self.clone() };
        copy.form.iter_mut().flatten().for_each(|(_, value)| *value = secrets.mask(value));
        copy.inputs.iter_mut().for_each(|input| input.shape = secrets.mask_unless_word(&input.shape));
        copy
    }
}

fn replace_in_query(url: &mut Url, name: &str, value: &str) {
    let pairs = url.query().unwrap_or_default().split('&').map(|pair| {
        match form_urlencoded::parse(pair.as_bytes()).next().is_some_and(|(decoded, _)| decoded == name) {
            true => format!(
                "{}={}",
                pair.split('=').next().unwrap_or_default(),
                utf8_percent_encode(value, IN_URL)
            ),
            false => pair.into(),
        }
    });
    let query = pairs.collect::<Vec<_>>().join("&");
    url.set_query(Some(&query));
}

fn replace_in_path(url: &mut Url, position: &str, value: &str) {
    let segments =
        url.path().split('/').enumerate().map(|(index, segment)| match index.to_string() == position {
            true => utf8_percent_encode(value, IN_URL).to_string(),
            false => segment.into(),
        });
    let path = segments.collect::<Vec<_>>().join("/");
    url.set_path(&path);
}
