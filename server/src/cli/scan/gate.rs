//! `--server`: gets the verdict from a server's CI gate, for a scan that the server runs or for an uploaded local one.

use std::process::ExitCode;

use anyhow::anyhow;
use parapet_platform::{
    gate::{GateRequest, GateResult},
    judgement::{FailOn, Judgement, Verdict},
    workflows::GateUpload,
};
use parapet_reports::Report;
use parapet_scanner::text;
use uuid::Uuid;

use super::{
    INCOMPLETE,
    baseline::Baseline,
    build::BuildFlags,
    conclude,
    output::Output,
    remote::{Remote, RemoteError},
};
use crate::cli::{CommandError, stop_signal, usage};

pub struct Gate<'a> {
    pub remote: Remote,
    pub build: &'a BuildFlags,
    pub baseline: Option<&'a Baseline>,
}

impl Gate<'_> {
    /// Has the server run the scan, and waits for the verdict. Ctrl-C cancels the server's scan.
    pub async fn run(self, request: GateRequest, mut output: Output) -> Result<ExitCode, CommandError> {
        let build = self.build;
        let request = GateRequest {
            as_target: build.as_target.clone(),
            ready_timeout: build.ready_timeout,
            new_only: build.new_only.then_some(true),
            known_signatures: self.known_signatures(),
            commit: build.commit(),
            branch: build.branch(),
            wait: Some(false),
            ..request
        };
        let key = build.idempotency_key.clone().unwrap_or_else(|| Uuid::now_v7().to_string());
        let signal = stop_signal()?;
        let started = self.remote.post("/webhook/scan", &request, &key).await?;
        eprintln!("Scanning on the server: {}", text::line(&started.report_url, 300));
        let result = tokio::select! {
            // The scan has started, so an error from here on is a failure and not a usage error.
            result = self.remote.until_decided(started.clone()) => result.map_err(|fault| match CommandError::from(fault) {
                CommandError::Usage(error) | CommandError::Failed(error) => CommandError::Failed(error),
            })?,
            () = signal => {
                self.remote.cancel(&started).await.ok();
                return Ok(INCOMPLETE.into());
            }
        };
        match self.remote.report(&result).await {
            Ok(report) => self.conclude(report, &result, output),
            // A key without the `reports:read` scope still gets the verdict.
            Err(RemoteError::Refused { code, .. }) if code == "forbidden" && output.is_table() => {
                let totals = result.journal_summary.map(|summary| summary.sentence());
                totals.into_iter().chain(result.left_alone.sentence()).for_each(|line| eprintln!("{line}"));
                output.write(&(), |()| judgement(&result).log(Some(&result.report_url)))?;
                Ok(super::exit_code(&judgement(&result), result.status))
            }
            Err(fault) => {
                eprintln!("{}", judgement(&result).log(Some(&result.report_url)));
                Err(match fault {
                    RemoteError::Refused { code, .. } if code == "forbidden" => usage(anyhow!(
                        "--format: the API key needs the reports:read scope to fetch the report"
                    )),
                    fault => fault.into(),
                })
            }
        }
    }

    /// Uploads a local scan's report for a verdict. The report is written even if the upload fails, so that the scan is
    /// not lost.
    pub async fn upload(
        self,
        mut report: Report,
        fail_on: Option<FailOn>,
        mut output: Output,
    ) -> Result<ExitCode, CommandError> {
        let upload = GateUpload {
            report: serde_json::to_string(&report)?,
            as_target: self.build.as_target.clone().unwrap_or_default(),
            fail_on,
            new_only: self.build.new_only.then_some(true),
            baseline: None,
            known_signatures: self.known_signatures(),
            commit: self.build.commit(),
            branch: self.build.branch(),
        };
        let result =
            match self.remote.post("/webhook/scan/upload", &upload, &report.scan_id.to_string()).await {
                Ok(result) => result,
                Err(stop) => {
                    let reason = "The server gave no verdict.".to_owned();
                    output.write_report(
                        &report,
                        &Judgement { verdict: Verdict::Fail, reason, blocking: Vec::new() },
                    )?;
                    return Err(stop);
                }
            };
        eprintln!("Kept on the server: {}", text::line(&result.report_url, 300));
        report.report_url = Some(result.report_url.clone());
        // Prefer the server's copy of the report, which includes the organisation's triage. The key may not be allowed
        // to read it.
        self.conclude(self.remote.report(&result).await.unwrap_or(report), &result, output)
    }

    fn conclude(
        &self,
        mut report: Report,
        result: &GateResult,
        output: Output,
    ) -> Result<ExitCode, CommandError> {
        self.baseline.into_iter().for_each(|baseline| baseline.mark(&mut report));
        conclude(&report, &judgement(result), output)
    }

    /// Returns the baseline's signatures, sorted so that a repeat with the same idempotency key is an identical
    /// request.
    fn known_signatures(&self) -> Option<Vec<String>> {
        let mut signatures: Vec<_> = self.baseline?.signatures().into_iter().collect();
        signatures.sort();
        Some(signatures)
    }
}

fn judgement(result: &GateResult) -> Judgement {
    Judgement {
        verdict: result.verdict.unwrap_or(Verdict::Fail),
        reason: result.reason.clone(),
        blocking: result.blocking.clone(),
    }
}
