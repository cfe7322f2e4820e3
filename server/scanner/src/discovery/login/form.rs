//! Signs in through a form, as a browser would, and checks that it worked.

use std::sync::Arc;

use secrecy::ExposeSecret;
use url::Url;

use super::{Login, LoginError};
use crate::{
    client::offers_logout,
    discovery::crawl::form_endpoint,
    locked,
    model::{
        ANY_TEXT, Body, Concept, ConceptSet, Endpoint, Field, FieldKind, Form, FormLogin, Purpose, Request,
        Response, WriteClass, plausible, words,
    },
};

impl Login<'_> {
    /// Sends a form that asks only for the name, and returns the page that asks for the password.
    pub(super) async fn submit_name(
        &self,
        login: &FormLogin,
        form: &Form,
        field: &str,
        page: &Response,
    ) -> Result<Arc<Response>, LoginError> {
        self.log_step(format!(
            "The login asks for the name first: {field} is sent to {}.",
            form.action.path()
        ));
        let mut fields = form.as_served();
        fields.retain(|(name, _)| name != field);
        fields.push((field.into(), login.username.clone()));
        let further = further_fields(login).filter(|(name, _)| form.field(name).is_some());
        let next = self.post(login, &form.action, Some(form), replacing(fields, further), page.url()).await?;
        match choose_form(&next.page().forms, login).is_some() || next.page().needs_browser() {
            true => Ok(next),
            false => Err(LoginError::NoSecondStep(format!("{} returned {}", next.url().path(), next.status))),
        }
    }

    /// Sends the form on `page`, and returns the page on which the login landed.
    pub(super) async fn submit_form(
        &self,
        login: &FormLogin,
        page: &Response,
    ) -> Result<Arc<Response>, LoginError> {
        let found = choose_form(&page.page().forms, login);
        // Without a form, `login_url` is assumed to be the URL that the form would be sent to.
        let action = found.map_or(&login.url, |form| &form.action);
        let (username_field, password_field) = field_names(found, login)?;
        let what = if found.is_some() { "Found the login form" } else { "The page has no form" };
        let names = username_field
            .as_ref()
            .map_or(format!("{password_field} is"), |it| format!("{it} and {password_field} are"));
        self.log_step(format!("{what}: {names} posted to {}.", action.path()));

        let with_user = |username: &str, password: &str| {
            let name = username_field.clone().map(|field| (field, username.to_owned()));
            let own = name.into_iter().chain([(password_field.clone(), password.to_owned())]);
            replacing(found.map(Form::as_served).unwrap_or_default(), own)
        };
        let fields =
            replacing(with_user(&login.username, login.password.expose_secret()), further_fields(login));
        let made_up = with_user(ANY_TEXT, plausible("password", ""));
        let cookies_before = self.client.cookies(action);
        *locked(&self.login.cookies_before) = Some(self.client.cookies(self.plan.target.url()));
        let mut landing = self.post(login, action, found, fields, page.url()).await?;

        let asks_for_code =
            |form: &&Form| form.count(FieldKind::Password) == 0 && code_field(form, login).is_some();
        // A page behind the login may have a field for some other kind of code.
        let is_in = offers_logout(&landing) && login.totp.is_none();
        if let Some(form) = landing.clone().page().forms.iter().find(asks_for_code).filter(|_| !is_in) {
            self.log_step("The application asks for a one-time code.".into());
            login.totp.as_ref().ok_or(LoginError::NeedsCode)?;
            landing = self.post(login, &form.action, Some(form), form.as_served(), landing.url()).await?;
            let is_again = |other: &Form| asks_for_code(&other) && other.action == form.action;
            if landing.status.is_client_error() || landing.page().forms.iter().any(is_again) {
                return Err(LoginError::CodeRejected);
            }
        }

        let was_redirected = landing.request.purpose != Purpose::SignIn || landing.redirect().is_some();
        let cookies = [self.client.cookies(action), self.client.cookies(self.plan.target.url())];
        let asks_again = |form: &Form| {
            (form.is_login() || username_field.is_none()) && form.field(&password_field).is_some()
        };
        let succeed = |landing| {
            match found {
                // Probing a form that asks only for the password would try each probe on the real account.
                Some(form) if username_field.is_none() || !form.is_login() => {}
                Some(form) => self.note_endpoint(with_made_up_user(
                    form_endpoint(form, page.url(), WriteClass::Read),
                    made_up,
                )),
                None => self.note_call(action, Body::Form(made_up)),
            }
            Ok(landing)
        };
        let failure = if matches!(landing.status.as_u16(), 401 | 403)
            || (!was_redirected && landing.status.as_u16() >= 400)
        {
            format!("it returned {}", landing.status)
        } else if offers_logout(&landing) || self.take_token(&landing, login.token_field.as_deref()) {
            return succeed(landing);
        } else if landing.page().forms.iter().any(asks_again) {
            "it showed the login form again".into()
        } else if cookies.iter().all(Vec::is_empty) || (!was_redirected && cookies[0] == cookies_before) {
            "it set no session cookie".into()
        } else {
            return succeed(landing);
        };
        Err(match found {
            Some(_) => LoginError::refused(landing.status.as_u16(), failure),
            None => LoginError::NoForm { failure, status: landing.status.as_u16() },
        })
    }

    /// Posts the fields, with a one-time code if the form has a field for one.
    async fn post(
        &self,
        login: &FormLogin,
        action: &Url,
        form: Option<&Form>,
        mut fields: Vec<(String, String)>,
        page: &Url,
    ) -> Result<Arc<Response>, LoginError> {
        if !self.may_receive_password(action, login) {
            return Err(LoginError::ForeignForm(action.origin().ascii_serialization()));
        }
        if let Some((totp, name)) = login.totp.as_ref().zip(form.and_then(|form| code_field(form, login))) {
            fields.retain(|(other, _)| other != name);
            fields.push((name.into(), self.fresh_code(totp).await));
        }
        // Always a POST, whatever the form says: a password must not end up in a URL.
        let submission = Request { purpose: Purpose::SignIn, ..Request::read(action.clone()) };
        Ok(self.follow(submission.posting(&Body::Form(fields), page)).await?)
    }
}

