//! Input that chooses a file outside the folder that it was meant for.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use regex::Regex;

use super::{
    Check, Family, Method, Verdict,
    experiment::{
        Experiment, PathSafety,
        contrast::{Difference, TRIALS, Trial},
        is_not_found,
    },
};
use crate::{
    client::{Draft, Untested},
    model::{
        Depth,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        InputPlace, Response, Severity, marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "path-traversal",
    name: "Path traversal and file inclusion",
    family: Family::Requests,
    severity: Severity::High,
    cwe: 22,
    description: "Input is used as a file path, so an attacker can step out of the intended folder and read \
                  configuration, keys and source code.",
    impact: "An attacker can read the server's files, such as settings and keys.",
    remediation: "Let the client send an id and look the file name up on the server. If it must send a name, join \
                  it to the base folder, resolve the result to its canonical path, and refuse it unless that still \
                  lies inside the folder. Removing `../` is not enough.",
    example: &["path = (BASE / name).resolve()", "if not path.is_relative_to(BASE):", "    abort(404)"],
    depth: Depth::Standard,
    budget: 40,
    method: Method::Input(
        &[],
        |_, input| !input.is_usual_header() && !input.place.is_name() && input.place != InputPlace::FileType,
        |experiment| Box::pin(examine(experiment)),
    ),
};

const UNIX_FILE: &str = "etc/passwd";
/// Two spellings of [`UNIX_FILE`], so that a page that shows a digest of its input has no word in common for them.
const EXISTING_FILES: [&str; 2] = [UNIX_FILE, "etc/./passwd"];
/// Controls with the same words as [`UNIX_FILE`], so that a search or a filter treats them alike.
const MISSING_FILES: [&str; 2] = ["etc/etc/passwd", "passwd/etc"];
/// How many traversal prefixes are tested for file existence. Each test costs up to [`TRIALS`] requests.
const MAX_EXISTENCE_TESTS: usize = 2;

const FILE_NAMES: &[&str] = &[
    "file", "path", "doc", "page", "template", "include", "dir", "folder", "image", "img", "download", "src",
    "lang",
];

/// Finds a harmless line from a well-known file: `/etc/passwd`, `win.ini`, `web.xml` or Base64-encoded PHP source.
/// Lines that a `known` response also contains are ignored.
pub(super) fn system_file(response: &Response, known: &[&Response]) -> Option<String> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"root:[^:\s]{0,2}:0:0:|; for 16-bit app support|<web-app[\s>]|PD9waH[A-D]")
            .expect("a valid pattern")
    });
    response.find(|text| {
        let mut lines = LINE.find_iter(text).map(|found| found.as_str()).take(20);
        lines.find(|line| known.iter().all(|it| !it.holds(line))).map(String::from)
    })
}

pub(super) fn redacted(response: &Response, line: &str) -> Arc<Response> {
    Arc::new(response.showing(format!("{line}…")))
}

/// Traversal prefixes, each with the file to request there, the likeliest first.
fn candidates(experiment: &Experiment<'_>) -> Vec<(String, String)> {
    let Experiment { original, baseline, endpoint, .. } = experiment;
    // Steps beyond the file system's root are ignored, so one generous depth covers most deployments.
    let up = |step: &str| step.repeat(12);
    let mut prefixes = vec![
        up("../"),
        format!("/{}", up("../")),
        "/".into(),
        "file:///".into(),
        format!("/{}", up("....//")),
    ];
    // For code that insists on the folder with which the value began.
    if let Some((folder, _)) =
        original.rsplit_once('/').filter(|(folder, _)| !folder.is_empty() && !folder.contains("//"))
    {
        prefixes.insert(3, format!("{folder}/{}", up("../")));
    }
    let mut candidates: Vec<_> = prefixes.into_iter().map(|prefix| (prefix, UNIX_FILE.to_owned())).collect();
    candidates.push((up("%2e%2e%2f"), UNIX_FILE.replace('/', "%2f")));
    candidates.push((up("..\\"), "windows\\win.ini".into()));
    let path = endpoint.url.path();
    if let Some(page) = path.rsplit('/').next().and_then(|name| name.strip_suffix(".php")) {
        // For an include that adds the extension itself.
        candidates.push(("php://filter/convert.base64-encode/resource=".into(), page.into()));
    }
    let is_java = [".jsp", ".do", ".action", ".jsf", ".xhtml"].iter().any(|ending| path.ends_with(ending))
        || baseline.sent.cookie_names.iter().any(|name| name == "JSESSIONID");
    // A servlet container rejects a path that climbs above the application, so each depth is tried separately.
    for height in (0..path.matches('/').count().min(6)).filter(|_| is_java) {
        let steps = if height == 0 { &["../"][..] } else { &["../", "....//"] };
        candidates
            .extend(steps.iter().map(|step| (format!("/{}", step.repeat(height)), "WEB-INF/web.xml".into())));
    }
    candidates
}

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    match experiment.path_safety().await? {
        PathSafety::Safe => try_paths(experiment).await,
        PathSafety::ByGet(link) => {
            let found = try_paths(&experiment.through(&link.0, &link.1)).await?;
            Ok(found.map(|draft| draft.deep(true)))
        }
        PathSafety::MaySave => {
            Err(Untested::skipped("The request shows no sign of reading a file, and might write to one."))
        }
    }
}

