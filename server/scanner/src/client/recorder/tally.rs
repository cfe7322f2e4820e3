//! Weighs the verdicts on one kind of work.

use super::Recorder;
use crate::client::Untested;

/// Counts how much of some work failed, to decide whether the scan can still be called complete.
#[derive(Default)]
pub(crate) struct Tally {
    pub tried: usize,
    pub failed: usize,
    first_reason: Option<String>,
    first_skip: Option<String>,
}

impl Tally {
    pub fn add(&mut self, result: Result<(), &Untested>) {
        match result {
            Ok(()) => self.tried += 1,
            Err(untested) if untested.is_failure => {
                self.tried += 1;
                self.failed += 1;
                self.first_reason.get_or_insert_with(|| untested.reason.clone());
            }
            Err(untested) => _ = self.first_skip.get_or_insert_with(|| untested.reason.clone()),
        }
    }

    /// Makes the scan incomplete if more than a fifth failed.
    pub fn judge(&self, recorder: &Recorder, what: &str) {
        if self.failed * 5 > self.tried {
            self.judge_each(recorder, what);
        }
    }

    /// Makes the scan incomplete if any failed.
    pub fn judge_each(&self, recorder: &Recorder, what: &str) {
        if let Some(reason) = &self.first_reason {
            recorder.gap(&format!("{} of {} {what}. {reason}", self.failed, self.tried));
        }
    }

    /// Makes the scan incomplete if there was such work, and all of it was skipped.
    pub fn judge_skipped(&self, recorder: &Recorder, what: &str) {
        if let Some(reason) = self.first_skip.as_ref().filter(|_| self.tried == 0) {
            recorder.gap(&format!("{what}. {reason}"));
        }
    }
}
