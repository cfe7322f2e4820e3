//! The data types that every layer shares: plans, requests, pages, endpoints, findings and the coverage ledger. Nothing
//! here uses the network.

pub(crate) mod components;
mod description;
mod endpoint;
mod grouping;
mod html;
mod http;
mod intent;
mod marker;
mod node;
mod notation;
mod plan;
mod report;
pub(crate) mod script;
pub(crate) mod serialised;
pub(crate) mod shape;
mod site;
pub mod text;
pub(crate) mod wording;

pub use self::{
    components::{Advisories, AdvisoryMatch, FeedError, Technology},
    description::{Description, MAX_DESCRIPTION_BYTES},
    http::{
        CertificateFault,
        retry_after::retry_after,
        url_tokens::{has_masked_token, mask_tokens},
    },
    marker::{digest, fingerprint, marker},
    node::{Budget, Members, Node},
    notation::{YamlError, decode_text, read_yaml, write_yaml},
    plan::*,
    report::*,
};
pub(crate) use self::{
    description::{
        AccessRequirement, Location, Operation, OperationBody, Parameter, Style, TokenLocation, UniqueValue,
        is_graphql_path, pattern,
    },
    endpoint::{
        Attachment, Body, Endpoint, FormTraits, IN_URL, Input, InputPlace, OperationInfo, RequestExtras,
        SegmentSlot, USUAL_HEADERS, Value, document,
    },
    grouping::Grouping,
    html::{
        ANY_SEARCH, ANY_TEXT, Control, Field, FieldKind, Form, MAX_FIELDS, Page, PageLink, Tree, last_pages,
        lasting_values, markup, plausible, refresh_target, trash_views,
    },
    http::{
        ACCEPT_JSON, Identity, MASK, Purpose, Request, Response, Scope, Secrets, SentCredentials, Truncation,
        WebSocketSetup, as_requested, cookies,
        decoded::from_base64,
        json::{self, objects_in, reports_failure},
        retry_after::http_date,
    },
    intent::{DeleteRoute, FormEffect, FormUndo, Intent, Undo, WriteClass},
    marker::{FRESH_MARKER, FRESH_MARKER_PATTERN, find_marker, record_marker},
    notation::read_generated_yaml,
    shape::is_asset,
    site::Site,
    wording::{
        Concept, ConceptSet, is_about_admins, is_destructive_button, is_destructive_name, is_logout,
        is_password_name, words,
    },
};
