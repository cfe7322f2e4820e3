//! Input that becomes part of a shell's command line. The only commands sent are a multiplication and a delay.

use super::{
    Check, Family, InputCheckTrait, Method, Verdict, experiment::TO_SHELL_OUTPUT, multiplication::evaluates,
};
use crate::{
    checks::experiment::Experiment,
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "command-injection",
    name: "OS command injection",
    family: Family::Injection,
    severity: Severity::Critical,
    cwe: 78,
    description: "Input is joined into a command line, so an attacker can run any program with the \
                  application's rights.",
    impact: "An attacker can run any program on the server.",
    remediation: "Call a library instead of a program, or start the program without a shell and give it a list \
                  of arguments. Put `--` before a value, so that it cannot be read as an option.",
    example: &[r#"subprocess.run(["convert", "--", name, "out.png"], check=True)"#],
    depth: Depth::Standard,
    budget: 22,
    method: Method::Input(
        &[InputCheckTrait::Screened, InputCheckTrait::PassesFilters],
        |_, _| true,
        |experiment| Box::pin(examine(experiment)),
    ),
};

/// These cut off the rest of the command line, so they are never sent in requests that write.
const TRUNCATING: [&str; 3] = ["{V}|echo $(({A}*{B}))", "{V}\necho $(({A}*{B}))", "{V}&set /a {A}*{B}&rem "];
/// For a filter that strips `$()`. The next constant is for a filter that rejects spaces.
const IN_BACKTICKS: &str = r"{V}`expr {A} \* {B}`";
const TO_SHELL_OUTPUT_WITHOUT_SPACES: &str = "{V}$(echo${IFS}$(({A}*{B}))${IFS}>>/proc/$$/fd/1)";
const TRUNCATING_WITHOUT_BRACKETS: [&str; 4] =
    [r"{V}|expr {A} \* {B}", r"{V};expr {A} \* {B}", "{V}\nexpr {A} \\* {B}", r"{V}&expr {A} \* {B}"];
const WAITS: [&str; 3] = ["{V}$(sleep {N})", "{V}'$(sleep {N})'", "{V}`sleep {N}`"];
const WINDOWS_WAIT: &str = "{V}&for /l %i in (1,1,{N}) do ping -n 2 ::1&rem ";

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let is_full = experiment.is_full();
    let only_reads = !experiment.endpoint.is_posted();
    let reacts_to_quotes = experiment.breaks_on_quotes().await?;
    // A shell evaluates nothing on a line with an unbalanced quote, so the pretest cannot rule such an input out.
    let shows_output = experiment.is_echoed() && (reacts_to_quotes || !experiment.is_only_text().await);
    // Each template, and whether only a full scan sends it.
    let mut templates = vec![
        (format!("{{V}}{TO_SHELL_OUTPUT}"), false),
        ("{V}$(({A}*{B}))".to_owned(), !shows_output),
        (format!("{{V}}'{TO_SHELL_OUTPUT}'"), !reacts_to_quotes),
        ("{V}'$(({A}*{B}))'".to_owned(), !(reacts_to_quotes && experiment.is_echoed())),
    ];
    templates.extend(TRUNCATING.iter().filter(|_| only_reads).map(|template| (template.to_string(), true)));
    for (template, is_deep) in templates {
        if (is_full || !is_deep)
            && let Some(draft) = evaluates(experiment, &template, "Command injection", "a shell").await?
        {
            return Ok(Some(draft.deep(is_deep)));
        }
    }
    for template in past_filters(experiment, reacts_to_quotes).await {
        if let Some(draft) = evaluates(experiment, template, "Command injection", "a shell").await? {
            return Ok(Some(draft.deep(is_full)));
        }
    }
    let waits: Vec<_> =
        WAITS.into_iter().chain(only_reads.then_some(WINDOWS_WAIT)).filter(|_| is_full).collect();
    for wait in waits {
        let Some(timing) = experiment.by_delay(wait).await? else { continue };
        let input = experiment.input.phrase();
        let summary = format!(
            "A shell delay in {input} slowed the response in proportion to its length ({}).",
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

/// The templates for a filtered input. Both a shell and a filter remove an empty `$()` from a value, whereas safe code
/// keeps it, or rejects it like a quote.
async fn past_filters(experiment: &Experiment<'_>, reacts_to_quotes: bool) -> Vec<&'static str> {
    let is_worth_it = experiment.is_full() || (reacts_to_quotes && experiment.singles_out("$()").await);
    if !is_worth_it {
        return Vec::new();
    }
    let truncating = TRUNCATING_WITHOUT_BRACKETS.into_iter().filter(|_| !experiment.endpoint.writes());
    [IN_BACKTICKS, TO_SHELL_OUTPUT_WITHOUT_SPACES].into_iter().chain(truncating).collect()
}
