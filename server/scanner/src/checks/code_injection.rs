//! Input that the application runs as code of its own language.

use super::{
    Check, Family, InputCheckTrait, Method, Verdict,
    multiplication::{evaluates, multiply},
    sql_injection,
};
use crate::{
    checks::experiment::{
        Experiment,
        contrast::{Difference, TRIALS},
    },
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "code-injection",
    name: "Code evaluation",
    family: Family::Injection,
    severity: Severity::Critical,
    cwe: 94,
    description: "Input reaches `eval` or a similar function, so an attacker can run any code with the \
                  application's rights.",
    impact: "An attacker can run any code on the server.",
    remediation: "Parse the value instead of running it: as a number, as JSON, or with a parser for just the \
                  expressions that are wanted. Where it chooses a function, look that up in a table.",
    example: &[
        r#"quantity = int(request.args["quantity"])"#,
        r#"action = {"sum": total, "mean": average}[name]"#,
    ],
    depth: Depth::Standard,
    budget: 32,
    method: Method::Input(
        &[InputCheckTrait::Screened, InputCheckTrait::PassesFilters],
        |_, input| input.is_data(),
        |experiment| Box::pin(examine(experiment)),
    ),
};

const TITLE: &str = "Code evaluation";

/// The probes for one language. A calculator multiplies too, so each probe calls a function that only this language
/// has.
struct Language {
    name: &'static str,
    /// The function that the probe calls. The control misspells it.
    function: &'static str,
    product: &'static str,
    /// The product converted to a string, for code that only accepts strings.
    as_text: Option<&'static str>,
    /// Breaks out of the string literal that contains the value. `X` is the expression and `Q` the literal's quote.
    in_string: &'static str,
    /// Turns the expression `X` into an empty string, so that the surrounding string is unchanged.
    as_empty_string: &'static str,
    wait: &'static str,
}

const LANGUAGES: [Language; 4] = [
    Language {
        name: "PHP",
        function: "intval",
        product: "intval({A})*{B}",
        as_text: None,
        in_string: "{V}Q.(X).Q",
        as_empty_string: "substr(X,0,0)",
        wait: "usleep({N}*1000000)",
    },
    Language {
        name: "Python",
        function: "__mul__",
        product: "({A}).__mul__({B})",
        as_text: Some("str(({A}).__mul__({B}))"),
        in_string: "{V}Q+str(X)+Q",
        as_empty_string: "str(X)[:0]",
        wait: "__import__('time').sleep({N})",
    },
    Language {
        name: "JavaScript",
        function: "imul",
        product: "Math.imul({A},{B})",
        as_text: Some("String(Math.imul({A},{B}))"),
        in_string: "{V}Q+X+Q",
        as_empty_string: "String(X).slice(0,0)",
        wait: "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)),0,0,{N}*1000)",
    },
    Language {
        name: "Ruby",
        function: "to_i",
        product: "{A}.to_i*{B}",
        as_text: Some("({A}.to_i*{B}).to_s"),
        in_string: "{V}Q+(X).to_s+Q",
        as_empty_string: "(X).to_s[0,0]",
        wait: "Kernel.sleep({N})",
    },
];
/// For PHP that runs the value as a statement, and shows only what that prints.
const STATEMENT: &str = "print(intval({A})*{B});";

