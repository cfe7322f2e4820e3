//! The flags that say what the scan must achieve.

use anyhow::anyhow;
use parapet_scanner::Expectations;

#[derive(clap::Args)]
pub struct ExpectationFlags {
    /// A page that shows whether the login holds, such as /account
    #[arg(long, value_name = "PATH")]
    signed_in_page: Option<String>,
    /// A text that this page has only for the signed-in user
    #[arg(long, value_name = "TEXT")]
    signed_in_text: Option<String>,
    /// A pattern that must match something that was tested, such as /admin. It can be repeated
    #[arg(long, value_name = "PATTERN")]
    tested_path: Vec<String>,
    /// The least percentage of the inputs that must be tested
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_tested_percent: Option<u32>,
}

impl ExpectationFlags {
    /// `None` without any of the flags.
    pub fn read(self) -> anyhow::Result<Option<Expectations>> {
        // An empty one is what an unset variable looks like, and would switch the expectation off unseen.
        let given = [
            ("--signed-in-page", self.signed_in_page.as_slice()),
            ("--signed-in-text", self.signed_in_text.as_slice()),
            ("--tested-path", self.tested_path.as_slice()),
        ];
        if let Some((flag, _)) =
            given.iter().find(|(_, values)| values.iter().any(|value| value.trim().is_empty()))
        {
            return Err(anyhow!("{flag}: it is empty. Give it a value, or leave it out"));
        }
        let typed = Expectations {
            signed_in_page: self.signed_in_page,
            signed_in_text: self.signed_in_text,
            tested_paths: self.tested_path,
            min_tested_percent: self.min_tested_percent,
        };
        let checked = typed.checked().map_err(|error| {
            anyhow!("--{}: {error}", error.field.replace("tested_paths", "tested_path").replace('_', "-"))
        })?;
        Ok(Some(checked).filter(|it| *it != Expectations::default()))
    }
}

fn percent(typed: &str) -> anyhow::Result<u32> {
    typed
        .trim()
        .trim_end_matches('%')
        .trim_end()
        .parse()
        .map_err(|_| anyhow!("expected a whole number from 1 to 100"))
}
