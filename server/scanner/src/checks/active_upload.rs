//! Finds uploads that the application serves from its own origin as pages whose scripts a browser would run.
//!
//! The file that stays on the target only calls a function that does not exist.

use std::{collections::HashSet, sync::Arc};

use url::Url;

use super::{Check, ControlResponse, Family, Method, Verdict};
use crate::{
    checks::experiment::baseline,
    client::{Draft, Session, Untested},
    discovery::crawl::harmless_links,
    model::{
        Attachment, Depth, Endpoint,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        FRESH_MARKER, Request, Response, Severity, is_asset, marker,
        markup::{Token, tokens},
    },
};

const ID: &str = "active-upload";

pub(super) const CHECK: Check = Check {
    id: ID,
    name: "Upload that is served as a page",
    family: Family::Scripting,
    severity: Severity::High,
    cwe: 434,
    description: "The application accepts an HTML or SVG file, and serves it from its own origin in a way \
        that makes browsers run the script in it.",
    impact: "An attacker who can upload a file can act as any user who opens it.",
    remediation: "Accept only the kinds of file that are needed, and choose the stored name and type on the server. Serve \
        uploads with `Content-Disposition: attachment` or from another domain.",
    example: &[
        "Content-Disposition: attachment",
        "Content-Security-Policy: sandbox",
        "X-Content-Type-Options: nosniff",
    ],
    depth: Depth::Standard,
    budget: 24,
    method: Method::Write(
        |_, it| !it.body.attachments().is_empty() && it.choice().is_empty(),
        |session, endpoint| Box::pin(examine(session, endpoint)),
    ),
};

/// The extension and the declared media type of each test file. `None` declares the ordinary file's type, to get past
/// validation that trusts the client.
const FILES: [(&str, Option<&str>); 3] =
    [("html", Some("text/html")), ("html", None), ("svg", Some("image/svg+xml"))];
/// Only the likeliest URLs are requested, to stay within the check's request budget.
const MAX_URLS: usize = 3;

/// The URLs in the responses that may point to the upload, the likeliest first.
fn candidate_urls(pages: &[Arc<Response>], file_name: &str) -> Vec<Url> {
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or_default();
    let mut found = Vec::new();
    for page in pages {
        let captioned = page.page().links().filter(|(_, link)| link.text.contains(stem)).map(|(url, _)| url);
        let written = page
            .text
            .split(['"', '\'', ' ', '\n', '<', '>'])
            .map(|word| word.replace("\\/", "/").replace("&amp;", "&"));
        let written = written.filter(|word| {
            word.contains(['/', '?']) && (word.contains(stem) || word.ends_with(&format!(".{extension}")))
        });
        found.extend(captioned.chain(written.filter_map(|word| page.final_url().join(&word).ok())));
        // A file may be stored under a new name.
        found.extend(links_and_images(page));
    }
    found.sort_by_key(|url| !url.path().ends_with(file_name));
    found
}

fn links_and_images(page: &Response) -> impl Iterator<Item = Url> {
    let images = tokens(&page.text).filter_map(|token| match token {
        Token::Open(tag) if tag.name == "img" => page.final_url().join(tag.get("src")?).ok(),
        _ => None,
    });
    page.page().links().map(|(url, _)| url).chain(images)
}

fn runs_script(response: &Response) -> bool {
    let is_saved = response
        .header("content-disposition")
        .is_some_and(|it| it.to_ascii_lowercase().starts_with("attachment"));
    let forbids = |policy: String| {
        let rule = |name: &str| policy.split(';').map(str::trim).find(|it| it.starts_with(name));
        rule("sandbox").is_some()
            || rule("script-src").or(rule("default-src")).is_some_and(|it| !it.contains("'unsafe-inline'"))
    };
    (response.is_rendered() || (response.media_type() == "image/svg+xml" && !is_saved))
        && response.final_url().origin() == response.url().origin()
        && response.text.contains(&format!("<script>{}", Attachment::SCRIPT))
        && !response.header_values("content-security-policy").any(forbids)
}

struct Uploader<'a> {
    session: &'a Session,
    /// The pages that may list a file.
    listings: Vec<&'a Url>,
    /// The URLs that those pages contained before the upload.
    known: HashSet<Url>,
}

