//! The SSO settings as an admin enters them, and the parsing of each field.

use std::collections::BTreeSet;

use parapet_scanner::{Target, is_public_suffix};
use secrecy::SecretString;
use serde::Deserialize;
use url::{Host, Url};
use utoipa::ToSchema;

use super::{GroupRole, provider::DISCOVERY_PATH};
use crate::{Email, Error, Result, Role, error::quoted, input};

/// These two limits bound what an admin can store.
const MAX_DOMAINS: usize = 50;
const MAX_LINE_CHARS: usize = 1000;
/// A DNS name has at most 253 bytes, and the `_parapet-sso.` prefix takes 13 of them.
const MAX_DOMAIN_BYTES: usize = 240;

/// All of an organisation's settings for single sign-on. They replace the earlier ones.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SsoSettings {
    /// The provider's issuer, or the URL of its discovery document.
    #[schema(example = "https://login.example.com")]
    pub issuer: String,
    /// The id under which Parapet is registered with the provider.
    pub client_id: String,
    /// The client secret, which is never returned. Omit it to keep the saved one, unless the issuer changes.
    #[schema(value_type = Option<String>, format = Password)]
    pub client_secret: Option<SecretString>,
    /// The e-mail domains that may sign in. A subdomain needs its own entry.
    #[schema(min_items = 1)]
    pub allowed_domains: Vec<String>,
    /// The role of a person who is in no mapped group. If omitted, such a person is refused.
    pub default_role: Option<Role>,
    /// The claim that lists a person's groups. If `group_roles` is given, the default is `groups`.
    pub groups_claim: Option<String>,
    /// Maps groups to roles. If there are any mappings, they set the member's role at every sign-in.
    #[serde(default)]
    pub group_roles: Vec<GroupRole>,
    /// Adds `?org_id=` to the callback URL. Enable this unless the provider supports RFC 9207.
    #[serde(default)]
    pub own_callback: bool,
    /// Whether single sign-on is required, so that passwords, invitations and reset links no longer sign anyone in.
    #[serde(default)]
    pub required: bool,
}

/// Parses an issuer and removes any trailing slash. The discovery document later gives the exact spelling.
pub(super) fn issuer(typed: &str) -> Result<String> {
    let invalid = |problem: &str| Error::invalid("issuer", problem);
    let typed = input::trim(typed);
    let parsed = Target::parse(typed).map_err(|_| {
        invalid("expected a URL such as https://login.example.com, with no user name or password in it.")
    })?;
    let url: &Url = parsed.url();
    if url.query().is_some() {
        return Err(invalid("must not have a query."));
    }
    let base = url.as_str().trim_end_matches('/');
    Ok(base.strip_suffix(DISCOVERY_PATH).unwrap_or(base).trim_end_matches('/').to_owned())
}

/// Whether the provider's exact spelling of an issuer matches the normalised form that [`issuer`] returned.
pub(super) fn is_issuer(exact: &str, read: &str) -> bool {
    exact.bytes().all(|byte| byte.is_ascii_graphic())
        && Url::parse(exact).is_ok_and(|url| url.as_str().trim_end_matches('/') == read)
}

/// Validates an identifier or a secret that was copied from a provider's console.
pub(super) fn line(field: &str, typed: &str) -> Result<String> {
    let line = input::trim(typed);
    if line.is_empty() {
        Err(Error::invalid(field, "must not be empty."))
    } else if line.chars().count() > MAX_LINE_CHARS || line.chars().any(char::is_control) {
        Err(Error::invalid(field, format!("must be one line of at most {MAX_LINE_CHARS} characters.")))
    } else {
        Ok(line.to_owned())
    }
}

/// Normalises a domain to its DNS form: lower case, and Punycode if it is internationalised.
pub(super) fn domain(typed: &str) -> Option<String> {
    let typed = input::trim(typed);
    let bare = typed.strip_prefix('@').unwrap_or(typed);
    let Ok(Host::Domain(name)) = Host::parse(bare.strip_suffix('.').unwrap_or(bare)) else { return None };
    let is_label = |label: &str| {
        (1..=63).contains(&label.len()) && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
    };
    (name.len() <= MAX_DOMAIN_BYTES && name.split('.').all(is_label) && !bare.contains('%')).then_some(name)
}

pub(super) fn domain_of(email: &Email) -> Option<String> {
    domain(email.as_str().split_once('@')?.1)
}

pub(super) fn domains(typed: &[String]) -> Result<BTreeSet<String>> {
    let invalid = |problem: String| Error::invalid("allowed_domains", problem);
    input::check_count("allowed_domains", MAX_DOMAINS, typed)?;
    let names = typed.iter().filter(|name| !input::trim(name).is_empty()).map(|name| match domain(name) {
        None => Err(invalid(format!(
            "\"{}\" is not a domain such as example.com. List each by itself.",
            quoted(name)
        ))),
        Some(suffix) if is_public_suffix(&suffix) => Err(invalid(format!(
            "{suffix} is a public suffix. Give your own domain, such as example.{suffix}."
        ))),
        Some(name) => Ok(name),
    });
    let names = BTreeSet::from_iter(input::entries("allowed_domains", names.collect())?);
    if names.is_empty() {
        return Err(invalid(format!("give 1 to {MAX_DOMAINS} domains, such as example.com.")));
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issuer_is_the_same_however_it_was_pasted() {
        for typed in [
            " HTTPS://Login.Example.com:443/Realm/ ",
            "login.example.com/Realm",
            "\u{feff}https://login.example.com/Realm/.well-known/openid-configuration\r\n",
        ] {
            assert_eq!(issuer(typed).unwrap(), "https://login.example.com/Realm", "{typed:?}");
        }
        assert!(is_issuer("https://login.example.com/Realm/", "https://login.example.com/Realm"));
        assert!(!is_issuer("https://login.example.com/realm", "https://login.example.com/Realm"));
    }

    #[test]
    fn a_domain_is_read_into_the_spelling_of_dns() {
        for typed in ["@B\u{fc}cher.Example ", "bu\u{308}cher.example.", "xn--bcher-kva.example"] {
            assert_eq!(domain(typed).as_deref(), Some("xn--bcher-kva.example"), "{typed:?}");
        }
        for typed in
            ["", "*.example.com", "a@example.com", "https://example.com", "a.com, b.com", "10.0.0.1", "a..b"]
        {
            assert_eq!(domain(typed), None, "{typed:?}");
        }
    }
}
