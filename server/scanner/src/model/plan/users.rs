//! The users that a scan acts as.

use super::{
    Auth, AuthError, AuthFields, Depth, Plan,
    auth::{all_valid, refuse},
};

/// Each user's requests are repeated as every other user, so the cost is quadratic.
pub const MAX_OTHER_USERS: usize = 4;

/// An additional user, whose access is compared with the first user's.
#[derive(Debug, Clone)]
pub struct OtherUser {
    pub auth: Auth,
    pub role: Option<String>,
}

/// What is wrong with the credentials of one of a scan's users.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct UserError {
    /// Such as `auth.token` or `other_users[0].password`.
    pub field: String,
    pub message: String,
    /// What is wrong with further fields.
    pub others: Vec<UserError>,
}

impl UserError {
    fn new(field: &str, message: impl Into<String>) -> Self {
        Self { field: field.to_owned(), message: message.into(), others: Vec::new() }
    }

    /// `user` is the name of the credentials, such as `auth`.
    pub fn within(user: &str, AuthError { field, message, others }: AuthError) -> Self {
        let others = others.into_iter().map(|other| Self::within(user, other)).collect();
        Self { field: format!("{user}.{field}"), message, others }
    }
}

impl Plan {
    /// Fails for credentials that were given and that the scan would not use.
    pub fn check_users_are_used(&self) -> Result<(), UserError> {
        if self.depth == Depth::Quick && self.retest.is_none() && !self.other_users.is_empty() {
            let message = "A quick scan does not compare users. Leave them out, or scan at standard depth.";
            return Err(UserError::new("other_users", message));
        }
        Ok(())
    }

    /// Validates and sets the users that the scan signs in as.
    pub fn act_as(&mut self, auth: AuthFields, other_users: Vec<AuthFields>) -> Result<(), UserError> {
        let mut errors = Vec::new();
        match self.read_user("auth", auth) {
            Ok((auth, role)) => (self.auth, self.role) = (auth, role),
            Err(error) => errors.push(error),
        }
        self.other_users.clear();
        if other_users.len() > MAX_OTHER_USERS {
            errors.push(UserError::new("other_users", format!("There can be at most {MAX_OTHER_USERS}.")));
        } else if errors.is_empty() && self.auth.is_none() && !other_users.is_empty() {
            errors.push(UserError::new(
                "other_users",
                "They are compared with the first user, so give that user's credentials too.",
            ));
        } else {
            let added = other_users
                .into_iter()
                .enumerate()
                .map(|(index, fields)| self.add_other_user(&format!("other_users[{index}]"), fields));
            errors.extend(added.filter_map(Result::err));
        }
        let mut errors = errors.into_iter();
        let Some(mut first) = errors.next() else { return Ok(()) };
        first.others.extend(errors);
        Err(first)
    }

    /// The credentials and the role.
    fn read_user(&self, name: &str, fields: AuthFields) -> Result<(Option<Auth>, Option<String>), UserError> {
        let role = role(&fields);
        let auth = Auth::from_fields(fields, &self.target);
        let both = all_valid([auth.as_ref().err(), role.as_ref().err()]).and_then(|()| Ok((auth?, role?)));
        both.map_err(|error| UserError::within(name, error))
    }

    fn add_other_user(&mut self, name: &str, fields: AuthFields) -> Result<(), UserError> {
        let message = match self.read_user(name, fields)? {
            (None, _) => "It holds no credentials. An anonymous client is always included in the comparison.",
            (Some(auth), _) if self.users().any(|other| is_same(other, &auth)) => {
                "It is the same user as an earlier one."
            }
            (Some(auth), role) => {
                self.other_users.push(OtherUser { auth, role });
                return Ok(());
            }
        };
        Err(UserError::new(name, message))
    }

    /// The credentials of every user, starting with the main user.
    pub fn users(&self) -> impl Iterator<Item = &Auth> {
        self.auth.iter().chain(self.other_users.iter().map(|user| &user.auth))
    }
}

fn role(fields: &AuthFields) -> Result<Option<String>, AuthError> {
    match fields.role.as_deref().map(str::trim).filter(|role| !role.is_empty()) {
        Some(role) if role.chars().count() > 40 || role.contains(char::is_control) => {
            Err(refuse("role", "It must be one line of at most 40 characters."))
        }
        role => Ok(role.map(String::from)),
    }
}

fn is_same(one: &Auth, other: &Auth) -> bool {
    match (one, other) {
        (Auth::Header { value, .. }, Auth::Header { value: other, .. }) => value == other,
        (Auth::Form(one), Auth::Form(other)) => (&one.url, &one.username) == (&other.url, &other.username),
        (Auth::Client(one), Auth::Client(other)) => (&one.id, &one.scope) == (&other.id, &other.scope),
        (Auth::Digest(one), Auth::Digest(other)) => one.username == other.username,
        _ => false,
    }
}