async fn try_paths(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { original, baseline, marked, input, .. } = experiment;
    let has_extension = original
        .rsplit_once('.')
        .is_some_and(|(_, it)| (2..=4).contains(&it.len()) && it.starts_with(char::is_alphabetic));
    let is_page_number = original.parse::<u64>().is_ok()
        && experiment.is_named_like(&["page"])
        && !is_not_found(marked, baseline);
    let is_destination =
        baseline.first().redirect().is_some_and(|to| baseline.url().join(original) == Ok(to));
    let is_likely = has_extension
        || (original.is_empty() && is_not_found(marked, baseline))
        || (original.contains(['/', '\\']) && !is_destination)
        || (experiment.is_named_like(FILE_NAMES) && !is_page_number);
    // Every router returns "not found" for a non-numeric id, so that response does not suggest a file.
    let is_id_in_path = input.place == InputPlace::Path && original.parse::<u64>().is_ok();
    let worth_trying = if is_likely {
        usize::MAX
    } else if original.is_empty() || (is_not_found(marked, baseline) && !is_id_in_path) {
        3
    } else {
        1
    };
    let limit = if experiment.is_full() { usize::MAX } else { worth_trying };
    // The traversal prefixes that get a different response than an unknown name does.
    let mut noticed = Vec::new();
    for (index, (folder, file)) in candidates(experiment).into_iter().take(limit).enumerate() {
        let probe = experiment.send_allowing_refusal(&format!("{folder}{file}")).await?;
        let Some(line) = system_file(&probe, &[baseline, marked]) else {
            let may_exist =
                file == UNIX_FILE && experiment.differs_from_marked(&probe, &format!("{folder}{file}"));
            noticed.extend(
                (may_exist && noticed.len() < MAX_EXISTENCE_TESTS).then_some((folder, index >= worth_trying)),
            );
            continue;
        };
        let other_file = experiment.send_allowing_refusal(&format!("{folder}{}", marker())).await?;
        // The control rules out a search that shows a sample of the file for its name, whatever the path.
        let control = experiment.send_allowing_refusal(&format!("{}/{file}", marker())).await?;
        let repeat = experiment.send_allowing_refusal(&format!("{folder}{file}")).await?;
        if system_file(&repeat, &[&other_file, &control]).is_none() {
            continue;
        }
        let summary = format!(
            "A path in {} twice returned the file {file}, which the ordinary value, a made-up \
             name in the same folder and the same name in a made-up folder do not. Only the start of one line is kept here.",
            input.phrase()
        );
        let draft = Draft::new(Severity::High, format!("Path traversal in {}", input.phrase()), summary);
        let is_deep = index >= worth_trying;
        let draft = draft
            .deep(is_deep)
            .step(Baseline, baseline)
            .step(Probe, &redacted(&probe, &line))
            .highlight(&line);
        return Ok(Some(
            draft.step(Control, &control).step(Repeat, &redacted(&repeat, &line)).highlight(&line),
        ));
    }
    for (folder, is_deep) in noticed.into_iter().filter(|_| is_likely || experiment.is_full()) {
        if let Some(draft) = by_existence(experiment, &folder).await {
            return Ok(Some(draft.deep(is_deep || !is_likely)));
        }
    }
    Ok(None)
}

/// Proves traversal on a page that shows no file content, by comparing an existing file with a missing one. Two
/// spellings of one path would prove nothing, because safe code resolves those too.
async fn by_existence(experiment: &Experiment<'_>, folder: &str) -> Option<Draft> {
    let sent = [AtomicUsize::new(0), AtomicUsize::new(0)];
    let path = |is_missing: bool| {
        let files = if is_missing { MISSING_FILES } else { EXISTING_FILES };
        let file = files[sent[usize::from(is_missing)].fetch_add(1, Relaxed) % files.len()];
        Trial { operator: None, text: format!("{folder}{file}") }
    };
    // An application that refuses such paths is not vulnerable, so an error means no finding.
    let contrast = experiment.contrast(Difference::Existence, path).await.ok()??;
    let input = experiment.input.phrase();
    let summary = format!(
        "In {TRIALS} trials, a path in {input} to a system file outside the application's folder got one \
         response, and a path with the same words that does not exist (the control) got another. No file \
         content came back."
    );
    let draft = Draft::new(Severity::Medium, format!("Path traversal in {input}"), summary);
    Some(contrast.reversed().prove(
        draft.impact(
            "An attacker can find out which files the server has, and have the application open them.",
        ),
    ))
}
