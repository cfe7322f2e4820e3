//! Progress on standard error: a bar on a terminal, and a line for each phase in a log.

use std::{fmt::Display, io::Write, time::Duration};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parapet_scanner::{PhaseUpdate, ToolState};

const STEPS: u16 = 1000;

/// A line on standard error. `eprintln!` would panic once the terminal or the pipe is gone, in the midst of a cleanup.
pub fn say(line: impl Display) {
    writeln!(std::io::stderr(), "{line}").ok();
}

pub struct Progress {
    bar: ProgressBar,
    /// Each phase, and how far it has come.
    phases: Vec<(String, f32)>,
}

impl Progress {
    pub fn new(phases: Vec<String>) -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:24} {percent:>3}% {elapsed:>4}  {wide_msg}");
        let bar = ProgressBar::new(STEPS.into())
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(100));
        Self { bar, phases: phases.into_iter().map(|phase| (phase, 0.0)).collect() }
    }

    pub fn show(&mut self, update: &PhaseUpdate, findings: usize) {
        let running = update.status == ToolState::Running;
        if let Some((_, done)) = self.phases.iter_mut().find(|(phase, _)| *phase == update.tool) {
            *done = if running { update.progress } else { 1.0 };
        }
        let done = self.phases.iter().map(|(_, done)| done).sum::<f32>() / self.phases.len() as f32;
        self.bar.set_position((done * f32::from(STEPS)) as u64);
        self.bar.set_message(format!("{findings} found  {}: {}", update.tool, update.message));
        if self.bar.is_hidden() && !running {
            say(format!("{} {}: {}", update.tool, update.status, update.message));
        }
    }
}
