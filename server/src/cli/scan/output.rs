//! Where the result goes, and in which form.

use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::Context;
use parapet_scanner::word_enum;
use serde::Serialize;

word_enum! {
    /// How the report is written.
    enum Format {
        /// For people.
        Table = "table",
        /// For programs.
        Json = "json",
    }
}

#[derive(clap::Args)]
pub struct OutputFlags {
    /// table or json
    #[arg(long, default_value_t = Format::Table)]
    format: Format,
    /// Write the report to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub struct Output {
    format: Format,
    writer: Box<dyn Write>,
    pub is_terminal: bool,
    /// Whether a person sees the table.
    pub is_shown: bool,
}

impl OutputFlags {
    pub fn open(self) -> anyhow::Result<Output> {
        let writer: Box<dyn Write> = match &self.output {
            Some(path) => {
                Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?)
            }
            None => Box::new(io::stdout()),
        };
        Ok(Output {
            format: self.format,
            writer,
            is_terminal: self.output.is_none() && io::stdout().is_terminal(),
            is_shown: self.output.is_none() && self.format == Format::Table,
        })
    }
}

impl Output {
    pub fn write<T: Serialize>(
        &mut self,
        result: &T,
        table: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        let text = match self.format {
            Format::Table => table(result),
            Format::Json => serde_json::to_string_pretty(result)?,
        };
        match writeln!(self.writer, "{text}").and_then(|()| self.writer.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(error).context("cannot write the report")
            }
            _ => Ok(()),
        }
    }
}
