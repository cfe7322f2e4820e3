//! The inputs for adding and changing targets.

use async_graphql::{InputObject, MaybeUndefined};
use parapet_platform::targets;
use parapet_scanner::{AuthFields, Expectations, Writes};

use super::headers::{HeaderInput, by_name};

/// A target to add.
#[derive(InputObject)]
pub struct CreateTargetInput {
    /// The target's URL. A scan of this URL uses the target's origins and credentials.
    url: String,
    /// The id or name of the application that it belongs to.
    application: Option<String>,
    /// Up to 20 labels, stored in lower case.
    tags: Option<Vec<String>>,
    /// How much the target matters to the business. Defaults to `MEDIUM`.
    importance: Option<targets::Importance>,
    /// Up to 10 additional origins to crawl and probe. Each needs its own proof of ownership.
    origins: Option<Vec<String>>,
    /// Up to 10 origins that a login may pass through, and that are never probed.
    load_only_origins: Option<Vec<String>>,
    /// The default write policy for its scans, which is also the most that they may write. If omitted, there is no
    /// limit.
    writes: Option<Writes>,
    /// Up to 100 patterns that limit what is scanned, unless a scan sets its own.
    include: Option<Vec<String>>,
    /// Up to 100 patterns for what no scan of this target may request or probe, such as `POST /checkout`.
    exclude: Option<Vec<String>>,
    /// Up to 100 values for API parameters, such as `owner=alice`.
    values: Option<Vec<String>>,
    /// What its scans and previews must achieve, unless they state their own.
    expect: Option<Expectations>,
    /// Up to 10 SHA-256 fingerprints of certificates to trust with credentials even though they fail validation.
    certificate_fingerprints: Option<Vec<String>>,
    /// Credentials for scans that do not supply their own.
    auth: Option<AuthFields>,
    /// Headers for an access proxy in front of the target.
    extra_headers: Option<Vec<HeaderInput>>,
    /// A TLS client certificate, as PEM.
    #[graphql(secret)]
    client_certificate: Option<String>,
    /// The private key of `clientCertificate`, as PEM, unless `clientCertificate` includes the key.
    #[graphql(secret)]
    client_key: Option<String>,
}

impl From<CreateTargetInput> for targets::NewTarget {
    fn from(input: CreateTargetInput) -> Self {
        Self {
            application: input.application,
            url: input.url,
            tags: input.tags,
            importance: input.importance,
            origins: input.origins,
            load_only_origins: input.load_only_origins,
            writes: input.writes,
            include: input.include,
            exclude: input.exclude,
            values: input.values,
            expect: input.expect,
            certificate_fingerprints: input.certificate_fingerprints,
            auth: input.auth,
            extra_headers: input.extra_headers.map(by_name),
            client_certificate: input.client_certificate,
            client_key: input.client_key,
        }
    }
}

/// Changes to a target. Omitted fields are unchanged.
#[derive(InputObject)]
pub struct UpdateTargetInput {
    /// A URL on another origin drops the saved credentials, extra headers, client certificate and fingerprints.
    url: Option<String>,
    /// Moves it to the application with this id or name. `null` or an empty string takes it out of its application.
    application: MaybeUndefined<String>,
    /// Replaces the labels: up to 20, stored in lower case.
    tags: Option<Vec<String>>,
    /// How much it matters to the business.
    importance: Option<targets::Importance>,
    /// Replaces the additional origins to crawl and probe: up to 10. Each needs its own proof of ownership.
    /// When you add one, supply the saved secrets again.
    origins: Option<Vec<String>>,
    /// Replaces the origins that a login may pass through, and that are never probed: up to 10.
    /// When you add one, supply the saved secrets again.
    load_only_origins: Option<Vec<String>>,
    /// The default write policy for its scans, which is also the most that they may write. `null` removes the limit.
    writes: MaybeUndefined<Writes>,
    /// Replaces the patterns that limit what is scanned: up to 100. A scan can set its own instead.
    include: Option<Vec<String>>,
    /// Replaces the patterns for what no scan of this target may request or probe: up to 100.
    exclude: Option<Vec<String>>,
    /// Up to 100 values for API parameters, such as `owner=alice`.
    values: Option<Vec<String>>,
    /// Replaces what its scans must achieve; `null` or `{}` removes the expectations.
    expect: MaybeUndefined<Expectations>,
    /// Replaces the pinned certificates: up to 10. When you add a fingerprint, supply the saved secrets again.
    certificate_fingerprints: Option<Vec<String>>,
    /// Replaces the saved credentials; `null` or `{}` removes them.
    auth: MaybeUndefined<AuthFields>,
    /// Replaces the extra headers; `null` or `[]` removes them.
    extra_headers: MaybeUndefined<Vec<HeaderInput>>,
    /// Replaces the client certificate and its key; `null` or an empty string removes both.
    #[graphql(secret)]
    client_certificate: MaybeUndefined<String>,
    /// The private key of `clientCertificate`, as PEM, unless `clientCertificate` includes the key.
    #[graphql(secret)]
    client_key: Option<String>,
}

impl From<UpdateTargetInput> for targets::TargetChanges {
    fn from(input: UpdateTargetInput) -> Self {
        Self {
            url: input.url,
            tags: input.tags,
            importance: input.importance,
            origins: input.origins,
            load_only_origins: input.load_only_origins,
            writes: null_as_empty(input.writes, Some),
            application: null_as_empty(input.application, Into::into),
            include: input.include,
            exclude: input.exclude,
            values: input.values,
            expect: null_as_empty(input.expect, Into::into),
            certificate_fingerprints: input.certificate_fingerprints,
            auth: null_as_empty(input.auth, Into::into),
            extra_headers: null_as_empty(input.extra_headers, by_name),
            client_certificate: null_as_empty(input.client_certificate, Into::into),
            client_key: input.client_key,
        }
    }
}

/// Maps an omitted field to `None` (keep the value), and `null` to the empty value (remove it).
fn null_as_empty<T, U: Default>(given: MaybeUndefined<T>, read: impl FnOnce(T) -> U) -> Option<U> {
    (!given.is_undefined()).then(|| given.take().map(read).unwrap_or_default())
}
