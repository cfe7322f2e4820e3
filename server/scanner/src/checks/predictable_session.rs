//! Session ids that are derived from a counter or the clock. The check never sends a guessed id.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use md5::Md5;
use sha1::{Digest, Sha1};

use super::{Check, ControlResponse, Family, Method, Verdict};
use crate::{
    client::{Draft, Session, Untested},
    model::{
        Confidence, Depth, Endpoint,
        ExchangeRole::{Control, Probe, Repeat},
        Identity, Request, Response, Severity, cookies, from_base64, marker, shape,
    },
};

const ID: &str = "predictable-session";

pub(super) const CHECK: Check = Check {
    id: ID,
    name: "Predictable session id",
    family: Family::Access,
    severity: Severity::High,
    cwe: 330,
    description: "The session's id is a counter or the time, as it is or in Base64, MD5 or SHA-1. One id gives away \
        those before and after it.",
    impact: "An attacker can work out other users' session ids and act as them.",
    remediation: "Use the framework's sessions, or take at least 128 bits from the system's secure random generator.",
    example: &["session_id = secrets.token_urlsafe(32)"],
    depth: Depth::Standard,
    budget: 5,
    method: Method::Endpoint(
        |session, it| {
            (it.is_plain_read() && (it.issues_session || it.url == *session.plan.target.url()))
                || (it.is_login && it.is_form())
        },
        |session, endpoint| Box::pin(examine(session, endpoint)),
    ),
};

/// The chance that this many random eight-digit ids rise in steps of at most [`MAX_STEP`] is below one in a million.
const SAMPLES: usize = 5;
const MAX_STEP: u64 = 1_000_000;
const MAX_VARYING_DIGITS: usize = 8;
/// Some applications renew the cookie on every page, so only a few pages are sampled.
const PAGES_SAMPLED: usize = 4;
/// The digests of all counters below this value are precomputed and kept in memory.
const MAX_HASHED_COUNTER: i64 = 3000;
/// The longest word that may precede a timestamp. A longer word may be random.
const MAX_PREFIX_LENGTH: usize = 7;
/// How many seconds the server's clock may differ from the scanner's.
const MAX_CLOCK_SKEW: i64 = 120;

fn digests(number: i64) -> [(String, i64); 2] {
    let text = number.to_string();
    [hex::encode(Md5::digest(&text)), hex::encode(Sha1::digest(&text))].map(|digest| (digest, number))
}

/// The value behind an id that is Base64, or the MD5 or SHA-1 digest of a counter or the time. Otherwise the id itself.
fn decode_id(id: &str, now: i64) -> String {
    static COUNTERS: LazyLock<HashMap<String, i64>> =
        LazyLock::new(|| (0..MAX_HASHED_COUNTER).flat_map(digests).collect());
    if [32, 40].contains(&id.len()) && id.bytes().all(|b| b.is_ascii_hexdigit()) {
        let mut times = (now - MAX_CLOCK_SKEW..now + MAX_CLOCK_SKEW).flat_map(digests);
        let number = COUNTERS.get(id).copied().or_else(|| Some(times.find(|(digest, _)| digest == id)?.1));
        return number.map_or(id.into(), |number| number.to_string());
    }
    let decoded = from_base64(&id.replace("%3D", "=")).filter(|bytes| bytes.iter().all(u8::is_ascii_graphic));
    decoded
        .filter(|_| id.parse::<u64>().is_err())
        .and_then(|bytes| String::from_utf8(bytes).ok())
        .unwrap_or(id.into())
}

