//! Patterns that narrow a scan to some paths, or keep it from others.

use percent_encoding::percent_decode_str;
use regex::{RegexSet, RegexSetBuilder};
use url::Url;

const MOST_PATTERNS: usize = 100;
const LONGEST: usize = 500;

/// Which paths a scan may ask for. A pattern covers its path and all below it, and `*` stands for any text.
#[derive(Debug, Clone, Default)]
pub struct PathRules {
    include: RegexSet,
    exclude: RegexSet,
}

/// What is wrong with a pattern.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct PatternError {
    /// `include` or `exclude`.
    pub field: &'static str,
    pub message: String,
}

impl PathRules {
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, PatternError> {
        Ok(Self { include: compile("include", include)?, exclude: compile("exclude", exclude)? })
    }

    pub(crate) fn narrows(&self) -> bool {
        !self.include.is_empty()
    }

    pub(crate) fn excludes(&self, url: &Url) -> bool {
        !self.exclude.is_empty() && self.exclude.is_match(&address(url))
    }

    pub(crate) fn allows(&self, url: &Url) -> bool {
        !self.excludes(url) && (!self.narrows() || self.include.is_match(&address(url)))
    }
}

/// The path and the query as a server reads them, so that another spelling does not slip past a pattern.
fn address(url: &Url) -> String {
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    let path: String = path.split('/').filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect();
    let query = url.query().map(|query| format!("?{}", percent_decode_str(query).decode_utf8_lossy()));
    format!("{path}{}{}", if url.path().ends_with('/') { "/" } else { "" }, query.unwrap_or_default())
}

fn compile(field: &'static str, patterns: &[String]) -> Result<RegexSet, PatternError> {
    let refuse = |message: String| PatternError { field, message };
    if patterns.len() > MOST_PATTERNS {
        return Err(refuse(format!("There can be at most {MOST_PATTERNS} patterns.")));
    }
    let expressions: Result<Vec<_>, _> = patterns.iter().map(|text| expression(text.trim())).collect();
    let mut set = RegexSetBuilder::new(expressions.map_err(refuse)?);
    set.case_insensitive(true).dot_matches_new_line(true);
    set.build().map_err(|_| refuse("The patterns are too long in all.".into()))
}

fn expression(pattern: &str) -> Result<String, String> {
    if pattern.is_empty() || pattern.len() > LONGEST {
        return Err(format!("A pattern must have 1 to {LONGEST} characters."));
    }
    // Read as plain text, an expression would exclude nothing, and nobody would notice.
    if pattern.contains(['^', '\\', '|'])
        || pattern.contains("/.*")
        || pattern.starts_with(".*")
        || pattern.ends_with('$')
    {
        return Err(format!(
            "{pattern:?} looks like a regular expression. Write a path, with * for any text."
        ));
    }
    let path = match pattern.split_once("://") {
        Some((_, rest)) => rest.find('/').map_or("/", |start| &rest[start..]),
        None => pattern,
    };
    let path = percent_decode_str(path).decode_utf8_lossy();
    let path = path.trim_end_matches("/**").trim_end_matches("/*").trim_end_matches('/');
    let start = if path.is_empty() || path.starts_with(['/', '*']) { "" } else { "/" };
    let parts: Vec<_> = path.split('*').map(regex::escape).collect();
    Ok(format!("^{start}{}(?:$|[/?;&])", parts.join(".*")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_its_path_in_every_spelling_and_no_neighbour() {
        let url = |path: &str| Url::parse(&format!("http://localhost{path}")).unwrap();
        for pattern in ["/admin", "admin/", " /admin/* ", "/admin/**", "https://shop.example/admin"] {
            let rules = PathRules::new(&[], &[pattern.into()]).unwrap();
            for path in ["/admin", "/admin/users/7", "/Admin?tab=1", "/%61dmin/", "//admin", "/admin;id=1"] {
                assert!(!rules.allows(&url(path)), "{pattern} {path}");
            }
            assert!(["/", "/administer", "/shop/admin"].iter().all(|path| rules.allows(&url(path))));
        }
        let rules = PathRules::new(&["/api".into()], &["*.pdf".into(), "/api/*/export".into()]).unwrap();
        let allowed = ["/api/a", "/shop", "/api/a.pdf", "/api/7/export"].map(|path| rules.allows(&url(path)));
        assert_eq!(allowed, [true, false, false, false]);
        assert_eq!(PathRules::new(&[], &["^/admin/.*".into()]).unwrap_err().field, "exclude");
    }
}
