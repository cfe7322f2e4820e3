//! Targets and their proofs of ownership.

use async_graphql::{Enum, ID, InputObject, MaybeUndefined, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::targets;

use super::{
    Expectations, TargetAuthInput, Writes, each,
    headers::{HeaderInput, by_name},
};

/// How much a target matters to the business.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "targets::Importance")]
pub enum Importance {
    /// Its findings rank lower among the priorities.
    Low,
    /// The default, which leaves the rank of its findings as it is.
    Medium,
    /// Its findings rank higher among the priorities.
    High,
    /// Its findings get the greatest lift among the priorities.
    Critical,
}

/// A way to prove ownership.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "targets::ProofMethod")]
pub enum ProofMethod {
    /// A TXT record, which covers a domain with its subdomains.
    Dns,
    /// A well-known file, which covers its origin.
    File,
    /// A meta tag on the front page, which covers its origin.
    Meta,
}

/// Where a proof stands.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "targets::ProofStatus")]
pub enum ProofStatus {
    /// The token has never been found.
    Unproven,
    /// The last check found the token.
    Proven,
    /// The last check did not, but the proof holds for a grace period.
    Failing,
    /// The grace period ran out.
    Lapsed,
}

/// What came of looking for the token in one place.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "targets::Sighting")]
pub enum Sighting {
    /// The token is there.
    Found,
    /// The token is not there, or not in a way that proves anything.
    Absent,
    /// The resolver or the host gave no verdict.
    Unknown,
}

/// An application that the organisation scans.
#[derive(SimpleObject)]
pub struct Target {
    /// Its opaque id, which never changes.
    id: ID,
    /// The application's address. A scan of exactly this URL uses the target's settings.
    url: String,
    /// Its labels, in lower case.
    tags: Vec<String>,
    /// How much it matters to the business. It weighs in the priority of its findings.
    importance: Importance,
    /// Further origins that its scans crawl and probe.
    origins: Vec<String>,
    /// Origins that a login may pass through, and that are never probed.
    load_only_origins: Vec<String>,
    /// What its scans write by default, and the most that they may. Null sets no ceiling, and the default is `CREATE`.
    writes: Option<Writes>,
    /// Patterns of all that is scanned, unless a scan gives its own. Empty for everything.
    include: Vec<String>,
    /// Patterns of what no scan of it requests or probes.
    exclude: Vec<String>,
    /// Values for the parameters of operations, such as `owner=alice`.
    values: Vec<String>,
    /// What its scans and previews must achieve, unless they state their own.
    expect: Expectations,
    /// The SHA-256 fingerprints of certificates that are sent credentials although they are not valid.
    certificate_fingerprints: Vec<String>,
    /// Whether credentials are saved. They are never shown.
    has_credentials: bool,
    /// When it was added.
    created_at: DateTime<Utc>,
    /// Whether every one of `proofs` holds.
    verified: bool,
    /// What the organisation publishes as proof. It is the same for all its targets.
    token: String,
    /// One for the target's own origin, then one for each of `origins`.
    proofs: Vec<Proof>,
    /// The extra headers. Their values are never shown.
    extra_header_names: Vec<String>,
    /// Whether a client certificate is saved. It is never shown.
    has_client_certificate: bool,
}

impl From<targets::Target> for Target {
    fn from(target: targets::Target) -> Self {
        Self {
            id: target.id.into(),
            url: target.url,
            tags: target.tags,
            importance: target.importance.into(),
            origins: target.origins,
            load_only_origins: target.load_only_origins,
            writes: target.writes.map(Into::into),
            include: target.include,
            exclude: target.exclude,
            values: target.values,
            expect: target.expect.into(),
            certificate_fingerprints: target.certificate_fingerprints,
            has_credentials: target.has_credentials,
            created_at: target.created_at,
            verified: target.verified,
            token: target.token,
            proofs: each(target.proofs),
            extra_header_names: target.extra_header_names,
            has_client_certificate: target.has_client_certificate,
        }
    }
}

/// The proof that the organisation controls one origin.
#[derive(SimpleObject)]
pub struct Proof {
    /// The scheme, host and port that it is for.
    origin: String,
    /// Whether the token has been found, and still is.
    status: ProofStatus,
    /// How it is proven, for as long as the proof holds.
    method: Option<ProofMethod>,
    /// The domain that a DNS record proves, with its subdomains.
    domain: Option<String>,
    /// When the token was last looked for. Null for never.
    checked_at: Option<DateTime<Utc>>,
    /// When the token was last found.
    confirmed_at: Option<DateTime<Utc>>,
    /// What the last check saw.
    observations: Vec<Observation>,
    /// Where to publish the token.
    challenge: Challenge,
}

impl From<targets::Proof> for Proof {
    fn from(proof: targets::Proof) -> Self {
        let targets::Challenge { dns_name, file_url, value, meta_tag } = proof.challenge;
        Self {
            origin: proof.origin,
            status: proof.status.into(),
            method: proof.method.map(Into::into),
            domain: proof.domain,
            checked_at: proof.checked_at,
            confirmed_at: proof.confirmed_at,
            observations: each(proof.observations),
            challenge: Challenge { dns_name, file_url, value, meta_tag },
        }
    }
}

/// What one method saw.
#[derive(SimpleObject)]
pub struct Observation {
    /// Where the token was looked for.
    method: ProofMethod,
    /// Whether it was there.
    result: Sighting,
    /// What was seen, in words.
    detail: String,
}

impl From<targets::Observation> for Observation {
    fn from(seen: targets::Observation) -> Self {
        Self { method: seen.method.into(), result: seen.result.into(), detail: seen.detail }
    }
}

/// Where to publish the token for one origin. Any one of the three places is enough.
#[derive(SimpleObject)]
pub struct Challenge {
    /// The name of the TXT record. An IP address has none.
    dns_name: Option<String>,
    /// The address at which to serve a text file that has `value` as a line.
    file_url: String,
    /// The value of the TXT record, or a line of the file.
    value: String,
    /// For the `<head>` of the origin's front page.
    meta_tag: String,
}

/// A target to add.
#[derive(InputObject)]
pub struct CreateTargetInput {
    /// A scan of this URL uses the target's origins and credentials.
    url: String,
    /// Up to 20 labels, kept in lower case.
    tags: Option<Vec<String>>,
    /// `MEDIUM` unless given.
    importance: Option<Importance>,
    /// Up to 10 further origins to crawl and probe. Each needs its own proof.
    origins: Option<Vec<String>>,
    /// Up to 10 origins that a login may pass through, and that are never probed.
    load_only_origins: Option<Vec<String>>,
    /// What its scans write by default, and the most that they may. Unless given, there is no ceiling.
    writes: Option<Writes>,
    /// Up to 100 patterns of all that is scanned, unless a scan gives its own.
    include: Option<Vec<String>>,
    /// Up to 100 patterns of what no scan of it requests or probes, such as `POST /checkout`.
    exclude: Option<Vec<String>>,
    /// Up to 100 values for the parameters of operations, such as `owner=alice`.
    values: Option<Vec<String>>,
    /// What its scans and previews must achieve, unless they state their own.
    expect: Option<Expectations>,
    /// Up to 10 SHA-256 fingerprints of certificates that are sent credentials although they are not valid.
    certificate_fingerprints: Option<Vec<String>>,
    /// Credentials for scans that give none.
    auth: Option<TargetAuthInput>,
    /// For an access proxy in front of the target.
    extra_headers: Option<Vec<HeaderInput>>,
    /// As PEM.
    #[graphql(secret)]
    client_certificate: Option<String>,
    /// The private key of `clientCertificate`, as PEM, unless that text holds it too.
    #[graphql(secret)]
    client_key: Option<String>,
}

impl From<CreateTargetInput> for targets::NewTarget {
    fn from(input: CreateTargetInput) -> Self {
        Self {
            url: input.url,
            tags: input.tags,
            importance: input.importance.map(Into::into),
            origins: input.origins,
            load_only_origins: input.load_only_origins,
            writes: input.writes.map(Into::into),
            include: input.include,
            exclude: input.exclude,
            values: input.values,
            expect: input.expect.map(Into::into),
            certificate_fingerprints: input.certificate_fingerprints,
            auth: input.auth.map(Into::into),
            extra_headers: input.extra_headers.map(by_name),
            client_certificate: input.client_certificate,
            client_key: input.client_key,
        }
    }
}

/// Changes to a target. What is left out stays as it is.
#[derive(InputObject)]
pub struct UpdateTargetInput {
    /// A different URL drops the saved credentials, extra headers, client certificate and fingerprints.
    url: Option<String>,
    /// In place of its labels: up to 20, kept in lower case.
    tags: Option<Vec<String>>,
    /// How much it matters to the business.
    importance: Option<Importance>,
    /// In place of its further origins to crawl and probe: up to 10, each needing its own proof.
    origins: Option<Vec<String>>,
    /// In place of the origins that a login may pass through, and that are never probed: up to 10.
    load_only_origins: Option<Vec<String>>,
    /// What its scans write by default, and the most that they may; `null` removes the ceiling.
    writes: MaybeUndefined<Writes>,
    /// In place of the patterns of all that is scanned, unless a scan gives its own: up to 100.
    include: Option<Vec<String>>,
    /// In place of the patterns of what no scan of it requests or probes: up to 100.
    exclude: Option<Vec<String>>,
    /// Up to 100 values for the parameters of operations, such as `owner=alice`.
    values: Option<Vec<String>>,
    /// In place of what its scans must achieve; `null` or `{}` removes that.
    expect: MaybeUndefined<Expectations>,
    /// In place of its pinned certificates: up to 10. With a new one, give the saved secrets again.
    certificate_fingerprints: Option<Vec<String>>,
    /// Replaces the saved credentials; `null` or `{}` removes them.
    auth: MaybeUndefined<TargetAuthInput>,
    /// Replaces the extra headers; `null` or `[]` removes them.
    extra_headers: MaybeUndefined<Vec<HeaderInput>>,
    /// Replaces the client certificate and its key; `null` or an empty text removes both.
    #[graphql(secret)]
    client_certificate: MaybeUndefined<String>,
    /// The private key of `clientCertificate`, as PEM, unless that text holds it too.
    #[graphql(secret)]
    client_key: Option<String>,
}

impl From<UpdateTargetInput> for targets::TargetChanges {
    fn from(input: UpdateTargetInput) -> Self {
        Self {
            url: input.url,
            tags: input.tags,
            importance: input.importance.map(Into::into),
            origins: input.origins,
            load_only_origins: input.load_only_origins,
            writes: null_as_empty(input.writes, |writes| Some(writes.into())),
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

fn null_as_empty<T, U: Default>(given: MaybeUndefined<T>, read: impl FnOnce(T) -> U) -> Option<U> {
    (!given.is_undefined()).then(|| given.take().map(read).unwrap_or_default())
}
