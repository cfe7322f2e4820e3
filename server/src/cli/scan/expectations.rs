//! The flags for expectations. A scan that does not meet one is incomplete.

use anyhow::anyhow;
use parapet_scanner::Expectations;

#[derive(clap::Args)]
pub struct ExpectationFlags {
    /// A page that shows whether the scan is signed in, such as /account. It is checked after the login and after each
    /// phase. Needs --signed-in-text
    #[arg(long, value_name = "PATH")]
    signed_in_page: Option<String>,
    /// Text that --signed-in-page contains only when signed in. One line of up to 500 characters; letter case and
    /// spaces are ignored
    #[arg(long, value_name = "TEXT")]
    signed_in_text: Option<String>,
    /// Require that something matching this pattern, such as /admin, is tested. The syntax is that of --exclude. Can be
    /// repeated, up to 100 times
    #[arg(long, value_name = "PATTERN")]
    tested_path: Vec<String>,
    /// Require that at least this percentage of the inputs is tested, from 1 to 100. Ignored at --depth quick
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_tested_percent: Option<u32>,
}

impl ExpectationFlags {
    /// Validates the flags. Returns `None` if none was given.
    pub fn read(self) -> anyhow::Result<Option<Expectations>> {
        // An empty value usually comes from an unset shell variable, and would silently disable the expectation.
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
