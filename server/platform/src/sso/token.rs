//! Verifies the ID token that a code was exchanged for, and reads who has signed in.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use openidconnect::{
    AccessToken, AdditionalClaims, ClaimsVerificationError as ClaimsError, ClientId, EndUserEmail, IdToken,
    IdTokenClaims, Nonce, OAuth2TokenResponse, SignatureVerificationError as BadSignature, SubjectIdentifier,
    TokenResponse, UserInfoClaims, UserInfoError,
    core::{
        CoreGenderClaim, CoreIdTokenVerifier, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm as Algorithm,
    },
};
use parapet_entity::sso_provider;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{attempt::Attempt, exchange::exchange, provider::Provider};
use crate::{Email, Platform, Result, SsoError};

/// The limit that OpenID Connect sets for `sub`.
const MAX_SUBJECT_BYTES: usize = 255;

const GOOGLE: &str = "https://accounts.google.com";

/// HMAC algorithms are excluded: anyone who knows the client secret, as an admin does, could forge a token for any
/// user.
const ALGORITHMS: [Algorithm; 9] = [
    Algorithm::RsaSsaPkcs1V15Sha256,
    Algorithm::RsaSsaPkcs1V15Sha384,
    Algorithm::RsaSsaPkcs1V15Sha512,
    Algorithm::RsaSsaPssSha256,
    Algorithm::RsaSsaPssSha384,
    Algorithm::RsaSsaPssSha512,
    Algorithm::EcdsaP256Sha256,
    Algorithm::EcdsaP384Sha384,
    Algorithm::EdDsa,
];

/// The identity that a provider has asserted.
pub(super) struct Person {
    pub subject: String,
    pub email: Email,
    /// `None` if the provider says that it has left them out, which is not the same as having none.
    pub groups: Option<Vec<String>>,
}

/// The non-standard claims. Each organisation configures which of them holds the groups.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct ExtraClaims {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl AdditionalClaims for ExtraClaims {}

impl ExtraClaims {
    /// Whether the claim is held elsewhere. Entra does this for someone who is in more than 200 groups.
    fn omits(&self, claim: &str) -> bool {
        let is_distributed = self.claims.get("_claim_names").is_some_and(|names| names.get(claim).is_some());
        is_distributed || (claim == "groups" && self.claims.contains_key("hasgroups"))
    }

    /// `claim` is a name, or else a path with dots into nested objects.
    fn groups(&self, claim: &str) -> Option<Vec<String>> {
        let nested = || {
            let mut path = claim.split('.');
            let top = self.claims.get(path.next()?)?;
            path.try_fold(top, |object, name| object.get(name))
        };
        match self.claims.get(claim).or_else(nested)? {
            Value::String(only) => Some(vec![only.clone()]),
            Value::Array(groups) => Some(groups.iter().filter_map(Value::as_str).map(String::from).collect()),
            _ => None,
        }
    }
}

type Token = IdToken<ExtraClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, Algorithm>;

pub(super) async fn redeem(
    platform: &Platform,
    provider: &Provider,
    settings: &sso_provider::Model,
    attempt: &Attempt,
    code: String,
) -> Result<Person> {
    let tokens = exchange(platform, provider, settings, attempt, code).await?;
    let token = tokens.id_token().and_then(|token| token.to_string().parse::<Token>().ok());
    let token = token.ok_or(SsoError::Token("it holds no ID token"))?;
    let claims = verify(platform, provider, settings, &token, &Nonce::new(attempt.nonce.clone())).await?;
    let subject = claims.subject().to_string();
    if !(1..=MAX_SUBJECT_BYTES).contains(&subject.len()) || subject.chars().any(char::is_control) {
        return Err(SsoError::Token("the ID token's subject is not usable").into());
    }

    let claim = settings.groups_claim.as_deref();
    let mut groups = claim.map_or(Some(Vec::new()), |claim| claims.additional_claims().groups(claim));
    let mut email = claims.email().cloned();
    let mut verified = claims.email_verified();
    // Many providers put only the subject in the token, and the rest at the UserInfo endpoint. Some put only
    // `email_verified` there.
    let is_needed = email.is_none() || groups.is_none();
    if (is_needed || verified.is_none())
        && let Some(more) =
            user_info(provider, settings, tokens.access_token(), claims.subject(), is_needed).await?
    {
        email = email.or_else(|| more.email().cloned());
        verified = verified.into_iter().chain(more.email_verified()).min();
        groups = groups.or_else(|| more.additional_claims().groups(claim?));
    }
    let groups = groups
        .or_else(|| access_token_claims(tokens.access_token(), &settings.issuer, &subject)?.groups(claim?));
    let email = checked_email(email, verified == Some(false))?;
    refuse_personal_google_account(&settings.issuer, &email, claims.additional_claims())?;
    let is_omitted = claim.is_some_and(|claim| claims.additional_claims().omits(claim));
    Ok(Person { subject, email, groups: groups.or((!is_omitted).then(Vec::new)) })
}

/// The claims of an access token that is a JWT about the same person. By default, Keycloak lists roles only there.
///
/// Its signature is not checked: it came straight from the token endpoint, beside the ID token that was verified.
fn access_token_claims(token: &AccessToken, issuer: &str, subject: &str) -> Option<ExtraClaims> {
    let payload = BASE64_URL_SAFE_NO_PAD.decode(token.secret().split('.').nth(1)?).ok()?;
    let extra: ExtraClaims = serde_json::from_slice(&payload).ok()?;
    (*extra.claims.get("iss")? == issuer && *extra.claims.get("sub")? == subject).then_some(extra)
}

