//! Include and exclude patterns for paths, methods and parameters.

use percent_encoding::percent_decode_str;
use regex::{Regex, RegexBuilder};
use url::Url;

use super::{
    InvalidFields, collect_entries,
    invalid::{all_valid, refuse},
};

/// Each pattern is compiled to a regex and tried on every request, so their number and length are bounded.
const MAX_PATTERNS: usize = 100;
const MAX_PATTERN_LENGTH: usize = 500;
const METHODS: [&str; 8] = ["GET", "HEAD", "OPTIONS", "TRACE", "POST", "PUT", "PATCH", "DELETE"];
const PARAMETER_PREFIX: &str = "param:";

/// What a scan may request and probe.
///
/// A pattern is `[METHOD[,METHOD]] [PATH] [param:NAME]`, with at least one of the three. A path covers all below it,
/// and `*` stands for any text. A pattern with a parameter is about probing that parameter, not about the request.
#[derive(Debug, Clone, Default)]
pub struct PathRules {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

#[derive(Debug, Clone)]
struct Pattern {
    /// Empty matches any method.
    methods: Vec<String>,
    path: Regex,
    parameter: Option<Regex>,
}

impl PathRules {
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, InvalidFields> {
        let (include, exclude) = (compile("include", include), compile("exclude", exclude));
        all_valid([include.as_ref().err(), exclude.as_ref().err()])?;
        Ok(Self { include: include?, exclude: exclude? })
    }

    /// Combines these rules with a target's. The exclusions of both apply. The target's inclusions apply only if these
    /// rules have none.
    pub fn within(mut self, target: &Self) -> Self {
        self.exclude.extend(target.exclude.iter().cloned());
        if self.include.is_empty() {
            self.include.clone_from(&target.include);
        }
        self
    }

    /// A digest of the patterns that does not depend on their order.
    pub(crate) fn digest(&self) -> String {
        let written = |patterns: &[Pattern]| {
            let each = patterns.iter().map(|it| {
                format!("{:?} {} {:?}", it.methods, it.path, it.parameter.as_ref().map(Regex::as_str))
            });
            Vec::from_iter(each.collect::<std::collections::BTreeSet<_>>()).join("\n")
        };
        crate::model::digest(&[&written(&self.include), &written(&self.exclude)])
    }

    pub(crate) fn excludes(&self, method: &str, url: &Url) -> bool {
        let mut whole_requests = self.exclude.iter().filter(|pattern| pattern.parameter.is_none()).peekable();
        whole_requests.peek().is_some() && {
            let path_and_query = normalised(url);
            whole_requests.any(|pattern| pattern.covers(method, &path_and_query))
        }
    }

    /// Whether the request may be sent. A page under an included path is read whatever methods the pattern names,
    /// since its forms could not be found otherwise.
    pub(crate) fn allows(&self, method: &str, url: &Url) -> bool {
        let is_included = self.include.is_empty() || {
            let path_and_query = normalised(url);
            let is_for = |pattern: &Pattern| method == "GET" || pattern.has_method(method);
            self.include.iter().any(|pattern| is_for(pattern) && pattern.path.is_match(&path_and_query))
        };
        is_included && !self.excludes(method, url)
    }

