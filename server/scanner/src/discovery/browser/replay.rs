//! Replays a recorded login. What was typed as the name, the password and the code is replaced by the scan's own.

use std::time::Duration;

use secrecy::ExposeSecret;
use serde_json::{Value as Json, json};

use super::{
    Browser,
    login::{Asked, asked},
    tab::Field,
};
use crate::{
    discovery::login::{Login, LoginError},
    locked,
    model::{FormLogin, RecordedStep, Recording, Selectors},
};

/// An element may take five seconds to appear, as the Recorder itself allows.
const LOOKS: u32 = 25;
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

impl Browser<'_> {
    pub(super) async fn replay(&self, login: &FormLogin, recording: &Recording) -> Result<(), LoginError> {
        let mut given = Vec::new();
        let mut password_field = None;
        for (index, step) in recording.steps.iter().enumerate() {
            match step {
                RecordedStep::Open(url) => {
                    self.open(url).await?;
                    locked(&self.state).is_loading = true;
                }
                RecordedStep::WaitFor(selectors) => _ = self.find(selectors, "to wait").await?,
                RecordedStep::PressEnter => _ = self.ask::<Json>("enterInChosen", json!([])).await,
                RecordedStep::Click(selectors) => {
                    self.find(selectors, "to click").await?;
                    self.session.log_step(format!("Clicked {}.", name_of(selectors)));
                    // The page may be gone before it answers.
                    let _ = self.ask::<Json>("clickChosen", json!([])).await;
                }
                // The Recorder notes a field again each time that typing pauses, and only the last value counts.
                RecordedStep::Type(selectors, _) if matches!(recording.steps.get(index + 1), Some(RecordedStep::Type(next, _)) if next == selectors) =>
                    {}
                RecordedStep::Type(selectors, recorded) => {
                    let field = self.find(selectors, "to type").await?;
                    let what = role_of(&field, recorded, login, &given, &recording.steps[index + 1..]);
                    password_field = password_field.or((what == Some(Asked::Password)).then_some(selectors));
                    given.extend(what);
                    self.type_recorded(login, what, recorded, selectors).await?;
                }
            }
            self.settle().await?;
        }
        let Some(selectors) = password_field else { return Ok(()) };
        for _ in 0..LOOKS / 2 {
            if !matches!(self.ask::<Option<Field>>("choose", json!([selectors])).await, Ok(Some(field)) if field.kind == "password")
            {
                return Ok(self.settle().await?);
            }
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
        Err(LoginError::Rejected("it still asks for the password".into()))
    }

    /// Makes the element the one that the next call acts on.
    async fn find(&self, selectors: &Selectors, purpose: &str) -> Result<Field, LoginError> {
        for _ in 0..LOOKS {
            if let Ok(Some(field)) = self.ask("choose", json!([selectors])).await {
                return Ok(field);
            }
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
        let page = self.snapshot().await?.address;
        Err(LoginError::RecordingBroken(format!("{purpose} at {}", name_of(selectors)), page.path().into()))
    }

    async fn type_recorded(
        &self,
        login: &FormLogin,
        what: Option<Asked>,
        recorded: &str,
        selectors: &Selectors,
    ) -> Result<(), LoginError> {
        let address = self.page_for_secrets(login).await?;
        let (value, words) = match what {
            Some(what) => Login(self.session).value_for(login, what).await?,
            None => (recorded.to_owned(), "the recorded text"),
        };
        locked(&self.state).has_typed |= what == Some(Asked::Password);
        self.session.log_step(format!("Typed {words} into {}.", name_of(selectors)));
        self.ask::<Json>("typeInChosen", json!([value, address.origin().ascii_serialization()])).await?;
        Ok(())
    }
}

/// Which of the scan's own values goes into the field. `None` for one that keeps what was recorded, as a tenant's name.
fn role_of(
    field: &Field,
    recorded: &str,
    login: &FormLogin,
    given: &[Asked],
    later: &[RecordedStep],
) -> Option<Asked> {
    if recorded == login.password.expose_secret() {
        return Some(Asked::Password);
    }
    let by_field = asked(std::slice::from_ref(field), login, given).first().map(|(_, what)| *what);
    let mut typed_later = later.iter().filter_map(|step| match step {
        RecordedStep::Type(selectors, value) => Some((selectors, value)),
        _ => None,
    });
    let is_name_typed_later = typed_later.clone().any(|(_, value)| *value == login.username);
    // A field that says nothing about itself is the name's if only the password's follows.
    let is_before_password = given.is_empty() && field.kind == "text" && typed_later.nth(1).is_none();
    match by_field {
        _ if recorded == login.username => Some(Asked::Name),
        Some(Asked::Name) if is_name_typed_later => None,
        None if is_before_password && !is_name_typed_later => Some(Asked::Name),
        what => what,
    }
}

fn name_of(selectors: &Selectors) -> String {
    selectors.first().map(|chain| chain.join(" ")).unwrap_or_default().chars().take(80).collect()
}
