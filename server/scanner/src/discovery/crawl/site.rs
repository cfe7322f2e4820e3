//! Builds the site's map: endpoints, and each distinct input once.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use url::Url;

use super::collector::ScriptCall;
use crate::client::{Recorder, Untested};
use crate::model::{
    ANY_TEXT, Body, Class, Endpoint, Extras, FRESH, FieldKind, Form, FormTraits, Input, Phase, Place,
    Response, Scope, Site, Slot,
    document::{self, Format},
    shape,
};

const MAX_DIRECTORIES: usize = 10;
/// On how many differently named routes of one shape an input is probed.
const MAX_VARIANTS: usize = 5;
/// A path that ends in one of these may be a download by name.
const DOWNLOADS: &[&str] = &[".txt", ".csv", ".log", ".md"];
const PROBED_HEADERS: [&str; 3] = ["User-Agent", "Referer", "X-Forwarded-For"];

pub(super) struct SiteBuilder<'a> {
    recorder: &'a Recorder,
    site: Site,
    labels: BTreeSet<String>,
    /// For each input, the variants of its route on which it is probed.
    inputs: HashMap<String, HashSet<String>>,
    /// Endpoints and inputs with further variants.
    pub unprobed: BTreeSet<(String, String)>,
    /// The first plainly named page of each directory.
    first_names: HashMap<String, String>,
    scope: Scope,
    probes_headers: bool,
    has_more_directories: bool,
}

impl<'a> SiteBuilder<'a> {
    pub fn new(recorder: &'a Recorder, root: Url, scope: Scope, probes_headers: bool) -> Self {
        let site = Site { directories: vec![root], ..Site::default() };
        Self { probes_headers, ..Self::resume(recorder, site, scope) }
    }

    /// Goes on from a site that an earlier phase has drawn.
    pub fn resume(recorder: &'a Recorder, mut site: Site, scope: Scope) -> Self {
        let endpoints = std::mem::take(&mut site.endpoints);
        let (labels, inputs, unprobed, first_names) = Default::default();
        let mut builder = Self {
            recorder,
            has_more_directories: false,
            site,
            labels,
            inputs,
            unprobed,
            first_names,
            scope,
            probes_headers: true,
        };
        for endpoint in endpoints {
            let (inputs, is_first_of_shape) = (endpoint.inputs.clone(), endpoint.is_first_of_shape);
            let mut endpoint = builder.registered(endpoint);
            (endpoint.inputs, endpoint.is_first_of_shape) = (inputs, is_first_of_shape);
            builder.site.endpoints.push(endpoint);
        }
        builder
    }

    pub fn knows(&self, url: &Url) -> bool {
        self.labels.contains(&shape::label("GET", url))
    }

    /// Adds a page that answered, with the names of the cookies that were sent to it.
    pub fn add_page(&mut self, response: &Response, cookies: Vec<String>) {
        let (url, status, is_html) = (response.url(), response.status.as_u16(), response.is_html());
        let has_script = response.is_page() && response.page().has_script();
        self.note_directory(url);
        let mut inputs: Vec<_> = query_inputs(url).chain(self.path_inputs(url)).collect();
        if self.probes_headers {
            let named = PROBED_HEADERS.map(|name| (Place::Header, name.to_owned()));
            let named = named.into_iter().chain(cookies.into_iter().map(|name| (Place::Cookie, name)));
            inputs.extend(named.map(|(place, name)| Input::new(place, name, shape::of_route(url, None))));
        }
        self.add(Endpoint {
            status: Some(status),
            is_html,
            has_script,
            inputs,
            ..Endpoint::new(url.clone())
        });
    }

    /// Adds what a script was seen to read.
    pub fn add_read(&mut self, url: &Url, status: u16, extras: Extras) {
        let inputs = query_inputs(url).chain(self.path_inputs(url)).collect();
        self.add(Endpoint {
            status: Some(status),
            inputs,
            extras: Some(extras.into()),
            ..Endpoint::new(url.clone())
        });
    }

    pub fn add_form(&mut self, form: &Form, page: &Url, class: Class) {
        self.add(form_endpoint(form, page, class));
    }

    /// `extras` is what a browser was seen to send with it.
    pub fn add_call(&mut self, call: &ScriptCall, extras: Option<Extras>) {
        let ScriptCall { url, body, page, class } = call;
        let mut inputs: Vec<_> = query_inputs(url).chain(body_inputs(body, url)).collect();
        inputs.extend(extras.iter().flat_map(|_| self.path_inputs(url)).collect::<Vec<_>>());
        let mut endpoint = Endpoint {
            body: body.clone(),
            class: Some(*class),
            page: Some(page.clone()),
            is_login: *class == Class::Read
                && inputs.iter().any(|input| input.name.to_lowercase().contains("password")),
            inputs,
            extras: extras.map(Box::new),
            ..Endpoint::new(url.clone())
        };
        if *class == Class::Create {
            endpoint.give_markers();
        }
        self.add(endpoint);
    }