    /// Whether a parameter of this request may be probed. For a document path or a name such as `note[title]`, a
    /// pattern can match any one step.
    pub(crate) fn allows_probing(&self, method: &str, url: &Url, name: &str) -> bool {
        let path_and_query = normalised(url);
        let covers = |pattern: &Pattern| {
            let is_named =
                |wanted: &Regex| name.split(['/', '[', ']']).chain([name]).any(|step| wanted.is_match(step));
            pattern.covers(method, &path_and_query) && pattern.parameter.as_ref().is_none_or(is_named)
        };
        (self.include.is_empty() || self.include.iter().any(covers)) && !self.exclude.iter().any(covers)
    }
}

/// Normalises the path and query as a server would, so that another encoding cannot bypass a pattern.
fn normalised(url: &Url) -> String {
    let path = percent_decode_str(url.path()).decode_utf8_lossy();
    let path: String = path.split('/').filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect();
    let query = url.query().map(|query| format!("?{}", percent_decode_str(query).decode_utf8_lossy()));
    format!("{path}{}{}", if url.path().ends_with('/') { "/" } else { "" }, query.unwrap_or_default())
}

fn compile(field: &'static str, patterns: &[String]) -> Result<Vec<Pattern>, InvalidFields> {
    if patterns.len() > MAX_PATTERNS {
        return Err(refuse(field, format!("There can be at most {MAX_PATTERNS} patterns.")));
    }
    collect_entries(field, patterns.iter().map(|text| Pattern::parse(text.trim())))
}

impl Pattern {
    fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() || text.len() > MAX_PATTERN_LENGTH {
            return Err(format!("A pattern must have 1 to {MAX_PATTERN_LENGTH} characters."));
        }
        // A regular expression taken as plain text would silently exclude nothing.
        if text.contains(['^', '\\', '|'])
            || text.contains("/.*")
            || text.starts_with(".*")
            || text.ends_with('$')
        {
            return Err(format!(
                "{text:?} looks like a regular expression. Write a path, with * for any text."
            ));
        }
        let (rest, parameter) = split_parameter(text)?;
        let (methods, path) = split_methods(rest)?;
        let path = match path.split_once("://") {
            Some((_, rest)) => rest.find('/').map_or("/", |start| &rest[start..]),
            None => path,
        };
        let path = percent_decode_str(path).decode_utf8_lossy();
        let path = path.trim_end_matches("/**").trim_end_matches("/*").trim_end_matches('/');
        let start = if path.is_empty() || path.starts_with(['/', '*']) { "" } else { "/" };
        Ok(Self {
            methods,
            path: wildcard(&format!("{start}{path}"), "(?:$|[/?;&])")?,
            parameter: parameter.map(|name| wildcard(name, r"(?:$|\[)")).transpose()?,
        })
    }

    fn has_method(&self, method: &str) -> bool {
        self.methods.is_empty() || self.methods.iter().any(|own| own == method)
    }

    fn covers(&self, method: &str, path_and_query: &str) -> bool {
        self.has_method(method) && self.path.is_match(path_and_query)
    }
}

fn split_parameter(text: &str) -> Result<(&str, Option<&str>), String> {
    let lower = text.to_ascii_lowercase();
    let starts_word = |at: &usize| *at == 0 || lower[..*at].ends_with(char::is_whitespace);
    let Some(at) = lower.match_indices(PARAMETER_PREFIX).map(|(at, _)| at).find(starts_word) else {
        return Ok((text, None));
    };
    match text[at + PARAMETER_PREFIX.len()..].trim() {
        name if name.is_empty() || name.contains([' ', ',']) => {
            Err(format!("{text:?} must end with one parameter's name, as in \"POST /search param:q\"."))
        }
        name => Ok((text[..at].trim_end(), Some(name))),
    }
}

/// Before a path, methods may be in any case. Without a path they must be in upper case, since `delete` is also a path.
fn split_methods(text: &str) -> Result<(Vec<String>, &str), String> {
    let words = |list: &str| -> Vec<String> {
        list.split([',', ' ', '\t']).filter(|word| !word.is_empty()).map(str::to_ascii_uppercase).collect()
    };
    let are_methods = |list: &str| words(list).iter().all(|word| METHODS.contains(&word.as_str()));
    if are_methods(text) && text == text.to_ascii_uppercase() {
        return Ok((words(text), ""));
    }
    let is_methods_end = |at: &usize| are_methods(&text[..*at]);
    let mut spaces = text.match_indices([' ', '\t']).map(|(at, _)| at);
    if let Some(at) = spaces.rfind(is_methods_end).filter(|at| !are_methods(&text[*at..])) {
        return check_path(text[at..].trim_start(), text).map(|path| (words(&text[..at]), path));
    }
    check_path(text, text).map(|path| (Vec::new(), path))
}

/// A space before a slash shows a mistyped method or two paths in one pattern, either of which would match nothing.
fn check_path<'a>(path: &'a str, pattern: &str) -> Result<&'a str, String> {
    if path.contains(" /") || path.contains(",/") {
        return Err(format!(
            "{pattern:?} is not one pattern. Write one path, after any methods ({}), as in \"POST /checkout\".",
            METHODS.join(", ")
        ));
    }
    Ok(path)
}

