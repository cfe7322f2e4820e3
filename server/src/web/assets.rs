//! Serves the files that the build script embedded, under a path that contains a hash of their contents.

use axum::{
    http::{
        HeaderMap, StatusCode, Uri,
        header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY},
    },
    response::{IntoResponse, Redirect, Response},
};
use parapet_frontend::document::Assets;

struct Asset {
    name: &'static str,
    media_type: &'static str,
    plain: &'static [u8],
    brotli: &'static [u8],
}

// Defines `BASE` and `ASSETS`.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn manifest() -> Assets {
    Assets { base: BASE, has_wasm: ASSETS.iter().any(|asset| asset.name.ends_with(".wasm")) }
}

/// A path with another build's hash gives 404, so a cache never stores new contents under an old name.
pub async fn serve(uri: Uri, headers: HeaderMap) -> Response {
    let name = uri.path().strip_prefix(BASE).and_then(|rest| rest.strip_prefix('/'));
    let Some(asset) = ASSETS.iter().find(|asset| Some(asset.name) == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let asset_headers = [
        (CONTENT_TYPE, asset.media_type),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (VARY, "Accept-Encoding"),
    ];
    if headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).is_some_and(accepts_brotli) {
        (asset_headers, [(CONTENT_ENCODING, "br")], asset.brotli).into_response()
    } else {
        (asset_headers, asset.plain).into_response()
    }
}

/// Handles `/favicon.ico`, for responses that declare no icon, such as the API's JSON.
pub async fn icon() -> Redirect {
    Redirect::temporary(&format!("{BASE}/icon.svg"))
}

fn accepts_brotli(accept_encoding: &str) -> bool {
    accept_encoding.split(',').any(|offer| {
        let (coding, weight) = offer.split_once(';').unwrap_or((offer, ""));
        let refused = weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0));
        coding.trim().eq_ignore_ascii_case("br") && !refused
    })
}

#[cfg(test)]
mod tests {
    use super::accepts_brotli;

    #[test]
    fn brotli_is_sent_only_to_those_who_accept_it() {
        assert!(accepts_brotli("gzip, deflate, br, zstd"));
        assert!(accepts_brotli("BR;q=0.5"));
        assert!(!accepts_brotli("gzip, br; q=0"));
        assert!(!accepts_brotli("gzip"));
    }
}