/// Whether the id is the current time: in decimal seconds with up to six more digits, or in hexadecimal seconds with up
/// to five more, like PHP's `uniqid`. A word and a separator may precede it, as in `guest:1798761600`.
fn is_time(id: &str, now: i64) -> bool {
    let id = match id.split_once(|c: char| !c.is_ascii_alphanumeric()) {
        Some((word, rest))
            if word.len() <= MAX_PREFIX_LENGTH && word.bytes().all(|b| b.is_ascii_lowercase()) =>
        {
            rest
        }
        _ => id,
    };
    let seconds = |digits: usize, radix, further| {
        i64::from_str_radix(id.get(..digits).filter(|_| id.len() <= digits + further)?, radix).ok()
    };
    [seconds(10, 10, 6), seconds(8, 16, 5)]
        .into_iter()
        .flatten()
        .any(|it| it.abs_diff(now) <= MAX_CLOCK_SKEW.unsigned_abs())
}

/// Whether the ids differ, and only in numbers that rise in small steps.
fn are_in_sequence(ids: &[String]) -> bool {
    let parts: Vec<Vec<_>> =
        ids.iter().map(|id| id.split(|c: char| !c.is_ascii_alphanumeric()).collect()).collect();
    if parts.iter().any(|it| it.len() != parts[0].len()) {
        return false;
    }
    let columns = (0..parts[0].len()).map(|at| parts.iter().map(|id| id[at]).collect::<Vec<_>>());
    let varying: Vec<_> = columns.filter(|column| column.iter().any(|it| *it != column[0])).collect();
    // A timestamp next to a counter may be the same in two consecutive ids.
    varying.iter().all(|column| rises(column, 0)) && varying.iter().any(|column| rises(column, 1))
}

/// Whether texts differ only in one number, which rises in small steps.
fn rises(texts: &[&str], min_step: u64) -> bool {
    let first = texts[0].as_bytes();
    let shortest = texts.iter().map(|it| it.len()).min().unwrap_or_default().saturating_sub(1);
    let start =
        (0..shortest).take_while(|at| texts.iter().all(|it| it.as_bytes()[*at] == first[*at])).count();
    let from_end = |text: &[u8], at: usize| text[text.len() - 1 - at];
    let end = (0..shortest - start)
        .take_while(|at| texts.iter().all(|it| from_end(it.as_bytes(), *at) == from_end(first, *at)))
        .count();
    [10, 16, 36].into_iter().any(|radix| {
        let number = |text: &&str| {
            let digits = text.get(start..text.len() - end).filter(|it| it.len() <= MAX_VARYING_DIGITS)?;
            u64::from_str_radix(digits, radix).ok()
        };
        let is_small_step =
            |pair: &[u64]| pair[1].checked_sub(pair[0]).is_some_and(|it| (min_step..=MAX_STEP).contains(&it));
        texts
            .iter()
            .map(number)
            .collect::<Option<Vec<_>>>()
            .is_some_and(|all| all.windows(2).all(is_small_step))
    })
}

fn draft(cookie: &str, summary: String) -> Draft {
    Draft::new(Severity::High, format!("The session cookie {cookie} is predictable"), summary)
        .variant(&shape::of_segment(cookie))
}

async fn examine(session: &Session, endpoint: &Endpoint) -> Verdict {
    let is_start = endpoint.url == *session.plan.target.url();
    if !is_start && !endpoint.is_login && !endpoint.is_remembered && !session.may_sample(ID, PAGES_SAMPLED) {
        return Err(Untested::skipped("Sampled: ids were collected from other pages."));
    }
    match of_visitors(session, endpoint).await? {
        None if is_start => of_user(session).await,
        found => Ok(found),
    }
}