    fn add(&mut self, endpoint: Endpoint) {
        self.recorder.discover_inputs(&endpoint);
        let endpoint = self.registered(endpoint);
        note_long_documents(self.recorder, &endpoint);
        if endpoint.is_first_of_shape || !endpoint.inputs.is_empty() {
            self.site.endpoints.push(endpoint);
        }
    }

    /// The endpoint with only those inputs that no earlier one has.
    fn registered(&mut self, mut endpoint: Endpoint) -> Endpoint {
        let (method, origin) = (endpoint.method().to_owned(), endpoint.url.origin().ascii_serialization());
        let label = endpoint.label();
        let kind = if endpoint.writes() { endpoint.kind() } else { String::new() };
        endpoint.inputs.retain(|input| {
            // Forms that are sent to one address and share a field's name may still store it in different places.
            let kind = if input.place == Place::Form { kind.as_str() } else { "" };
            let variants =
                self.inputs.entry(format!("{origin} {} {kind}", input.identity(&method))).or_default();
            let variant = match input.place {
                Place::Query | Place::Form => shape::variant(&endpoint.url, Some(&input.name)),
                _ => String::new(),
            };
            if variants.len() >= MAX_VARIANTS && !variants.contains(&variant) {
                self.unprobed.insert((label.clone(), input.label()));
                return false;
            }
            variants.insert(variant)
        });
        endpoint.is_first_of_shape = self.labels.insert(label);
        endpoint
    }

    /// Segments that look like ids, and the last one where a directory has several plain names, as `/user/ann`.
    fn path_inputs(&mut self, url: &Url) -> Vec<Input> {
        let segments = shape::segments(url);
        let input = |index: usize, shape: String| Input::new(Place::Path, (index + 1).to_string(), shape);
        let variable =
            segments.iter().enumerate().skip(self.scope.fixed_segments(url)).filter(|(_, s)| s.contains('{'));
        let mut inputs: Vec<_> = variable
            .map(|(index, shaped)| Input {
                slot: slot(url, index, shaped),
                ..input(index, shape::of_path(url))
            })
            .collect();
        if let Some((last, parents)) = segments.split_last()
            && parents.len() > self.scope.fixed_segments(url)
            && !last.is_empty()
            && !last.contains('{')
            && (DOWNLOADS.iter().any(|extension| last.ends_with(extension))
                || (!last.contains('.')
                    && self.first_names.entry(parents.join("/")).or_insert_with(|| last.clone()) != last))
        {
            inputs.push(input(parents.len(), format!("/{}/{{name}}", parents.join("/"))));
        }
        inputs
    }

    fn note_directory(&mut self, url: &Url) {
        let segments: Vec<_> = url.path().split('/').skip(1).collect();
        let Some([name, _, ..]) = segments.get(self.scope.fixed_segments(url)..) else { return };
        let directories = &mut self.site.directories;
        let Ok(directory) = self.scope.root(url).join(&format!("./{name}/")) else { return };
        if directories.contains(&directory) {
            return;
        }
        if directories.len() <= MAX_DIRECTORIES {
            directories.push(directory);
        } else if !std::mem::replace(&mut self.has_more_directories, true) {
            let why = Untested::limit(format!(
                "Exposed files are looked for in the first {MAX_DIRECTORIES} directories only."
            ));
            self.recorder.cover(&shape::label("GET", &directory), None, Phase::Exposure.as_str(), Err(&why));
        }
    }

    pub fn finish(self) -> Site {
        self.site
    }
}

/// Adds a line to the ledger for each JSON or XML document that may have more values than are probed.
pub(crate) fn note_long_documents(recorder: &Recorder, endpoint: &Endpoint) {
    let mut sizes = BTreeMap::<_, usize>::new();
    for input in &endpoint.inputs {
        let document = match input.place {
            Place::Json | Place::Xml => "the body",
            _ if input.inner.is_some() => &input.name,
            _ => continue,
        };
        *sizes.entry(document).or_default() += 1;
    }
    let why =
        Untested::limit(format!("Only the first {} values of a document are probed.", document::MAX_LEAVES));
    for (document, _) in sizes.into_iter().filter(|(_, size)| *size >= document::MAX_LEAVES) {
        let input = format!("further values in {document}");
        recorder.cover(&endpoint.label(), Some(&input), Phase::Probe.as_str(), Err(&why));
    }
}