/// Anyone who once read mail at a company's address can have a personal Google account with it, and keeps that after
/// leaving. Only an account that an organisation manages has the `hd` claim.
fn refuse_personal_google_account(issuer: &str, email: &Email, extra: &ExtraClaims) -> Result<(), SsoError> {
    let is_managed = extra.claims.get("hd").is_some_and(Value::is_string);
    if issuer == GOOGLE && !is_managed && !email.as_str().ends_with("@gmail.com") {
        return Err(SsoError::NotAdmitted(format!(
            "{email} is a personal Google account. Sign in with the account that your organisation manages."
        )));
    }
    Ok(())
}

async fn verify(
    platform: &Platform,
    provider: &Provider,
    settings: &sso_provider::Model,
    token: &Token,
    nonce: &Nonce,
) -> Result<IdTokenClaims<ExtraClaims, CoreGenderClaim>, SsoError> {
    let client = ClientId::new(settings.client_id.clone());
    let check = |keys| {
        let now = platform.now();
        let verifier =
            CoreIdTokenVerifier::new_public_client(client.clone(), provider.metadata.issuer().clone(), keys)
                .set_allowed_algs(ALGORITHMS)
                .set_other_audience_verifier_fn(|_| true)
                .set_time_fn(move || now);
        token.claims(&verifier, nonce).cloned()
    };
    let mut outcome = check(provider.keys().await?);
    // In the middle of a rotation, one of the provider's servers may not list the new key yet.
    if matches!(outcome, Err(ClaimsError::SignatureVerification(BadSignature::NoMatchingKey))) {
        outcome = check(provider.keys().await?);
    }
    let claims = outcome.map_err(|fault| SsoError::Token(explain(&fault)))?;
    // A token for several audiences is ours only if `azp` says that it was issued to this client.
    if claims.authorized_party().map_or(claims.audiences().len() > 1, |party| *party != client) {
        return Err(SsoError::Token("the ID token is meant for another audience"));
    }
    Ok(claims)
}

fn explain(fault: &ClaimsError) -> &'static str {
    match fault {
        ClaimsError::Expired(_) => "the ID token has expired",
        ClaimsError::InvalidAudience(_) => "the ID token is meant for another audience",
        ClaimsError::InvalidIssuer(_) => "the ID token comes from another issuer",
        ClaimsError::InvalidNonce(_) => "the ID token's nonce is not that of this sign-in",
        ClaimsError::SignatureVerification(BadSignature::NoSignature) => "the ID token is not signed",
        ClaimsError::SignatureVerification(
            BadSignature::DisallowedAlg(_) | BadSignature::UnsupportedAlg(_),
        ) => {
            "the ID token's algorithm is not allowed. Have the provider sign with RS256, PS256, ES256 or EdDSA"
        }
        ClaimsError::SignatureVerification(BadSignature::NoMatchingKey) => {
            "the ID token's signature is by a key that the provider does not publish"
        }
        ClaimsError::SignatureVerification(_) => "the ID token's signature is wrong",
        _ => "the ID token is of a kind that Parapet does not support",
    }
}

async fn user_info(
    provider: &Provider,
    settings: &sso_provider::Model,
    token: &AccessToken,
    subject: &SubjectIdentifier,
    is_needed: bool,
) -> Result<Option<UserInfoClaims<ExtraClaims, CoreGenderClaim>>> {
    // The library panics on a token that cannot be put in a header.
    if !token.secret().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(SsoError::Token("its access token is malformed").into());
    }
    let client = provider.client(settings, None)?;
    let Ok(request) = client.user_info(token.clone(), Some(subject.clone())) else { return Ok(None) };
    match request.request_async(&provider.http).await {
        Ok(claims) => Ok(Some(claims)),
        Err(UserInfoError::Request(error)) => Err(error.into()),
        Err(UserInfoError::ClaimsVerification(_)) => {
            Err(SsoError::Token("its user information is about another subject").into())
        }
        // Some providers list an endpoint that does not accept their own access tokens.
        Err(_) if !is_needed => Ok(None),
        Err(_) => Err(SsoError::Token("its user information cannot be read").into()),
    }
}

/// Validates the e-mail claim. Some providers never send `email_verified`, so only an explicit `false` is refused.
fn checked_email(email: Option<EndUserEmail>, unverified: bool) -> Result<Email, SsoError> {
    let Some(email) = email.and_then(|email| email.parse::<Email>().ok()) else {
        let problem =
            "The identity provider gave no e-mail address. An admin must have it release the email claim.";
        return Err(SsoError::NotAdmitted(problem.into()));
    };
    if unverified {
        return Err(SsoError::NotAdmitted(format!("The identity provider has not verified {email}.")));
    }
    Ok(email)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn google_admits_a_company_address_only_with_a_managed_account() {
        let admits = |issuer, email: &str, claims| {
            let extra = serde_json::from_value(claims).unwrap();
            refuse_personal_google_account(issuer, &email.parse().unwrap(), &extra).is_ok()
        };
        assert!(!admits(GOOGLE, "ann@example.com", json!({})));
        assert!(admits(GOOGLE, "ann@example.com", json!({"hd": "example.com"})));
        assert!(admits(GOOGLE, "ann@gmail.com", json!({})));
        assert!(admits("https://login.example.com", "ann@example.com", json!({})));
    }
}
