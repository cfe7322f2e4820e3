//! The users that a scan acts as.

use super::{
    Auth, AuthFields, Depth, InvalidFields, Plan,
    invalid::{all_valid, refuse},
};

/// Each user's requests are repeated as every other user, so the cost is quadratic.
pub const MAX_OTHER_USERS: usize = 4;

/// An additional user, whose access is compared with the first user's.
#[derive(Debug, Clone)]
pub struct OtherUser {
    pub auth: Auth,
    pub role: Option<String>,
}

impl Depth {
    /// Fails if a scan of this depth would not use the other users that were given.
    pub fn check_other_users(self, count: usize) -> Result<(), InvalidFields> {
        if self == Self::Quick && count > 0 {
            let message = "A quick scan does not compare users. Leave them out, or scan at standard depth.";
            return Err(refuse("other_users", message));
        }
        Ok(())
    }
}

impl Plan {
    /// Fails for credentials that were given and that the scan would not use.
    pub fn check_users_are_used(&self) -> Result<(), InvalidFields> {
        if self.retest.is_some() { Ok(()) } else { self.depth.check_other_users(self.other_users.len()) }
    }

    /// Validates and sets the users that the scan signs in as.
    pub fn act_as(&mut self, auth: AuthFields, other_users: Vec<AuthFields>) -> Result<(), InvalidFields> {
        let mut errors = Vec::new();
        match self.read_user("auth", auth) {
            Ok((auth, role)) => (self.auth, self.role) = (auth, role),
            Err(error) => errors.push(error),
        }
        self.other_users.clear();
        if other_users.len() > MAX_OTHER_USERS {
            errors.push(refuse("other_users", format!("There can be at most {MAX_OTHER_USERS}.")));
        } else if errors.is_empty() && self.auth.is_none() && !other_users.is_empty() {
            errors.push(refuse(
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
        all_valid(errors.iter().map(Some))
    }

    /// The credentials and the role.
    fn read_user(
        &self,
        name: &str,
        fields: AuthFields,
    ) -> Result<(Option<Auth>, Option<String>), InvalidFields> {
        let role = role(&fields);
        let auth = Auth::from_fields(fields, &self.target);
        let both = all_valid([auth.as_ref().err(), role.as_ref().err()]).and_then(|()| Ok((auth?, role?)));
        both.map_err(|error| error.within(name))
    }

    fn add_other_user(&mut self, name: &str, fields: AuthFields) -> Result<(), InvalidFields> {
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
        Err(refuse(name, message))
    }

    /// The credentials of every user, starting with the main user.
    pub fn users(&self) -> impl Iterator<Item = &Auth> {
        self.auth.iter().chain(self.other_users.iter().map(|user| &user.auth))
    }
}

fn role(fields: &AuthFields) -> Result<Option<String>, InvalidFields> {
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
