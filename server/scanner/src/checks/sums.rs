//! The experiment that the checks for evaluated input share: the response holds the product of two fresh numbers.

use std::sync::Arc;

use rand::RngExt;

use super::Verdict;
use crate::{
    checks::experiment::Experiment,
    client::{Draft, Untested},
    model::{
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        Response, Severity,
    },
};

/// Sends `template` with `{V}` as the original value and fresh numbers for `{A}` and `{B}`. Gives the response, and the
/// product as it is written there, if it is.
pub(super) async fn multiply(
    experiment: &Experiment<'_>,
    template: &str,
) -> Result<(Arc<Response>, Option<String>), Untested> {
    let [a, b]: [u32; 2] = [(); 2].map(|()| rand::rng().random_range(10_007..31_607));
    let value = template
        .replace("{A}", &a.to_string())
        .replace("{B}", &b.to_string())
        .replace("{V}", &experiment.original);
    let response = experiment.send_forbiddable(&value).await?;
    let product = (a * b).to_string();
    let grouped = [&product[..3], &product[3..6], &product[6..]].join(",");
    let written =
        response.find(|text| [&product, &grouped].into_iter().find(|it| text.contains(*it)).cloned());
    Ok((response, written))
}

/// A finding if the target works `template` out twice, and not the same numbers by themselves. `who` does the working.
pub(super) async fn evaluates(
    experiment: &Experiment<'_>,
    template: &str,
    title: &str,
    who: &str,
) -> Verdict {
    let (probe, Some(product)) = multiply(experiment, template).await? else { return Ok(None) };
    // A calculator that passes over what it does not know gives the product too.
    let (control, None) = multiply(experiment, "{V}(pq({A})*{B})").await? else { return Ok(None) };
    let (repeat, Some(again)) = multiply(experiment, template).await? else { return Ok(None) };
    let input = experiment.input.phrase();
    let summary = format!(
        "Twice, a multiplication of two fresh numbers in {input}, written for {who}, came back worked out. The control, \
         in a made-up notation, did not. Nothing else was run."
    );
    let draft = Draft::new(Severity::Critical, format!("{title} in {input}"), summary)
        .step(Baseline, &experiment.baseline);
    Ok(Some(
        draft
            .step(Probe, &probe)
            .highlight(product)
            .step(Control, &control)
            .step(Repeat, &repeat)
            .highlight(again),
    ))
}
