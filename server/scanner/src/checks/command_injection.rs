//! Input that becomes part of a shell's command line. The only commands sent are a sum and a wait.

use super::{Check, Family, Method, Trait, Verdict, sums::evaluates};
use crate::{
    checks::experiment::Experiment,
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "command-injection",
    name: "OS command injection",
    family: Family::Injection,
    cwe: 78,
    owasp: &["A05:2025"],
    description: "Input is joined into a command line, so an attacker can run any program with the \
                  application's rights.",
    remediation: "Call a library instead of a program, or start the program without a shell and give it a list \
                  of arguments. Put `--` before a value, so that it cannot be read as an option.",
    example: &[r#"subprocess.run(["convert", "--", name, "out.png"], check=True)"#],
    depth: Depth::Standard,
    budget: 14,
    method: Method::Input(&[Trait::Screened], |_, _| true, |experiment| Box::pin(examine(experiment))),
};

/// Writes to the shell's own output, where Linux allows that, and leaves the command line exactly as it was.
const ASIDE: &str = "$(echo $(({A}*{B})) >>/proc/$$/fd/1)";
/// These cut the rest of the command line off, so they are kept from requests that write.
const CUTTING: [&str; 3] = ["{V}|echo $(({A}*{B}))", "{V}\necho $(({A}*{B}))", "{V}&set /a {A}*{B}&rem "];
const WAITS: [&str; 2] = ["$(sleep {N})", "'$(sleep {N})'"];
const WINDOWS_WAIT: &str = "&for /l %i in (1,1,{N}) do ping -n 2 ::1&rem ";

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let (is_full, only_reads) = (experiment.is_full(), !experiment.endpoint.is_posted());
    let reacts_to_quotes = experiment.reacts_to_quotes().await?;
    // A shell that is given an odd quote works nothing out.
    let shows_output = experiment.is_echoed() && (reacts_to_quotes || !experiment.is_only_text().await);
    // Each with whether only a full scan sends it.
    let mut templates = vec![
        (format!("{{V}}{ASIDE}"), false),
        ("{V}$(({A}*{B}))".to_owned(), !shows_output),
        (format!("{{V}}'{ASIDE}'"), !reacts_to_quotes),
        ("{V}'$(({A}*{B}))'".to_owned(), !(reacts_to_quotes && experiment.is_echoed())),
    ];
    templates.extend(CUTTING.iter().filter(|_| only_reads).map(|template| (template.to_string(), true)));
    for (template, is_deep) in templates {
        if (is_full || !is_deep)
            && let Some(draft) = evaluates(experiment, &template, "Command injection", "a shell").await?
        {
            return Ok(Some(draft.deep(is_deep)));
        }
    }
    let waits: Vec<_> =
        WAITS.into_iter().chain(only_reads.then_some(WINDOWS_WAIT)).filter(|_| is_full).collect();
    for wait in waits {
        let Some(timing) = experiment.by_delay(wait).await? else { continue };
        let input = experiment.input.phrase();
        let summary = format!(
            "A shell's wait in {input} delayed the answer in step with its length ({}).",
            timing.figures()
        );
        return Ok(Some(timing.prove(Draft::new(
            Severity::Critical,
            format!("Command injection in {input}"),
            summary,
        ))));
    }
    Ok(None)
}
