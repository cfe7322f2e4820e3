//! Parses a page to find the HTML context of a piece of text, and whether a browser would run it there.

use crate::model::{
    markup::{Tag, Token, tokens},
    script::{Syntax, syntax_at},
};

const RAW_TEXT: &[&str] = &["title", "textarea", "style", "xmp", "iframe", "noembed", "noscript"];

/// The HTML context in which a piece of text appears.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum HtmlContext {
    Text,
    /// Inside an element, such as `textarea`, that only its own end tag closes.
    RawText(String),
    Comment,
    /// As a tag's or an attribute's name.
    Tag,
    Attribute,
    /// In an attribute that a browser navigates to.
    NavigationUrl,
    /// In the URL of a script.
    Source,
    /// In the `base` element, against which relative URLs are resolved, including those of scripts.
    Base,
    /// In the action URL of a form.
    FormAction,
    Script(Syntax),
    /// In an event handler or a `javascript:` URL.
    Handler(Syntax),
}

impl HtmlContext {
    /// Whether breaking out of this context needs a quote, a space or an angle bracket.
    pub fn is_plain_text(&self) -> bool {
        match self {
            Self::RawText(element) => element != "style",
            other => matches!(other, Self::Text | Self::Comment | Self::Attribute),
        }
    }
}

/// Each distinct context in which `needle` occurs in the page.
pub(crate) fn html_contexts(html: &str, needle: &str) -> Vec<HtmlContext> {
    let mut found = Vec::new();
    // With an `&` in the page, the needle may be hidden behind character references.
    if html.contains(needle) || html.contains('&') {
        collect(html, needle, true, &mut found);
    }
    found
}

/// Whether a browser would run `code` somewhere in the page.
pub(crate) fn runs(html: &str, code: &str) -> bool {
    html_contexts(html, code).iter().any(|landing| {
        matches!(landing, HtmlContext::Script(Syntax::Code) | HtmlContext::Handler(Syntax::Code))
    })
}

/// Whether the page loads a script from a URL that begins with `start`.
pub(crate) fn loads_script(html: &str, start: &str) -> bool {
    tokens(html).any(|token| {
        matches!(token, Token::Open(tag) if runs_code(&tag) && tag.keyword("src").starts_with(start) && tag.get("integrity").is_none())
    })
}

/// Whether the page's base URL begins with `start`. Browsers only use the first `base` element with an `href`.
pub(crate) fn is_based_on(html: &str, start: &str) -> bool {
    let mut bases = tokens(html).filter_map(|token| match token {
        Token::Open(tag) if tag.name == "base" && tag.get("href").is_some() => Some(tag.keyword("href")),
        _ => None,
    });
    bases.next().is_some_and(|href| href.starts_with(start))
}

/// Whether one of the page's forms is sent to a URL that begins with `start`.
pub(crate) fn submits_to(html: &str, start: &str) -> bool {
    tokens(html).any(|token| matches!(token, Token::Open(tag) if tag.name == "form" && tag.keyword("action").starts_with(start)))
}

/// The text of each of the page's `style` elements, or of each script that runs.
pub(crate) fn contents(html: &str, element: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut is_inside = false;
    for token in tokens(html) {
        match token {
            Token::Open(tag) => is_inside = tag.name == element && (element != "script" || is_script(&tag)),
            Token::Text(text) if is_inside => found.push(text),
            _ => is_inside = false,
        }
    }
    found
}

fn collect(html: &str, needle: &str, is_outermost: bool, found: &mut Vec<HtmlContext>) {
    let mut enclosing: Option<Tag> = None;
    for token in tokens(html) {
        let mut here = Vec::new();
        match token {
            Token::Open(tag) => {
                if tag.name.contains(needle) || tag.attributes.iter().any(|(name, _)| name.contains(needle)) {
                    here.push(HtmlContext::Tag);
                }
                for (name, value) in tag.attributes.iter().filter(|(_, value)| value.contains(needle)) {
                    if name == "srcdoc" && is_outermost && tag.get("sandbox").is_none() {
                        collect(value, needle, false, &mut here);
                    }
                    here.extend(in_attribute(&tag, name, value, needle));
                }
                enclosing = Some(tag);
            }
            Token::Close(_) => enclosing = None,
            Token::Comment(text) if text.contains(needle) => here.push(HtmlContext::Comment),
            Token::Text(text) if text.contains(needle) => match &enclosing {
                Some(tag) if is_script(tag) => {
                    here.extend(syntax_at(&text, needle).into_iter().map(HtmlContext::Script))
                }
                Some(tag) if tag.name == "script" || RAW_TEXT.contains(&tag.name.as_str()) => {
                    here.push(HtmlContext::RawText(tag.name.clone()));
                }
                _ => here.push(HtmlContext::Text),
            },
            Token::Comment(_) | Token::Text(_) => {}
        }
        for landing in here {
            if !found.contains(&landing) {
                found.push(landing);
            }
        }
    }
}

