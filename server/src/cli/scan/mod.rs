//! `parapet scan`: runs the scanner locally with no server or database, or has a server's CI gate run it.

mod baseline;
mod build;
mod credentials;
mod dry_run;
mod expectations;
mod gate;
mod journal_file;
mod leftovers;
mod limits;
mod listener;
mod local;
mod options;
mod other_user;
mod output;
mod playbook;
mod progress;
mod remote;
mod table;
mod target_access;

use std::{net::SocketAddr, process::ExitCode, time::Duration};

use anyhow::{Context, anyhow, ensure};
use parapet_platform::{
    judgement::{EndedScan, Judgement, Verdict, VerdictRules},
    scan_records::ScanStatus,
};
use parapet_reports::Report;
use parapet_scanner::{Depth, Egress, Refusal, test_login};
use uuid::Uuid;

use self::{
    baseline::{Baseline, judge_reach},
    build::BuildFlags,
    gate::Gate,
    journal_file::Journals,
    options::{PreparedScan, ScanOptionFlags},
    output::{Output, OutputFlags},
    remote::Remote,
};
use super::{CommandError, feeds, stop_signal, usage};
use crate::settings::{self, Variables};

/// The exit code of a completed scan whose findings fail the build.
const FINDINGS: u8 = 1;
/// The exit code of a scan that is incomplete or failed.
pub const INCOMPLETE: u8 = 3;

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 pass, 1 findings at or above --fail-on, 2 usage error or refused target, \
                  3 incomplete or failed."
)]
pub struct Scan {
    #[command(flatten)]
    output: OutputFlags,
    /// Instead of scanning, list the API description's operations and what a scan would do with each. None is called
    #[arg(long)]
    preview: bool,
    /// Instead of scanning, only sign in and show each step. Exits with 0 if the login succeeded, and with 3 if not
    #[arg(long, conflicts_with = "preview")]
    test_login: bool,
    /// The address on which a scan at --depth full listens for callbacks from the target. For a target on another
    /// machine, give an address of this one that it can reach [default: a free port of 127.0.0.1]
    #[arg(long, value_name = "IP:PORT")]
    callback_address: Option<SocketAddr>,
    #[command(flatten)]
    order: ScanOptionFlags,
    #[command(flatten, next_help_heading = "In CI")]
    build: BuildFlags,
}

impl Scan {
    pub async fn run(self, variables: &Variables) -> Result<ExitCode, CommandError> {
        let egress = egress(variables).map_err(usage)?;
        let earlier = self.build.baseline().map_err(usage)?;
        let baseline = earlier.as_ref().map(Baseline::signatures);
        let remote =
            self.build.server.as_deref().map(|server| Remote::new(egress.clone(), server)).transpose();
        let mut gate = remote.map_err(usage)?.map(|remote| Gate {
            remote,
            build: &self.build,
            baseline: earlier.as_ref(),
        });
        if let Some(gate) = gate.take_if(|_| !self.build.upload) {
            let request = self.order.for_server().map_err(usage)?;
            return gate.run(request, self.output.open().map_err(usage)?).await;
        }
        if self.preview || self.test_login {
            self.output.refuse_report_formats().map_err(usage)?;
        }
        let ready_timeout = Duration::from_secs(self.build.ready_timeout.unwrap_or_default().into());
        let PreparedScan { plan, description, fail_on } =
            self.order.read(variables, &egress, ready_timeout).await.map_err(usage)?;
        if self.preview {
            let description =
                description.context("--preview needs a description: give --openapi").map_err(usage)?;
            self.output
                .open()
                .map_err(usage)?
                .write(&description.preview(plan.as_ref()), dry_run::preview)?;
            return Ok(ExitCode::SUCCESS);
        }
        let plan = plan.context("give the URL to scan: no playbook or description names one");
        let scan_id = Uuid::now_v7();
        let mut plan = plan.map_err(usage)?;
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
            output.write(&test, dry_run::login)?;
            return Ok(if test.succeeded { ExitCode::SUCCESS } else { INCOMPLETE.into() });
        }
        plan.advisories = feeds::saved(variables).map_err(usage)?;
        earlier.iter().for_each(|earlier| earlier.apply_to(&mut plan));
        if plan.depth == Depth::Full {
            plan.callbacks = Some(listener::listen(self.callback_address).await.map_err(usage)?);
        }
        // Open the output before scanning, so that a wrong path does not waste a whole scan.
        let output = self.output.open().map_err(usage)?;
        let journals = Journals::of(settings::locate_data_dir(variables).map_err(usage)?, &plan.target);
        leftovers::clean_up_earlier_scans(&journals, &egress, &plan).await;
        let mut report = local::scan(scan_id, egress, plan, journals.start(scan_id)).await?;
        earlier.iter().for_each(|earlier| earlier.mark(&mut report));
        if let Some(gate) = gate {
            return gate.upload(report, fail_on, output).await;
        }
        judge_reach(&mut report, earlier, self.build.accept_reach);
        let rules = VerdictRules {
            fail_on: fail_on.unwrap_or_default(),
            allow_out_of_time: self.build.allow_out_of_time,
            baseline,
        };
        let ended = EndedScan {
            status: report.status,
            reason: report.reason.as_deref(),
            out_of_time: report.summary.out_of_time,
            coverage: &report.summary.coverage,
            not_retested: &[],
        };
        conclude(&report, &rules.judge(ended, &report.findings), output)
    }
}

fn conclude(report: &Report, judgement: &Judgement, mut output: Output) -> Result<ExitCode, CommandError> {
    output.write_report(report, judgement)?;
    Ok(exit_code(judgement, report.status.into()))
}

fn exit_code(judgement: &Judgement, status: ScanStatus) -> ExitCode {
    match (judgement.verdict, status) {
        (Verdict::Pass, _) => ExitCode::SUCCESS,
        (Verdict::Fail, ScanStatus::Completed) if !judgement.blocking.is_empty() => FINDINGS.into(),
        (Verdict::Fail, _) => INCOMPLETE.into(),
    }
}

/// A local scan runs on the user's own machine, so private addresses are allowed without being listed.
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

/// Parses the values of a repeatable flag, whose environment variable holds one value on each line.
fn each_line<T>(
    flag: &'static str,
    given: &[String],
    read: impl Fn(&str) -> anyhow::Result<T>,
) -> anyhow::Result<Vec<T>> {
    // An empty value usually comes from an unset secret, so it is refused instead of ignored.
    ensure!(
        given.iter().all(|value| !value.trim().is_empty()),
        "{flag}: it is empty. Give it a value, or leave it out"
    );
    let lines = given.iter().flat_map(|value| value.lines()).filter(|line| !line.trim().is_empty());
    lines.map(|line| read(line).context(flag)).collect()
}
