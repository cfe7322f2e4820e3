//! Signs in through a form, as a browser would, and checks that it worked.

use std::sync::Arc;

use secrecy::ExposeSecret;
use url::Url;

use super::{Session, signs::offers_logout};
use crate::{
    FormLogin,
    crawl::{FieldKind, Form, is_logout},
    http::{Purpose, Reply, Request, SendError},
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum LoginError {
    #[error("the login page could not be reached: {0}")]
    Unreachable(#[from] SendError),
    #[error("the login form is sent to {0}, and the password was not given for that origin")]
    ForeignForm(String),
    #[error("the login form has no field for the user name; name it in username_field")]
    NoUsernameField,
    #[error("the login form has no field named {0}")]
    NoSuchField(String),
    #[error("login_url shows no login form, and did not accept the credentials directly ({0})")]
    NoForm(String),
    #[error("the application rejected the user name or password ({0})")]
    Rejected(String),
}

impl Session {
    /// Returns the page on which the login landed.
    pub(super) async fn submit_login(&self, login: &FormLogin) -> Result<Arc<Reply>, LoginError> {
        self.client.forget_cookies();
        let page = self.follow(Request::read(login.url.clone())).await?;
        let found = choose_form(&page.page().forms, login);
        // Without a form, `login_url` is taken to be the address that the form would be sent to.
        let action = found.map_or(&login.url, |form| &form.action);
        if action.origin() != login.url.origin() && !self.may_receive_password(action, login) {
            return Err(LoginError::ForeignForm(action.origin().ascii_serialization()));
        }
        let (username_field, password_field) = field_names(found, login)?;
        let mut fields = found.map(Form::as_served).unwrap_or_default();
        fields.retain(|(name, _)| *name != username_field && *name != password_field);
        fields.push((username_field, login.username.clone()));
        fields.push((password_field.clone(), login.password.expose_secret().into()));

        let cookies_before = self.client.cookies(action);
        // Always a POST, whatever the form says: a password must not end up in a URL.
        let submission = Request { purpose: Purpose::SignIn, ..Request::read(action.clone()) };
        let landing = self.follow(submission.posting(&fields, page.url())).await?;
        let was_redirected = landing.request.purpose != Purpose::SignIn || landing.redirect().is_some();
        let cookies = [self.client.cookies(action), self.client.cookies(self.plan.target.url())];

        let asks_again = |form: &Form| form.is_login() && form.field(&password_field).is_some();
        let failure = if matches!(landing.status.as_u16(), 401 | 403)
            || (!was_redirected && landing.status.as_u16() >= 400)
        {
            format!("it answered {}", landing.status)
        } else if offers_logout(&landing) {
            return Ok(landing);
        } else if landing.page().forms.iter().any(asks_again) {
            "it showed the login form again".into()
        } else if cookies.iter().all(Vec::is_empty) || (!was_redirected && cookies[0] == cookies_before) {
            "it set no session cookie".into()
        } else {
            return Ok(landing);
        };
        Err(if found.is_some() { LoginError::Rejected(failure) } else { LoginError::NoForm(failure) })
    }

    /// Besides the login page's origin, a password may go to the target's, or to the HTTPS form of either.
    fn may_receive_password(&self, action: &Url, login: &FormLogin) -> bool {
        [&login.url, self.plan.target.url()]
            .into_iter()
            .any(|given| crate::http::Scope::new(given).may_hold_credentials(action))
    }

    /// Follows redirects as far as the login may go, and returns the last answer.
    async fn follow(&self, request: Request) -> Result<Arc<Reply>, SendError> {
        let mut reply = self.client.send_for_login(&request).await?;
        for _ in 0..self.plan.limits.redirects {
            self.observe(&reply);
            let Some(next) = reply.redirect().filter(|next| !is_logout(next.path())) else { break };
            let resends = matches!(reply.status.as_u16(), 307 | 308) && reply.request.body.is_some();
            let next = match resends && next.origin() == request.url.origin() {
                true => Request { url: next, ..request.clone() },
                false => Request::read(next),
            };
            match self.client.send_for_login(&next).await {
                Err(SendError::OutOfScope) => break,
                outcome => reply = outcome?,
            }
        }
        Ok(reply)
    }
}

/// A page may also hold forms to search or to register.
fn choose_form<'a>(forms: &'a [Form], login: &FormLogin) -> Option<&'a Form> {
    let has_named =
        |form: &Form| login.password_field.as_ref().is_some_and(|name| form.field(name).is_some());
    forms
        .iter()
        .filter(|form| has_named(form) || form.count(FieldKind::Password) > 0)
        .min_by_key(|form| (!has_named(form), !form.is_login(), form.count(FieldKind::Text)))
}

fn field_names(form: Option<&Form>, login: &FormLogin) -> Result<(String, String), LoginError> {
    let Some(form) = form else {
        let given = |field: &Option<String>, usual: &str| field.clone().unwrap_or(usual.into());
        return Ok((given(&login.username_field, "username"), given(&login.password_field, "password")));
    };
    if let Some(name) = [&login.username_field, &login.password_field]
        .into_iter()
        .flatten()
        .find(|name| form.field(name).is_none())
    {
        return Err(LoginError::NoSuchField(name.clone()));
    }
    let password_at = form.fields.iter().position(|field| match &login.password_field {
        Some(name) => field.name == *name,
        None => field.kind == FieldKind::Password,
    });
    let password_at = password_at.ok_or_else(|| LoginError::NoSuchField("password".into()))?;
    // Best is a field that is named like a user name; among equals, the one nearest to the password.
    let detected = form
        .fields
        .iter()
        .enumerate()
        .filter(|(index, field)| field.kind == FieldKind::Text && *index != password_at)
        .min_by_key(|(index, field)| {
            let name = field.name.to_ascii_lowercase();
            let is_likely = ["user", "login", "mail", "account"].iter().any(|part| name.contains(part));
            (*index > password_at, !is_likely, index.abs_diff(password_at))
        });
    let username = login.username_field.clone().or(detected.map(|(_, field)| field.name.clone()));
    Ok((username.ok_or(LoginError::NoUsernameField)?, form.fields[password_at].name.clone()))
}
