//! Exchanges an authorization code for tokens, at the provider's token endpoint.

use futures::future::BoxFuture;
use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientSecret, HttpRequest, HttpResponse, PkceCodeVerifier,
    RequestTokenError,
    core::{CoreClientAuthMethod, CoreTokenResponse},
};
use parapet_entity::sso_provider;
use serde_json::Value;

use super::{
    attempt::Attempt,
    proposal::client_secret,
    provider::{GuardedClient, Provider},
};
use crate::{Error, Platform, Result, SsoError, error::quoted};

/// The errors with which providers refuse a client's id, its secret, or the way in which they were sent.
const CLIENT_REFUSALS: [&str; 2] = ["invalid_client", "unauthorized_client"];

pub(super) async fn exchange(
    platform: &Platform,
    provider: &Provider,
    settings: &sso_provider::Model,
    attempt: &Attempt,
    code: String,
) -> Result<CoreTokenResponse> {
    let secret = client_secret(platform, settings).map(ClientSecret::new).ok_or_else(|| {
        SsoError::Unusable("Its client secret cannot be decrypted. An admin must enter it again.".into())
    })?;

    let http = TokenClient(&provider.http);
    for auth_type in auth_types(provider) {
        let client = provider.client(settings, Some(secret.clone()))?.set_auth_type(auth_type);
        let request = client.exchange_code(AuthorizationCode::new(code.clone())).map_err(Error::internal)?;
        let request = request.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier.clone()));
        let error = match request.request_async(&http).await {
            Ok(tokens) => return Ok(tokens),
            Err(RequestTokenError::ServerResponse(refusal))
                if CLIENT_REFUSALS.contains(&refusal.error().as_ref()) =>
            {
                continue;
            }
            Err(RequestTokenError::ServerResponse(refusal)) => {
                SsoError::Denied(quoted(refusal.error().as_ref()))
            }
            Err(RequestTokenError::Request(error)) => error,
            Err(RequestTokenError::Parse(fault, _)) => {
                let cause = fault.to_string();
                SsoError::Malformed(
                    cause.split_whitespace().take(30).map(quoted).collect::<Vec<_>>().join(" "),
                )
            }
            Err(RequestTokenError::Other(_)) => SsoError::Malformed("it is not JSON".into()),
        };
        return Err(error.into());
    }
    Err(SsoError::Unusable("It does not accept the client ID and secret.".into()).into())
}

/// The ways to send the client secret, in the order to try them. A provider lists all that it supports, but a client
/// can be registered for only one.
fn auth_types(provider: &Provider) -> Vec<AuthType> {
    let Some(methods) = provider.metadata.token_endpoint_auth_methods_supported() else {
        return vec![AuthType::BasicAuth];
    };
    match (
        methods.contains(&CoreClientAuthMethod::ClientSecretBasic),
        methods.contains(&CoreClientAuthMethod::ClientSecretPost),
    ) {
        (true, true) => vec![AuthType::BasicAuth, AuthType::RequestBody],
        (true, false) => vec![AuthType::BasicAuth],
        (false, _) => vec![AuthType::RequestBody],
    }
}

/// Removes `expires_in` from the response. Parapet does not use it, and some providers send it as a string, which
/// the library refuses.
struct TokenClient<'a>(&'a GuardedClient);

impl<'c> AsyncHttpClient<'c> for TokenClient<'_> {
    type Error = SsoError;
    type Future = BoxFuture<'c, Result<HttpResponse, SsoError>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move { Ok(self.0.call(request).await?.map(without_lifetime)) })
    }
}

fn without_lifetime(body: Vec<u8>) -> Vec<u8> {
    let Ok(Value::Object(mut fields)) = serde_json::from_slice(&body) else { return body };
    fields.remove("expires_in");
    Value::Object(fields).to_string().into_bytes()
}
