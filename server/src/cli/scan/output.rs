//! Where the result goes, and in which form.

use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, anyhow, ensure};
use parapet_platform::judgement::Judgement;
use parapet_reports::{Format, Report};
use serde::Serialize;

use super::{progress::say, table};

/// One of a report's formats, or else the table.
#[derive(Clone, Copy, PartialEq)]
struct Choice(Option<Format>);

const TABLE: Choice = Choice(None);

fn choice(typed: &str) -> anyhow::Result<Choice> {
    if typed.trim().eq_ignore_ascii_case("table") {
        return Ok(TABLE);
    }
    Ok(Choice(Some(typed.parse().map_err(|_| anyhow!("expected one of: {}", choices()))?)))
}

fn choices() -> String {
    Format::ALL.iter().fold("table".to_owned(), |list, format| format!("{list}, {format}"))
}

#[derive(clap::Args)]
pub struct OutputFlags {
    #[arg(long, default_value = "table", value_parser = choice, help = format!("One of: {}", choices()))]
    format: Choice,
    /// Write the report to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub struct Output {
    format: Choice,
    writer: Box<dyn Write>,
    is_terminal: bool,
    /// Whether a person sees the table.
    is_shown: bool,
}

impl OutputFlags {
    /// For a result that is not a scan's report.
    pub fn refuse_report_formats(&self) -> anyhow::Result<()> {
        ensure!(
            matches!(self.format.0, None | Some(Format::Json)),
            "--format: with --preview and --test-login, it is table or json"
        );
        Ok(())
    }

    pub fn open(self) -> anyhow::Result<Output> {
        let is_terminal = self.output.is_none() && io::stdout().is_terminal();
        ensure!(!is_terminal || self.format.0 != Some(Format::Pdf), "--format pdf needs --output FILE");
        let writer: Box<dyn Write> = match &self.output {
            Some(path) => {
                Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?)
            }
            None => Box::new(io::stdout()),
        };
        Ok(Output {
            format: self.format,
            writer,
            is_terminal,
            is_shown: self.output.is_none() && self.format == TABLE,
        })
    }
}

impl Output {
    pub fn is_table(&self) -> bool {
        self.format == TABLE
    }

    /// As a table, or as JSON.
    pub fn write<T: Serialize>(
        &mut self,
        result: &T,
        table: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        let text = if self.is_table() { table(result) } else { serde_json::to_string_pretty(result)? };
        self.put(format!("{text}\n").as_bytes())
    }

    /// Where nobody sees the table, what the scan wrote and the verdict go to standard error.
    pub fn write_report(&mut self, report: &Report, judgement: &Judgement) -> anyhow::Result<()> {
        match self.format.0 {
            Some(format) => self.put(&format.write(report)?)?,
            None => {
                self.put(format!("{}\n", table::render(report, judgement, self.is_terminal)).as_bytes())?
            }
        }
        if !self.is_shown {
            table::writes(report).into_iter().for_each(say);
            say(judgement.log(report.report_url.as_deref()));
        }
        Ok(())
    }

    fn put(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        match self.writer.write_all(bytes).and_then(|()| self.writer.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(error).context("cannot write the report")
            }
            _ => Ok(()),
        }
    }
}
