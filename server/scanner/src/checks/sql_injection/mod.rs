//! Input that becomes part of a SQL statement.
//!
//! Four experiments can show it: a syntax error in the response, a true or false condition, valid or invalid syntax,
//! and a delay. No probe stacks statements, comments out the rest or uses OR, so none can widen the set of rows that a
//! statement affects.

mod blind;
mod error;

use super::{Check, Family, InputCheckTrait, Method, Verdict};
use crate::{
    checks::experiment::Experiment,
    client::Draft,
    model::{Confidence, Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "sql-injection",
    name: "SQL injection",
    family: Family::Injection,
    severity: Severity::Critical,
    cwe: 89,
    description: "Input is joined into a SQL statement as text, so an attacker can change the statement and read \
                  or alter whatever the application's database account can.",
    impact: "An attacker can read, and often change, everything that the application's database account can.",
    remediation: "Pass the value as a bound parameter, as in `execute(\"… WHERE id = ?\", [id])`, and never \
                  build SQL from it. Where a column or a direction is chosen, map the input to a fixed list. \
                  Keep database errors out of responses.",
    example: &[
        r#"rows = db.execute("SELECT * FROM products WHERE category = ?", [category])"#,
        r#"column = {"price": "price", "name": "name"}[sort]"#,
    ],
    depth: Depth::Standard,
    budget: 32,
    method: Method::Input(
        &[InputCheckTrait::KeepsRecord, InputCheckTrait::Screened, InputCheckTrait::PassesFilters],
        |_, _| true,
        |experiment| Box::pin(examine(experiment)),
    ),
};

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let found = by_any_experiment(experiment).await?;
    Ok(found
        .map(|draft| if is_statement(&experiment.original) { as_console(draft, experiment) } else { draft }))
}

fn is_statement(value: &str) -> bool {
    value.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("select"))
}

/// Where the application itself puts a whole statement in the input, running it is a feature. Whether that is a
/// vulnerability depends on what the database account may do, which a scan cannot see.
fn as_console(mut draft: Draft, experiment: &Experiment<'_>) -> Draft {
    draft.title = format!("The application runs the SQL in {}", experiment.input.phrase());
    draft.summary.push_str(
        " The application's own value is a whole statement, so this may be an intended query console. It is only \
         safe if the account is read-only and everything that it can read may be seen by these visitors.",
    );
    Draft { severity: Severity::Low, ..draft }.confidence(Confidence::Tentative)
}

async fn by_any_experiment(experiment: &Experiment<'_>) -> Verdict {
    match error::examine(experiment).await {
        Ok(Some(draft)) => Ok(Some(draft)),
        Ok(None) => blind::examine(experiment).await,
        // A firewall that stops quotes may still let a numeric condition through.
        Err(untested) if is_number(&experiment.original) => {
            blind::examine(experiment).await.ok().flatten().map(Some).ok_or(untested)
        }
        Err(untested) => Err(untested),
    }
}

fn is_number(value: &str) -> bool {
    value.parse::<f64>().is_ok_and(f64::is_finite)
}

fn draft(experiment: &Experiment<'_>, summary: String) -> Draft {
    Draft::new(Severity::Critical, format!("SQL injection in {}", experiment.input.phrase()), summary)
}