fn wildcard(text: &str, ending: &str) -> Result<Regex, String> {
    let parts: Vec<_> = text.split('*').map(regex::escape).collect();
    RegexBuilder::new(&format!("^{}{ending}", parts.join(".*")))
        .case_insensitive(true)
        .dot_matches_new_line(true)
        .build()
        .map_err(|_| "A pattern has too many wildcards.".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(path: &str) -> Url {
        Url::parse(&format!("http://localhost{path}")).unwrap()
    }

    fn excluding(pattern: &str) -> PathRules {
        PathRules::new(&[], &[pattern.into()]).unwrap()
    }

    #[test]
    fn a_pattern_covers_its_path_in_every_spelling_and_no_neighbour() {
        for pattern in ["/admin", "admin/", " /admin/* ", "/admin/**", "https://shop.example/admin"] {
            let rules = excluding(pattern);
            for path in ["/admin", "/admin/users/7", "/Admin?tab=1", "/%61dmin/", "//admin", "/admin;id=1"] {
                assert!(!rules.allows("GET", &url(path)), "{pattern} {path}");
            }
            assert!(["/", "/administer", "/shop/admin"].iter().all(|path| rules.allows("GET", &url(path))));
        }
        let rules = PathRules::new(&["/api".into()], &["*.pdf".into(), "/api/*/export".into()]).unwrap();
        let allowed =
            ["/api/a", "/shop", "/api/a.pdf", "/api/7/export"].map(|path| rules.allows("GET", &url(path)));
        assert_eq!(allowed, [true, false, false, false]);
    }

    #[test]
    fn a_method_narrows_a_pattern_to_those_requests() {
        for pattern in ["POST,PUT /cart", "post, put  /cart/", "POST PUT cart", "POST,PUT"] {
            let allowed =
                ["GET", "POST", "PUT"].map(|method| excluding(pattern).allows(method, &url("/cart/1")));
            assert_eq!(allowed, [true, false, false], "{pattern}");
        }
        assert!(!excluding("delete").allows("GET", &url("/delete")));
        assert!(!excluding("/my files").allows("GET", &url("/my%20files/a")));

        let only_posts = PathRules::new(&["POST /cart".into()], &[]).unwrap();
        assert!(only_posts.allows("GET", &url("/cart")) && !only_posts.allows("PUT", &url("/cart")));
        assert!(only_posts.allows_probing("POST", &url("/cart"), "q"));
        assert!(!only_posts.allows_probing("GET", &url("/cart"), "q"));
    }

    #[test]
    fn a_parameter_is_kept_from_probes_while_its_request_is_sent() {
        let rules = excluding("POST /mail param:to*");
        assert!(rules.allows("POST", &url("/mail")));
        let probed = ["to", "To[0]", "/message/to_address", "photo"];
        assert_eq!(
            probed.map(|name| rules.allows_probing("POST", &url("/mail"), name)),
            [false, false, false, true]
        );
        assert!(!rules.allows_probing("POST", &url("/mail"), "letter[to]"));
        assert!(rules.allows_probing("GET", &url("/mail"), "to"));
        assert!(!excluding("param: to").allows_probing("GET", &url("/any"), "to"));
    }

    #[test]
    fn a_pattern_that_would_match_nothing_is_refused() {
        for pattern in ["^/admin/.*", "PSOT /cart", "/a /b", "/a,/b", "/cart param:", "param:a,b", " "] {
            assert_eq!(PathRules::new(&[], &[pattern.into()]).unwrap_err().field, "exclude", "{pattern}");
        }
    }

    #[test]
    fn a_targets_exclusions_hold_whatever_the_scan_includes() {
        let target = PathRules::new(&["/shop".into()], &["/admin/mail".into()]).unwrap();
        let rules = PathRules::new(&["/admin".into()], &[]).unwrap().within(&target);
        assert_eq!(
            ["/admin", "/admin/mail", "/shop"].map(|path| rules.allows("GET", &url(path))),
            [true, false, false]
        );
    }
}
