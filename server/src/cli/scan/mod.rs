//! `parapet scan`: the same engine as the server's, with no server or database.

mod credentials;
mod listener;
mod order;
mod other_user;
mod output;
mod playbook;
mod progress;
mod reach;
mod rehearsal;
mod report;
mod table;

use std::{net::SocketAddr, process::ExitCode};

use anyhow::{Context, anyhow, ensure};
use futures::StreamExt;
use parapet_platform::gate::{Verdict, judge};
use parapet_scanner::{Depth, Egress, Ending, Event, Plan, Refusal, test_login};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use self::{
    order::{Order, OrderFlags},
    output::OutputFlags,
    progress::Progress,
    report::Report,
};
use super::{Stop, feeds, stop_signal, usage};
use crate::settings::{self, Variables};

const FINDINGS: u8 = 1;
pub const INCOMPLETE: u8 = 3;

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 pass, 1 findings at or above --fail-on, 2 usage, 3 incomplete or failed."
)]
pub struct Scan {
    #[command(flatten)]
    output: OutputFlags,
    /// List the description's operations and what a scan would do with each, and call none
    #[arg(long)]
    preview: bool,
    /// Only sign in, and tell what happened step by step
    #[arg(long, conflicts_with = "preview")]
    test_login: bool,
    /// Where a full scan listens for requests that the target makes [default: a free port of 127.0.0.1]
    #[arg(long, value_name = "IP:PORT")]
    callback_address: Option<SocketAddr>,
    #[command(flatten)]
    order: OrderFlags,
}

impl Scan {
    pub async fn run(self, variables: &Variables) -> Result<ExitCode, Stop> {
        let egress = egress(variables).map_err(usage)?;
        let Order { plan, description, fail_on } =
            self.order.read(variables, &egress).await.map_err(usage)?;
        if self.preview {
            let description =
                description.context("--preview needs a description: give --openapi").map_err(usage)?;
            self.output
                .open()
                .map_err(usage)?
                .write(&description.preview(plan.as_ref()), rehearsal::preview)?;
            return Ok(ExitCode::SUCCESS);
        }
        let plan = plan.context("give the URL to scan: no playbook or description names one");
        let (scan_id, mut plan) = (Uuid::now_v7(), plan.map_err(usage)?);
        plan.label = scan_id.to_string();
        egress.admit(&plan).await.map_err(refusal).map_err(usage)?;
        if self.test_login {
            plan.auth.as_ref().context("--test-login needs credentials").map_err(usage)?;
            let mut output = self.output.open().map_err(usage)?;
            let signal = stop_signal()?;
            let test = tokio::select! {
                test = Box::pin(test_login(egress, plan)) => test,
                () = signal => return Ok(INCOMPLETE.into()),
            };
            output.write(&test, rehearsal::login)?;
            return Ok(if test.succeeded { ExitCode::SUCCESS } else { INCOMPLETE.into() });
        }
        plan.advisories = feeds::saved(variables).map_err(usage)?;
        if plan.depth == Depth::Full {
            plan.callbacks = Some(listener::listen(self.callback_address).await.map_err(usage)?);
        }
        // Opened first, so that a wrong path does not cost a whole scan.
        let mut output = self.output.open().map_err(usage)?;

        let report = collect(scan_id, egress, plan).await?;
        let (end, colour) = (&report.completion, output.is_terminal);
        let judgement = judge(fail_on, end.status.into(), end.reason.as_deref(), report.weaknesses());
        output.write(&report, |report| table::render(report, &judgement, colour))?;
        if !output.is_shown {
            eprintln!("{}", table::verdict_line(&judgement));
        }
        Ok(match (judgement.verdict, end.status) {
            (Verdict::Pass, _) => ExitCode::SUCCESS,
            (Verdict::Fail, Ending::Completed) => FINDINGS.into(),
            (Verdict::Fail, _) => INCOMPLETE.into(),
        })
    }
}

/// This runs as its user on their own machine, so private addresses need no listing.
fn egress(variables: &Variables) -> anyhow::Result<Egress> {
    let mut settings = settings::egress(variables)?;
    settings.allow_private = true;
    Ok(Egress::new(settings)?)
}

fn refusal(refusal: Refusal) -> anyhow::Error {
    match refusal {
        Refusal::Unproven { .. } => anyhow!(
            "this scan would probe or sign in at a public host. Pass --authorized to state that you may test it, \
             or use --depth quick, which only reads."
        ),
        refusal => refusal.into(),
    }
}

/// Reads the values of a flag that can be repeated, and whose variable has one a line.
fn each_line<T>(
    flag: &'static str,
    given: &[String],
    read: impl Fn(&str) -> anyhow::Result<T>,
) -> anyhow::Result<Vec<T>> {
    // An empty one is what an unset secret looks like.
    ensure!(
        given.iter().all(|value| !value.trim().is_empty()),
        "{flag}: it is empty. Give it a value, or leave it out"
    );
    let lines = given.iter().flat_map(|value| value.lines()).filter(|line| !line.trim().is_empty());
    lines.map(|line| read(line).context(flag)).collect()
}

/// Ctrl-C ends the scan as cancelled, and what it has found is still reported.
async fn collect(scan_id: Uuid, egress: Egress, plan: Plan) -> anyhow::Result<Report> {
    let cancel = CancellationToken::new();
    let (signal, on_signal) = (stop_signal()?, cancel.clone());
    tokio::spawn(async move {
        signal.await;
        on_signal.cancel();
    });
    let (target, depth, mut progress) = (plan.target.to_string(), plan.depth, Progress::new(plan.phases()));
    let (mut findings, mut ledger) = (Vec::new(), Vec::new());
    let mut events = std::pin::pin!(parapet_scanner::scan(egress, plan, None, cancel));
    while let Some(event) = events.next().await {
        match event {
            Event::Phase(update) => progress.show(&update, findings.len()),
            Event::Finding(finding) => findings.push(finding),
            Event::Coverage(entries) => ledger.extend(entries),
            Event::Checkpoint(_) => {}
            Event::Finished(outcome) => {
                return Ok(Report::new(scan_id, target, depth, outcome, findings, ledger));
            }
        }
    }
    Err(anyhow!("the scanner stopped without an outcome"))
}