/// The request that a form makes when it is filled in. An edit keeps the values that the form has.
pub(crate) fn form_endpoint(form: &Form, page: &Url, class: Class) -> Endpoint {
    let mut filled = form.filled();
    if class == Class::Create {
        let made_up = filled.iter_mut().filter(|(field, _)| {
            field.kind == FieldKind::Text && field.value.trim().is_empty() && field.constraints.allow(FRESH)
        });
        made_up.for_each(|(_, value)| *value = value.replace(ANY_TEXT, FRESH));
    }
    let mut pairs = match class == Class::Edit && form.has_typed_values() {
        true => form.as_served(),
        false => filled.iter().map(|(field, value)| (field.name.clone(), value.clone())).collect(),
    };
    // Tokens are fetched afresh for each request, and are not stored.
    let is_token = |name: &str| {
        form.field(name)
            .is_some_and(|field| field.is_token() && (class != Class::Edit || field.value.len() <= 500))
    };
    pairs.iter_mut().filter(|(name, _)| is_token(name)).for_each(|(_, value)| value.clear());

    let is_post = form.method == "post";
    let typed = || form.fields.iter().filter(|field| field.is_typed() || field.kind == FieldKind::Password);
    let traits = FormTraits {
        typed: typed().map(|field| field.name.clone()).collect(),
        required: typed().filter(|field| field.is_required).map(|field| field.name.clone()).collect(),
        error_marks: form.page_error_marks,
    };
    let mut endpoint = Endpoint {
        class: Some(class),
        page: Some(page.clone()),
        form_traits: Some(Box::new(traits)),
        tokens: filled
            .iter()
            .filter(|(field, _)| field.may_expire())
            .map(|(field, _)| field.name.clone())
            .collect(),
        is_login: class == Class::Read && form.is_login(),
        is_html: true,
        ..Endpoint::new(form.action.clone())
    };
    if is_post {
        let uploads =
            form.fields.iter().filter(|field| field.kind == FieldKind::File).map(|field| field.name.clone());
        endpoint.inputs.extend(query_inputs(&form.action));
        endpoint.body = match form.is_multipart {
            true => Body::Multipart { fields: pairs, uploads: uploads.collect() },
            false => Body::Form(pairs),
        };
    } else {
        endpoint.url.query_pairs_mut().clear().extend_pairs(pairs);
    }
    let place = if is_post { Place::Form } else { Place::Query };
    let probed = filled.iter().filter(|(field, _)| !field.is_token() && field.kind != FieldKind::Submit);
    let inputs: Vec<_> =
        probed.flat_map(|(field, value)| named_inputs(place, &endpoint.url, &field.name, value)).collect();
    endpoint.inputs.extend(inputs);
    if class == Class::Create {
        endpoint.give_markers();
    }
    endpoint
}

/// In a page's name such as `item-2.html`, only the number reaches the application.
fn slot(url: &Url, index: usize, shaped: &str) -> Option<Box<Slot>> {
    let (segment, (before, after)) = (url.path().split('/').nth(index + 1)?, shaped.split_once("{id}")?);
    let is_page = ["", ".html", ".htm"].contains(&after) && shaped != "{id}";
    let fits = segment.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).is_some();
    (is_page && fits).then(|| Slot { name: None, before: before.into(), after: after.into() }.into())
}

pub(crate) fn body_inputs(body: &Body, url: &Url) -> Vec<Input> {
    match body {
        Body::Empty | Body::Bytes(_) => Vec::new(),
        Body::Form(fields) | Body::Multipart { fields, .. } => {
            fields.iter().flat_map(|(name, value)| named_inputs(Place::Form, url, name, value)).collect()
        }
        Body::Document(text) => {
            let place = if Format::of(text) == Some(Format::Xml) { Place::Xml } else { Place::Json };
            let mut leaves = document::leaves(text);
            // The text of a GraphQL query is the client's to write. Its variables are what reaches the application.
            if leaves.iter().any(|(path, value)| path == "/query" && value.trim_end().ends_with('}')) {
                leaves.retain(|(path, _)| path.starts_with("/variables/"));
            }
            leaves.into_iter().map(|(path, _)| Input::new(place, path, shape::of_route(url, None))).collect()
        }
    }
}

pub(crate) fn query_inputs(url: &Url) -> impl Iterator<Item = Input> {
    url.query_pairs()
        .filter(|(name, _)| !name.is_empty())
        .flat_map(|(name, value)| named_inputs(Place::Query, url, &name, &value))
}

/// A parameter or a field is one input, unless it holds JSON or XML: then each value within that is one.
fn named_inputs(place: Place, url: &Url, name: &str, value: &str) -> Vec<Input> {
    let whole = Input::new(place, name, shape::of_route(url, Some(name)));
    let inner =
        document::leaves(value).into_iter().map(|(path, _)| Input { inner: Some(path), ..whole.clone() });
    // What looks like XML may be HTML that is written out as it is.
    let is_whole_too = Format::of(value) != Some(Format::Json) || document::leaves(value).is_empty();
    inner.chain(is_whole_too.then(|| whole.clone())).collect()
}
