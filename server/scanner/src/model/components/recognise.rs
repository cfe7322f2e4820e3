//! Reads names and versions from headers, from `meta` elements, and from the addresses and banners of scripts.

use std::sync::LazyLock;

use regex::Regex;

use super::{Advisories, advisories::canonical, version::Version};
use crate::model::Response;

const MAX_COMPONENTS: usize = 20;
const BANNER_BYTES: usize = 600;
const VERSION: &str = r"([0-9]+\.[0-9]+(?:\.[0-9]+){0,2}(?:-(?:alpha|beta|rc)\.?[0-9]*)?)";
/// Worth naming, though no advisory for them is built in.
const LIBRARIES: &[&str] =
    &["backbone", "d3", "htmx", "jquery-migrate", "knockout", "react", "react-dom", "vue"];

pub(crate) struct Component {
    pub name: String,
    pub version: Version,
    /// Where it was seen, as a phrase.
    pub place: String,
    /// The words that show it.
    pub sign: String,
}

/// Each gives a name and then a version.
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"(?:^|[ ,])([A-Za-z][A-Za-z0-9._!-]{1,30})[/ ]v?VERSION",
        r"(?:^|/)([A-Za-z][A-Za-z0-9._-]{1,30}?)[-@/.]v?VERSION(?:/|(?:\.[a-z]+)*\.js$)",
        r"(?m)^[/*! \t]*(?:@license )?([A-Za-z][A-Za-z0-9.]{1,20}(?: UI| Migrate)?)(?: JavaScript Library| -)? v?VERSION",
    ]
    .map(|pattern| Regex::new(&pattern.replace("VERSION", VERSION)).expect("a valid pattern"))
});

pub(crate) fn recognise(response: &Response, advisories: &Advisories) -> Vec<Component> {
    let [product, address, banner] = &*PATTERNS;
    let mut found = Vec::new();
    // A file's name can be anything, so only those of known libraries count.
    let mut read = |pattern: &Regex, text: &str, place: &str, must_be_known: bool| {
        for seen in pattern.captures_iter(text).take(MAX_COMPONENTS) {
            let name = canonical(&seen[1]);
            if found.len() < MAX_COMPONENTS
                && (!must_be_known || advisories.knows(&name) || LIBRARIES.contains(&name.as_str()))
            {
                let (version, sign) =
                    (Version(seen[2].into()), seen[0].trim_matches([' ', ',', '\t']).into());
                found.push(Component { name, version, place: place.into(), sign });
            }
        }
    };
    for name in ["server", "x-powered-by", "x-generator"] {
        response
            .header_values(name)
            .for_each(|value| read(product, &value, &format!("the {name} header"), false));
    }
    if response.is_page() {
        response
            .page()
            .generators
            .iter()
            .for_each(|value| read(product, value, "the generator element", false));
        for script in response.page().parts.iter().filter(|part| part.element == "script") {
            read(
                address,
                script.written.split('?').next().unwrap_or_default(),
                "the address of a script",
                true,
            );
        }
    } else if response.status.is_success() && response.is_script() {
        read(
            banner,
            &response.text[..response.text.floor_char_boundary(BANNER_BYTES)],
            "the script's first lines",
            true,
        );
    }
    found
}
