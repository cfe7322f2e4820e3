//! User-defined conditions that a scan must meet to count as complete.

use async_graphql::{InputObject, SimpleObject};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{
    InvalidFields, PathRules,
    invalid::{all_valid, refuse},
};
use crate::model::mask_tokens;

const MAX_LENGTH: usize = 500;

/// Conditions that a scan must meet. A scan that does not meet them is `incomplete`.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, SimpleObject, InputObject,
)]
#[serde(default, deny_unknown_fields)]
#[graphql(input_name = "ExpectationsInput")]
pub struct Expectations {
    /// The path of a page that shows whether the scan is signed in. It requires `signed_in_text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = "/account")]
    pub signed_in_page: Option<String>,
    /// A text that this page has only for the signed-in user.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = "Sign out")]
    pub signed_in_text: Option<String>,
    /// Up to 100 patterns, each of which must match something that was tested.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[graphql(default)]
    pub tested_paths: Vec<String>,
    /// The minimum percentage of inputs that must be tested.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 100)]
    pub min_tested_percent: Option<u32>,
}

impl Expectations {
    /// Validates the expectations, and returns them trimmed and without blank values. Fails with each field's error.
    pub fn checked(&self) -> Result<Self, InvalidFields> {
        let given = |typed: &String| Some(typed.trim().to_owned()).filter(|text| !text.is_empty());
        let page = self.signed_in_page.as_ref().and_then(given);
        let text = self.signed_in_text.as_ref().and_then(given);
        let signed_in_page = page.as_deref().and_then(path_of);
        let tested_paths: Vec<_> = self.tested_paths.iter().filter_map(given).collect();
        let page_problem = match &page {
            None => text.as_ref().map(|_| "Give the page that has this text."),
            Some(_) if signed_in_page.is_none() => Some("It must be a path on the target, such as /account."),
            Some(page) if mask_tokens(page) != *page => {
                Some("It must have no token in it, because it shows whether the login works.")
            }
            Some(_) => None,
        };
        let text_problem = match &text {
            None => page.map(|_| "Give the text that the page has when signed in."),
            Some(text) if text.chars().count() > MAX_LENGTH || text.contains(char::is_control) => {
                Some("It must be one line of at most 500 characters.")
            }
            Some(_) => None,
        };
        let percent = self.min_tested_percent.filter(|percent| !(1..=100).contains(percent));
        let problems = [
            ("signed_in_page", page_problem.map(String::from)),
            ("signed_in_text", text_problem.map(String::from)),
            ("tested_paths", PathRules::new(&tested_paths, &[]).err().map(|error| error.message)),
            ("min_tested_percent", percent.map(|_| "It must be from 1 to 100.".into())),
        ];
        let errors = problems.map(|(field, message)| Some(refuse(field, message?)));
        all_valid(errors.iter().map(Option::as_ref))?;
        Ok(Self { signed_in_page, signed_in_text: text, tested_paths, ..*self })
    }

    /// The URL of `signed_in_page` on the origin of `target`.
    pub(crate) fn page_on(&self, target: &Url) -> Option<Url> {
        target.join(&path_of(self.signed_in_page.as_deref()?)?).ok()
    }
}

/// Returns the path and query. The origin of a pasted URL is dropped, so that a scan of a preview deployment reads its
/// own page.
fn path_of(typed: &str) -> Option<String> {
    let url = Url::parse("http://target.invalid/").ok()?.join(typed).ok()?;
    let path = &url[url::Position::BeforePath..url::Position::AfterQuery];
    let is_path = matches!(url.scheme(), "http" | "https") && !path.starts_with("//");
    (is_path && path.len() <= MAX_LENGTH).then(|| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login(page: &str, text: &str) -> Expectations {
        Expectations {
            signed_in_page: Some(page.into()),
            signed_in_text: Some(text.into()),
            ..Default::default()
        }
    }

    #[test]
    fn a_page_is_read_as_people_type_or_paste_it_and_stays_on_the_target() {
        for typed in ["/account?tab=1", " account?tab=1 ", "https://other.test/account?tab=1#top"] {
            assert_eq!(login(typed, " Ann ").checked(), Ok(login("/account?tab=1", "Ann")), "{typed}");
        }
        for typed in ["https://a.test//other.test/", "javascript:x"] {
            assert_eq!(login(typed, "Ann").checked().unwrap_err().field, "signed_in_page", "{typed}");
        }
    }

    #[test]
    fn a_page_and_its_text_need_each_other() {
        assert_eq!(login("/account", " ").checked().unwrap_err().field, "signed_in_text");
        assert_eq!(login("", "Ann").checked().unwrap_err().field, "signed_in_page");
        assert_eq!(login("", "").checked(), Ok(Expectations::default()));
    }
}
