//! Input that chooses a file outside the folder that it was meant for.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Check, Method, Verdict};
use crate::{
    ExchangeRole::{Baseline, Control, Probe, Repeat},
    Severity,
    http::Reply,
    probe::{Experiment, Place, marker},
    record::{Draft, Untested},
};

pub(super) const CHECK: Check = Check {
    id: "path-traversal",
    name: "Path traversal",
    cwe: 22,
    owasp: &["A01:2021"],
    description: "Input is used as a file path, so an attacker can step out of the intended folder and read \
                  configuration, keys and source code.",
    remediation: "Let the client send an id and look the file name up on the server. If it must send a name, join \
                  it to the base folder, resolve the result to its canonical path, and refuse it unless that still \
                  lies inside the folder. Removing `../` is not enough.",
    method: Method::Input(&[Place::Query, Place::Path, Place::Form, Place::Cookie], |experiment| {
        Box::pin(examine(experiment))
    }),
};

const FILE_NAMES: &[&str] = &[
    "file", "path", "doc", "page", "template", "include", "dir", "folder", "image", "img", "download", "src",
    "lang",
];

/// A line of a file that every system has and that holds no secret.
fn system_file<'a>(reply: &'a Reply, known: &[&Reply]) -> Option<&'a str> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"root:[^:\s]{0,2}:0:0:|; for 16-bit app support").expect("a valid pattern")
    });
    LINE.find(&reply.text)
        .map(|found| found.as_str())
        .filter(|line| known.iter().all(|it| !it.text.contains(line)))
}

/// Folders to try, each with the name of the file to ask for there. The first is tried on every input.
fn candidates(original: &str) -> Vec<(String, &'static str)> {
    let up = |step: &str| step.repeat(12);
    let mut candidates = vec![
        (format!("{}etc/", up("../")), "passwd"),
        ("/etc/".into(), "passwd"),
        (format!("/{}etc/", up("../")), "passwd"),
        (format!("{}etc/", up("....//")), "passwd"),
        (format!("{}etc%2f", up("..%2f")), "passwd"),
        ("file:///etc/".into(), "passwd"),
        (format!("{}windows\\", up("..\\")), "win.ini"),
    ];
    // For code that insists on the folder with which the value began.
    if let Some((folder, _)) =
        original.rsplit_once('/').filter(|(folder, _)| !folder.is_empty() && !folder.contains("//"))
    {
        candidates.insert(1, (format!("{folder}/{}etc/", up("../")), "passwd"));
    }
    candidates
}

/// Whether the unknown name in the marked request made the application miss a file.
fn missed_a_file(marked: &Reply) -> bool {
    let text = marked.text.to_ascii_lowercase();
    marked.status == 404
        || ["no such file", "not found", "notfound", "does not exist", "failed to open"]
            .iter()
            .any(|it| text.contains(it))
}

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { original, baseline, marked, input, endpoint, .. } = experiment;
    let has_extension = original
        .rsplit_once('.')
        .is_some_and(|(_, it)| (2..=4).contains(&it.len()) && it.starts_with(char::is_alphabetic));
    let is_likely = has_extension || original.contains(['/', '\\']) || experiment.is_named_like(FILE_NAMES);
    // A form that saves under the given name would overwrite the file that the probe only means to read.
    if endpoint.form.is_some() && !missed_a_file(marked.handled()) {
        return Err(Untested::Skipped(
            "The form shows no sign of reading a file, and might write to one.".into(),
        ));
    }
    let worth_trying = if is_likely {
        usize::MAX
    } else if missed_a_file(marked) {
        2
    } else {
        1
    };
    for (folder, file) in candidates(original).into_iter().take(worth_trying) {
        let probe = experiment.send_forbiddable(&format!("{folder}{file}")).await?;
        let Some(line) = system_file(&probe, &[baseline, marked]) else { continue };
        let other_file = experiment.send_forbiddable(&format!("{folder}{}", marker())).await?;
        // A search that knows the file's name shows a sample of it wherever the path leads.
        let place = if file == "passwd" { "etc/" } else { "windows\\" };
        let control = experiment.send_forbiddable(&format!("{}/{place}{file}", marker())).await?;
        let repeat = experiment.send_forbiddable(&format!("{folder}{file}")).await?;
        if system_file(&repeat, &[&other_file, &control]).is_none() {
            continue;
        }
        let summary = format!(
            "A path in {} twice returned the system's {file} file, which the ordinary value, a made-up \
             name in the same folder and the same name in a made-up folder do not. Only the start of one line is kept here.",
            input.phrase()
        );
        let redacted = |reply: &Reply| Arc::new(reply.showing(format!("{line}…")));
        let draft = Draft::new(Severity::High, format!("Path traversal in {}", input.phrase()), summary);
        let draft = draft.step(Baseline, baseline).step(Probe, &redacted(&probe)).highlight(line);
        return Ok(Some(draft.step(Control, &control).step(Repeat, &redacted(&repeat)).highlight(line)));
    }
    Ok(None)
}