fn in_attribute(tag: &Tag, name: &str, value: &str, needle: &str) -> Vec<HtmlContext> {
    let is_url = matches!(
        (tag.name.as_str(), name),
        ("a" | "area", "href")
            | ("iframe" | "frame", "src")
            | ("form", "action")
            | ("button" | "input", "formaction")
    );
    let url_script = value.trim_start().split_once(':').filter(|(scheme, _)| {
        is_url && ["javascript", "vbscript"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
    });
    let script = url_script.map(|(_, script)| script).or(is_handler(name).then_some(value));
    let mut found: Vec<_> =
        syntax_at(script.unwrap_or_default(), needle).into_iter().map(HtmlContext::Handler).collect();
    found.push(HtmlContext::Attribute);
    found.extend((name == "src" && runs_code(tag)).then_some(HtmlContext::Source));
    found.extend((name == "href" && tag.name == "base").then_some(HtmlContext::Base));
    // Text in the query of a URL cannot change where the URL leads.
    if value.split(needle).next().is_some_and(|before| !before.contains('?')) {
        found.extend((is_url && script.is_none()).then_some(HtmlContext::NavigationUrl));
        found.extend((name == "action" && tag.name == "form").then_some(HtmlContext::FormAction));
    }
    found
}

/// Whether an attribute is an event handler. The prefix `on` is not enough: `only` and `once` are not events.
fn is_handler(name: &str) -> bool {
    let events = [
        "click",
        "dbl",
        "load",
        "error",
        "focus",
        "blur",
        "change",
        "input",
        "submit",
        "key",
        "mouse",
        "pointer",
        "touch",
        "drag",
        "drop",
        "scroll",
        "select",
        "toggle",
        "animation",
        "before",
        "unload",
        "context",
        "play",
    ];
    name.strip_prefix("on").is_some_and(|event| events.iter().any(|start| event.starts_with(start)))
}

/// A script element with JSON or a template in it runs nothing, and neither does the body of one with a `src`.
fn is_script(tag: &Tag) -> bool {
    runs_code(tag) && tag.get("src").is_none()
}

fn runs_code(tag: &Tag) -> bool {
    let kind = tag.keyword("type");
    tag.name == "script"
        && (kind.is_empty()
            || kind == "module"
            || kind.ends_with("javascript")
            || kind.ends_with("ecmascript"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_text_never_runs_whatever_surrounds_it() {
        let parts = [
            "<p>",
            "</p>",
            "<textarea>",
            "</textarea>",
            "<!--",
            "-->",
            "<a title=\"x\">",
            "<style>",
            "</style>",
            "é",
            "&",
            ">",
        ];
        for (before, after) in
            crate::random_input::random_strings(&parts, 8).zip(crate::random_input::random_strings(&parts, 5))
        {
            assert!(!runs(&format!("{before}&lt;svg onload=go()&gt;{after}"), "go()"), "{before} {after}");
            assert!(
                runs(&format!("{before}--></textarea></style><svg onload=go()>{after}"), "go()"),
                "{before} {after}"
            );
        }
    }

    #[test]
    fn code_runs_only_where_a_browser_would_run_it() {
        for live in [
            "<svg onload=go()>",
            "<script>a = ''-go()-''</script>",
            "<a onclick=\"say('&#39;-go()-&#39;')\">",
            "<a href=' JavaScript:go()'>",
            "<iframe srcdoc='&lt;svg onload=go()&gt;'></iframe>",
        ] {
            assert!(runs(live, "go()"), "{live}");
        }
        for inert in [
            "&lt;svg onload=go()&gt;",
            "<textarea><svg onload=go()></textarea>",
            "<!-- <svg onload=go()> -->",
            "<input value='<svg onload=go()>' once=go()>",
            "<script>a = '\\'-go()-\\''</script>",
            "<script type=application/json>go()</script>",
            "<a href='/?next=javascript:go()'><img src='javascript:go()'>",
        ] {
            assert!(!runs(inert, "go()"), "{inert}");
        }
    }
}