impl Uploader<'_> {
    async fn read(&self, url: &Url) -> Result<Arc<Response>, Untested> {
        Ok(self.session.follow_redirects(self.session.fetch(&Request::probe(url.clone())).await?).await?)
    }

    /// Submits the form. Returns the response, and the new URLs that may point to the file.
    async fn upload(&mut self, form: &Endpoint) -> Result<(Arc<Response>, Vec<Url>), Untested> {
        let sent = baseline(self.session, form).await?;
        let body = sent.request.body_text();
        let name = body
            .split("filename=\"")
            .skip(1)
            .filter_map(|rest| rest.split('"').next())
            .find(|it| !it.is_empty());
        let mut pages = vec![sent.clone()];
        for url in self.listings.iter().filter(|_| sent.status.as_u16() < 400) {
            pages.push(self.read(url).await?);
        }
        let mut found = candidate_urls(&pages, name.unwrap_or_default());
        let harmless: HashSet<_> = pages.iter().flat_map(|page| harmless_links(self.session, page)).collect();
        let linked: HashSet<_> =
            pages.iter().flat_map(|page| page.page().links()).map(|(url, _)| url).collect();
        // A file is often listed next to a link that deletes it, which must not be followed.
        let may_open = |url: &Url| is_asset(url) || harmless.contains(url) || !linked.contains(url);
        found.retain(|url| {
            self.session.client.in_scope(url) && may_open(url) && self.known.insert(url.clone())
        });
        Ok((sent.clone(), found))
    }
}

async fn examine(session: &Session, endpoint: &Endpoint) -> Verdict {
    let mut listings: Vec<_> = endpoint
        .inputs
        .iter()
        .filter_map(|input| input.shown_at.as_ref())
        .take(1)
        .chain(&endpoint.page)
        .collect();
    listings.dedup();
    let mut uploader = Uploader { session, listings, known: HashSet::new() };
    for url in uploader.listings.clone() {
        let page = uploader.read(url).await?;
        uploader.known.extend(links_and_images(&page).chain([url.clone()]));
    }
    let (ordinary, file_urls) = uploader.upload(endpoint).await?;
    ControlResponse::of(endpoint, ordinary.first()).note(session, ID);
    if ordinary.status.as_u16() >= 400 {
        return Err(Untested::from_error_status(&ordinary));
    }
    if file_urls.is_empty() {
        return Err(Untested::skipped("No page showed where the file is served."));
    }
    let mut accepted = Vec::new();
    for (extension, declared) in FILES {
        // This extension was already accepted, so another declared type would only leave one more file behind.
        if accepted.contains(&extension) {
            continue;
        }
        let declared = declared.unwrap_or(endpoint.body.attachments()[0].media_type());
        let mut form = endpoint.clone();
        for file in form.body.attachments_mut().iter_mut().take(1) {
            file.file_name = format!("{FRESH_MARKER}.{extension}");
            file.declared_type = Some(declared.into());
            file.has_script = true;
        }
        // A safe form rejects such a file.
        let Ok((sent, file_urls)) = uploader.upload(&form).await else { continue };
        accepted.extend((!file_urls.is_empty()).then_some(extension));
        for url in file_urls.iter().take(MAX_URLS) {
            let Some(served) = uploader.read(url).await.ok().filter(|it| runs_script(it)) else { continue };
            let control = uploader
                .read(&url.join(&format!("./{}.{extension}", marker())).unwrap_or(url.clone()))
                .await?;
            let repeat = uploader.read(url).await?;
            if runs_script(&control) || !runs_script(&repeat) {
                continue;
            }
            let summary = format!(
                "The form accepted a .{extension} file with a script, declared as {declared}. The file was \
                 twice served at {} as a document that a browser runs. A made-up name in the same folder \
                 (the control) was not.",
                url.path()
            );
            let draft = Draft::new(
                Severity::High,
                format!("Uploads to {} are served as pages", endpoint.title()),
                summary,
            );
            let draft = draft
                .step(Baseline, ordinary.first())
                .step(Probe, &sent)
                .step(Probe, &served)
                .highlight(Attachment::SCRIPT);
            return Ok(Some(
                draft.step(Control, &control).step(Repeat, &repeat).highlight(Attachment::SCRIPT),
            ));
        }
    }
    Ok(None)
}
