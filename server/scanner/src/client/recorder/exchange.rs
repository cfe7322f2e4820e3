//! Writes a request and its response out as short HTTP text, with secrets masked.

use url::Position;

use super::draft::Step;
use crate::model::{
    Exchange, ExchangeRole, MASK, Response, Secrets,
    text::{around, line, printable, shortened},
};

const MAX_HEADERS: usize = 40;
const HEADER_BYTES: usize = 400;
const CONTEXT_BYTES: usize = 300;

pub(super) fn render(step: &Step, secrets: &Secrets) -> Exchange {
    // Masking comes before shortening, or a cut could leave half a secret unrecognised.
    let safe = |text: &str| printable(&secrets.shown(text));
    let highlight =
        step.highlight.as_deref().map(|text| safe(text).chars().take(CONTEXT_BYTES).collect::<String>());
    let redirects = step.response.hops.split_last().map_or(&[][..], |(_, earlier)| earlier);
    let heads = redirects.iter().map(|hop| response_head(hop, secrets, None));
    let heads = heads.chain([response_head(&step.response, secrets, highlight.as_deref())]);
    let head = heads.collect::<Vec<_>>().join("\n\n");
    let body = safe(&step.response.text);
    if !step.response.is_http {
        let request = format!("A TLS handshake with {}", step.response.url().authority());
        return Exchange { role: step.role, request, highlight: None, response: body };
    }
    let excerpt = match highlight.as_deref().and_then(|text| Some((body.find(text)?, text.len()))) {
        Some((position, length)) => around(&body, position, CONTEXT_BYTES, length + CONTEXT_BYTES),
        // The evidence is in the headers, and the body may hold personal data.
        None if step.role == ExchangeRole::Observation => String::new(),
        None => shortened(&body, 2 * CONTEXT_BYTES),
    };
    let response = format!("{head}\n\n{excerpt}").trim_end().to_owned();
    Exchange {
        role: step.role,
        request: request_text(&step.response, secrets),
        highlight: highlight.filter(|text| !text.is_empty() && response.contains(text)),
        response,
    }
}

fn request_text(response: &Response, secrets: &Secrets) -> String {
    let request = &response.request;
    let url = response.url();
    let mut lines = vec![
        format!("{} {} HTTP/1.1", request.method, &url[Position::BeforePath..Position::AfterQuery]),
        format!("Host: {}", &url[Position::BeforeHost..Position::AfterPort]),
    ];
    if request.headers.iter().any(|(name, _)| name == "Host") {
        lines.pop();
    }
    lines.extend(request.headers.iter().map(|(name, value)| format!("{name}: {value}")));
    let secret_headers = response.sent.extra_headers.iter().chain(&response.sent.credential_header);
    lines.extend(secret_headers.map(|name| format!("{name}: {MASK}")));
    let probed = request.cookie.iter().map(|(name, value)| format!("{name}={value}"));
    let cookies: Vec<_> =
        probed.chain(response.sent.cookie_names.iter().map(|name| format!("{name}={MASK}"))).collect();
    if !cookies.is_empty() {
        lines.push(format!("Cookie: {}", cookies.join("; ")));
    }
    if request.body.is_some() {
        lines.extend([""].into_iter().chain(request.body_text().lines().take(60)).map(String::from));
    }
    let lines: Vec<_> = lines.iter().map(|text| line(&secrets.shown_unless_word(text), 2500)).collect();
    lines.join("\n")
}

fn response_head(response: &Response, secrets: &Secrets, highlight: Option<&str>) -> String {
    let headers = response.headers.iter().map(|(name, value)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        let value = match name.as_str() {
            "set-cookie" => without_cookie_value(&value),
            "authorization" | "x-auth-token" | "x-api-key" => MASK.into(),
            _ => value.into_owned(),
        };
        line(&secrets.shown(&format!("{name}: {value}")), HEADER_BYTES)
    });
    let shown = headers
        .enumerate()
        .filter(|(index, header)| *index < MAX_HEADERS || highlight.is_some_and(|text| header.contains(text)))
        .map(|(_, header)| header);
    std::iter::once(format!("HTTP/1.1 {}", response.status)).chain(shown).collect::<Vec<_>>().join("\n")
}

fn without_cookie_value(line: &str) -> String {
    let (pair, attributes) = line.split_at(line.find(';').unwrap_or(line.len()));
    format!("{}={MASK}{attributes}", pair.split_once('=').map_or("", |(name, _)| name))
}