impl Language {
    fn within(&self, quote: &str, expression: &str) -> String {
        self.in_string.replace('Q', quote).replace('X', expression)
    }
}

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let is_suspect =
        experiment.marked.status.is_server_error() || experiment.original.contains(['(', '\'', '"']);
    let mut attempts = Vec::new();
    if experiment.reacts() {
        let (response, product) = multiply(experiment, "{A}*{B}").await?;
        let is_accepted = product.is_some()
            || (experiment.differs_from_marked(&response, "")
                && experiment.was_handled_as_valid(Difference::Syntax, &response, "").await?);
        attempts.extend(
            LANGUAGES
                .iter()
                .filter(|_| is_accepted)
                .map(|it| (it, it.product.to_owned(), Difference::Syntax)),
        );
        let as_text = LANGUAGES.iter().filter(|_| is_suspect || experiment.is_full());
        attempts.extend(as_text.filter_map(|it| Some((it, it.as_text?.to_owned(), Difference::Syntax))));
    }
    if experiment.breaks_on_quotes().await? {
        // Only a full scan tries Ruby, the last entry: its probe is the longest, and few applications need it.
        let languages = &LANGUAGES[..if experiment.is_full() { 4 } else { 3 }];
        for quote in ["'", "\""] {
            attempts.extend(
                languages.iter().map(|it| (it, it.within(quote, it.product), Difference::QuotedSyntax)),
            );
        }
    }
    let usual = attempts.len();
    // An error may be hidden, and then looks like a value that matches nothing.
    for quote in ["'", "\""].into_iter().filter(|_| experiment.is_full() && experiment.reacts()) {
        // The value comes last, since a method that is called on the string applies to its last part alone.
        let unchanged = |it: &Language| {
            it.within(quote, &it.as_empty_string.replace('X', it.product)).replace("{V}", "") + "{V}"
        };
        attempts.extend(LANGUAGES.iter().map(|it| (it, unchanged(it), Difference::Syntax)));
    }
    // On a page that changes by itself, every probe seems to be accepted, so the expensive trials are limited.
    let mut contrasts_left = if experiment.is_full() { usize::MAX } else { 1 };
    for (index, (language, template, difference)) in attempts.into_iter().enumerate() {
        if let Some(draft) = runs(experiment, language, &template, difference, &mut contrasts_left).await? {
            let is_deep = index >= usual
                || (language.as_text == Some(&template) && !is_suspect)
                || (difference == Difference::QuotedSyntax && language.name == LANGUAGES[3].name);
            return Ok(Some(Draft { is_deep: draft.is_deep || is_deep, ..draft }));
        }
    }
    if !experiment.is_full() {
        return Ok(None);
    }
    match evaluates(experiment, STATEMENT, TITLE, "PHP").await? {
        None => by_delay(experiment).await,
        Some(draft) => Ok(Some(draft.deep(true))),
    }
}

/// Proves evaluation by the product in the response. If nothing is printed, compares the responses to a function that
/// exists and to one that does not.
async fn runs(
    experiment: &Experiment<'_>,
    language: &Language,
    template: &str,
    difference: Difference,
    contrasts_left: &mut usize,
) -> Verdict {
    let (response, product) = multiply(experiment, template).await?;
    if product.is_some() {
        return evaluates(experiment, template, TITLE, language.name).await;
    }
    if *contrasts_left == 0
        || experiment.has_finding(sql_injection::CHECK.id)
        || !experiment.was_handled_as_valid(difference, &response, template).await?
    {
        return Ok(None);
    }
    *contrasts_left -= 1;
    // The second control has the same words as the probe, so an echo cannot make both controls differ from it.
    let broken =
        ["x", "("].map(|added| template.replace(language.function, &format!("{}{added}", language.function)));
    let contrast = experiment.by_templates(difference, template, &broken).await?;
    let summary = format!(
        "In {TRIALS} trials, a multiplication in {} that calls a function of {} gave an ordinary response. \
         With that call misspelt or left unclosed (the control), the response was different. So the value is \
         run, though its result is not shown.",
        experiment.input.phrase(),
        language.name
    );
    Ok(contrast.map(|contrast| contrast.prove(draft(experiment, summary)).deep(experiment.is_full())))
}

async fn by_delay(experiment: &Experiment<'_>) -> Verdict {
    for language in &LANGUAGES {
        for template in [language.wait.to_owned(), language.within("'", language.wait)] {
            let Some(timing) = experiment.by_delay(&template).await? else { continue };
            let summary = format!(
                "A delay written for {} in {} slowed the response in proportion to its length ({}).",
                language.name,
                experiment.input.phrase(),
                timing.figures()
            );
            return Ok(Some(timing.prove(draft(experiment, summary))));
        }
    }
    Ok(None)
}

fn draft(experiment: &Experiment<'_>, summary: String) -> Draft {
    Draft::new(Severity::Critical, format!("{TITLE} in {}", experiment.input.phrase()), summary)
}