async fn of_visitors(session: &Session, endpoint: &Endpoint) -> Verdict {
    let request =
        Request::probe(endpoint.page.as_ref().unwrap_or(&endpoint.url).clone()).by(Identity::Anonymous);
    let mut responses: Vec<Arc<Response>> = Vec::new();
    let mut ids = HashMap::<_, Vec<_>>::new();
    while responses.is_empty() || (responses.len() < SAMPLES && !ids.is_empty()) {
        let response = session.client.send(&request).await?;
        Untested::unless_working(&response)?;
        for cookie in cookies::set_by(&response)
            .filter(|it| cookies::is_session(it, &response) && !it.value().is_empty())
        {
            ids.entry(cookie.name().to_owned())
                .or_default()
                .push(decode_id(cookie.value_trimmed(), session.now().timestamp()));
        }
        responses.push(response);
    }
    ControlResponse::of(endpoint, &responses[0]).note(session, ID);
    let now = session.now().timestamp();
    let is_predictable = |ids: &[String]| {
        ids.len() == SAMPLES && (are_in_sequence(ids) || ids.iter().all(|id| is_time(id, now)))
    };
    // Every session cookie must be predictable. Next to a random id, a counter or a timestamp gives no access.
    let name = ids.keys().min().filter(|_| ids.values().all(|ids| is_predictable(ids)));
    Ok(name.map(|name| {
        let summary = format!(
            "{SAMPLES} new visitors in a row were given ids that rise in small steps, or \
            that are the time. Random ids would not do that."
        );
        let shown = |at: usize| Arc::new(responses[at].showing(String::new()));
        draft(name, summary).step(Probe, &shown(0)).step(Repeat, &shown(SAMPLES - 1))
    }))
}

/// Judges the signed-in user's single session id. Logging in repeatedly for more samples could end the scan's session.
async fn of_user(session: &Session) -> Verdict {
    let Some(page) = session.protected_page().await else { return Ok(None) };
    let now = session.now().timestamp();
    let is_number = |id: &str| id.parse::<u32>().is_ok() || is_time(id, now);
    for (name, id) in
        session.client.cookies(&page).into_iter().filter(|(_, id)| is_number(&decode_id(id, now)))
    {
        let present = async |value: &str| {
            let request = Request::probe(page.clone())
                .by(Identity::Anonymous)
                .with_header("Cookie", &format!("{name}={value}"));
            let response = session.client.send(&request).await?;
            Ok::<_, Untested>((
                Arc::new(response.showing(String::new())),
                response.status.is_success() && session.admits(&response),
            ))
        };
        let (probe, true) = present(&id).await? else { continue };
        let (control, false) = present(&marker()).await? else { continue };
        let summary = "The user's cookie is a small number or the time, and by itself opened a page that needs the login. \
                       A made-up value (the control) did not.";
        // The original request would reveal the session id in the evidence.
        let masked = |response: Arc<Response>| {
            Arc::new(Response { request: Request::probe(page.clone()), ..Response::clone(&response) })
        };
        return Ok(Some(
            draft(&name, summary.into())
                .confidence(Confidence::Firm)
                .step(Probe, &masked(probe))
                .step(Control, &control),
        ));
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_and_clocks_are_in_sequence_and_random_ids_are_not() {
        let judge = |ids: [&str; 3]| are_in_sequence(&ids.map(|id| decode_id(id, 0)));
        assert!(judge(["98", "99", "102"]) && judge(["s-0ffe-eu", "s-0fff-eu", "s-1001-eu"]));
        assert!(
            judge(["web-mjw3k1zz-12kw", "web-mjw3k1zz-12kx", "web-mjw3k203-12ky"]),
            "a clock and a counter"
        );
        assert!(judge(["dXNlcjox", "dXNlcjoy", "dXNlcjoz"]), "user:1 and so on");
        assert!(judge([7, 8, 9].map(|it| digests(it)[0].0.clone()).each_ref().map(String::as_str)));
        assert!(is_time("6b36e4f20a1b3", 0x6b36e4f9) && is_time("1798761600123", 1_798_761_610));
        assert!(is_time("guest:1798761600", 1_798_761_610) && !is_time("k3J9x0:1798761600", 1_798_761_610));
        assert!(!is_time("6b36e4f20a1b39c07d55e1", 0x6b36e4f9), "the rest may be random");
        assert!(!judge(["same", "same", "same"]) && !judge(["7", "5", "9"]));
        assert!(!judge(["1.k3J9x0qLmZ", "2.Zp81nVw2aQ", "3.9dKe7RtY1b"]), "signed");
    }
}
