//! An identity provider's public documents, read through the egress guard.
//!
//! Nothing is cached. A sign-in is rare enough to afford it, a new key works at once on every server, and a
//! withdrawn one is never trusted again.

use futures::future::BoxFuture;
use openidconnect::{
    AsyncHttpClient, ClientId, ClientSecret, EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest,
    HttpResponse, RedirectUrl,
    core::{CoreClient, CoreJsonWebKeySet, CoreProviderMetadata},
    http::{Request, header::ACCEPT},
};
use parapet_entity::sso_provider;
use parapet_scanner::ReadError;
use serde::{Deserialize, de::DeserializeOwned};

use super::{callback_url, fields};
use crate::{Error, Platform, Result, SsoError, error::quoted};

pub(super) const DISCOVERY_PATH: &str = "/.well-known/openid-configuration";

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// The only HTTP client that `openidconnect` is given.
pub(super) struct Guarded(Platform);

impl<'c> AsyncHttpClient<'c> for Guarded {
    type Error = SsoError;
    type Future = BoxFuture<'c, Result<HttpResponse, SsoError>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let address = quoted(request.uri().to_string().split('?').next().unwrap_or_default());
            match self.0.egress.call(request, self.0.now()).await {
                Ok(answer) if answer.status().is_server_error() || answer.status() == 429 => {
                    Err(SsoError::Unavailable(format!("{address} answers {}.", answer.status().as_u16())))
                }
                Ok(answer) => Ok(answer),
                Err(ReadError::Unreachable(cause)) => {
                    Err(SsoError::Unavailable(format!("{address} could not be read: {cause}.")))
                }
                Err(error) => Err(SsoError::Unusable(error.to_string())),
            }
        })
    }
}

pub(super) struct Provider {
    pub http: Guarded,
    pub metadata: CoreProviderMetadata,
    /// Whether it promises to name itself in its answers, as RFC 9207 has it.
    pub names_itself: bool,
}

#[derive(Deserialize)]
struct Discovery {
    #[serde(flatten)]
    metadata: CoreProviderMetadata,
    authorization_response_iss_parameter_supported: Option<bool>,
}

impl Provider {
    /// `issuer` has passed [`fields::issuer`]. The document may spell it with a final slash.
    pub async fn discover(platform: &Platform, issuer: &str) -> Result<Self, SsoError> {
        let http = Guarded(platform.clone());
        let address = format!("{issuer}{DISCOVERY_PATH}");
        let found: Discovery = read(&http, &address, "an OpenID Connect discovery document").await?;
        let metadata = found.metadata;
        if !fields::is_issuer(metadata.issuer(), issuer) {
            let named = quoted(metadata.issuer());
            return Err(SsoError::Unusable(format!("Its discovery document names another issuer, {named}.")));
        }
        // The guard never sees this one: the browser is sent there.
        let scheme = metadata.authorization_endpoint().url().scheme();
        if scheme != "https" && scheme != metadata.issuer().url().scheme() {
            return Err(SsoError::Unusable("Its authorization endpoint does not use HTTPS.".into()));
        }
        if metadata.token_endpoint().is_none() {
            return Err(SsoError::Unusable("It has no token endpoint, which the code flow needs.".into()));
        }
        let names_itself = found.authorization_response_iss_parameter_supported == Some(true);
        Ok(Self { http, metadata, names_itself })
    }

    pub async fn of(platform: &Platform, settings: &sso_provider::Model) -> Result<Self> {
        let provider = Self::discover(platform, &fields::issuer(&settings.issuer)?).await?;
        if **provider.metadata.issuer() != settings.issuer {
            return Err(SsoError::Unusable("It has changed the spelling of its issuer.".into()).into());
        }
        Ok(provider)
    }

    pub async fn keys(&self) -> Result<CoreJsonWebKeySet, SsoError> {
        read(&self.http, self.metadata.jwks_uri().url().as_str(), "a set of signing keys").await
    }

    pub fn client(&self, settings: &sso_provider::Model, secret: Option<ClientSecret>) -> Result<Client> {
        let callback = RedirectUrl::new(callback_url(&self.http.0, settings)).map_err(Error::internal)?;
        let id = ClientId::new(settings.client_id.clone());
        Ok(CoreClient::from_provider_metadata(self.metadata.clone(), id, secret).set_redirect_uri(callback))
    }
}

/// An error repeats nothing of the body, which may come from any host that the guard admits.
async fn read<T: DeserializeOwned>(http: &Guarded, address: &str, what: &str) -> Result<T, SsoError> {
    let unusable = |problem: String| SsoError::Unusable(format!("{} {problem}.", quoted(address)));
    let request = Request::get(address).header(ACCEPT, "application/json").body(Vec::new());
    let answer = http.call(request.map_err(|_| unusable("is not a usable address".into()))?).await?;
    match answer.status().as_u16() {
        200 => serde_json::from_slice(answer.body()).map_err(|_| unusable(format!("is not {what}"))),
        300..400 => Err(unusable("redirects, and redirects are not followed".into())),
        status => Err(unusable(format!("answers {status}"))),
    }
}
