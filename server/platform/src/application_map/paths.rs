//! The parts of a URL's path, by which a target covers what lies under it.

use url::{Url, form_urlencoded};

/// A target such as `/shop/index.php` stands for its whole folder, as it does in a scan's scope.
pub(crate) fn scope_segments(url: &Url) -> Vec<String> {
    let mut segments = segments(url);
    let extension = segments.last().and_then(|last| last.rsplit_once('.')).map(|(_, extension)| extension);
    let is_file = extension.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_alphabetic()));
    if is_file && !url.path().ends_with('/') {
        segments.pop();
    }
    segments
}

/// Splits the path as a server might interpret it, so that an alternative spelling cannot escape a target's rules.
pub(crate) fn segments(url: &Url) -> Vec<String> {
    // Use the form decoder for percent-decoding, after escaping the characters that are special in forms.
    let path = url.path().replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    let decoded: String = form_urlencoded::parse(path.as_bytes()).map(|(text, _)| text).collect();
    let names = decoded.split('/').filter_map(|segment| segment.split(';').next());
    names.filter(|name| !name.is_empty()).map(str::to_lowercase).collect()
}