pub(super) fn further_fields(login: &FormLogin) -> impl Iterator<Item = (String, String)> {
    login.fields.iter().map(|(name, value)| (name.clone(), value.expose_secret().into()))
}

fn replacing(
    mut fields: Vec<(String, String)>,
    others: impl Iterator<Item = (String, String)>,
) -> Vec<(String, String)> {
    for (name, value) in others {
        fields.retain(|(other, _)| *other != name);
        fields.push((name, value));
    }
    fields
}

/// Replaces a prefilled user name with a made-up one. A form may remember its last user, whom probes must not lock out.
fn with_made_up_user(mut endpoint: Endpoint, made_up: Vec<(String, String)>) -> Endpoint {
    for (name, value) in endpoint.body.fields_mut().into_iter().flatten() {
        let is_user = made_up.iter().any(|(field, text)| field == name && text == ANY_TEXT);
        if is_user && !value.contains(ANY_TEXT) {
            *value = plausible("", name).into();
        }
    }
    endpoint
}

fn is_for_name(field: &Field) -> bool {
    let about = format!("{} {}", field.label, field.name).to_ascii_lowercase();
    ["user", "login", "mail", "account", "ident"].iter().any(|part| about.contains(part))
}

/// Finds the first form of a login that asks for the password on the next page, and its user-name field.
pub(super) fn choose_name_form<'a>(forms: &'a [Form], login: &FormLogin) -> Option<(&'a Form, &'a str)> {
    // Newsletter and password-reset forms ask for an e-mail address too.
    let is_login = |form: &&Form| {
        let meaning =
            ConceptSet::of_all(form.button().map(Field::caption).into_iter().chain([form.action.path()]));
        let is_here = form.action.path().starts_with(login.url.path()) || meaning.has(Concept::SignIn);
        form.method == "post" && is_here && form.button().is_some() == (form.count(FieldKind::Submit) > 0)
    };
    forms.iter().filter(is_login).find_map(|form| {
        let mut typed = form.typed_fields();
        let field = typed.next().filter(|_| typed.next().is_none())?;
        let is_name =
            login.username_field.as_ref().map_or_else(|| is_for_name(field), |name| *name == field.name);
        is_name.then_some((form, field.name.as_str()))
    })
}

/// Whether a field's name, id or `autocomplete` says that it takes a one-time code.
pub(crate) fn is_for_code(about: &str) -> bool {
    let words = words(about);
    let lower = about.to_ascii_lowercase();
    let has = |among: &[&str]| words.iter().any(|word| among.contains(&word.as_str()));
    has(&["otp", "totp", "mfa", "passcode", "authenticator"])
        || ["2fa", "one-time", "one_time", "onetime"].iter().any(|part| lower.contains(part))
        || (has(&["code", "token"])
            && (words.len() == 1 || has(&["verification", "auth", "security", "factor"])))
}

fn code_field<'a>(form: &'a Form, login: &FormLogin) -> Option<&'a str> {
    let is_wanted =
        |name: &str| login.totp_field.as_ref().map_or_else(|| is_for_code(name), |given| given == name);
    let field = form.fields.iter().find(|field| field.kind == FieldKind::Text && is_wanted(&field.name));
    field.filter(|_| form.method == "post").map(|field| field.name.as_str())
}

/// Picks the login form from a page that may also have search or registration forms.
pub(super) fn choose_form<'a>(forms: &'a [Form], login: &FormLogin) -> Option<&'a Form> {
    let has_named =
        |form: &Form| login.password_field.as_ref().is_some_and(|name| form.field(name).is_some());
    forms
        .iter()
        .filter(|form| has_named(form) || form.count(FieldKind::Password) > 0)
        .min_by_key(|form| (!has_named(form), !form.is_login(), form.count(FieldKind::Text)))
}

/// The names of the user-name and password fields. The second page of a login has no user-name field.
fn field_names(form: Option<&Form>, login: &FormLogin) -> Result<(Option<String>, String), LoginError> {
    let Some(form) = form else {
        let given = |field: &Option<String>, usual: &str| field.clone().unwrap_or(usual.into());
        return Ok((
            Some(given(&login.username_field, "username")),
            given(&login.password_field, "password"),
        ));
    };
    let asks_for_name = form.typed_fields().next().is_some();
    if let Some(name) = [&login.username_field.clone().filter(|_| asks_for_name), &login.password_field]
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
            (*index > password_at, !is_for_name(field), index.abs_diff(password_at))
        });
    let named = login.username_field.clone().filter(|name| form.field(name).is_some());
    Ok((named.or(detected.map(|(_, field)| field.name.clone())), form.fields[password_at].name.clone()))
}
