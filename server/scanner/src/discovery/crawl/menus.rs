//! Recognises a menu whose entries differ only in one parameter, as `index.php?screen=loans` does.
//!
//! Each of its values selects a page, however alike those look.

use std::collections::{BTreeSet, HashMap};

use url::Url;

use super::structure::Structure;
use crate::model::{Grouping, Response};

const MIN_ENTRIES: usize = 3;
/// More links than this are a list of records or of tags.
const MAX_ENTRIES: usize = 60;

/// The values that one page offers for one parameter of one path.
type Entries = BTreeSet<String>;

#[derive(Default)]
pub(super) struct Menus {
    /// By path and parameter, those of the first page that has any.
    at_start: Option<HashMap<(String, String), Entries>>,
    /// By path and parameter, the headings and entries of the first page that one of them led to.
    first_pages: HashMap<(String, String), (String, Entries)>,
}

impl Menus {
    /// Returns whether the page shows further values to select a page.
    pub fn learn(&mut self, response: &Response, structure: &Structure, grouping: &mut Grouping) -> bool {
        let at_start = self.at_start.get_or_insert_with(|| entries_on(response));
        let Some((key, _)) = sole_parameter(response.url()) else { return false };
        let Some(entries) = entries_on(response).remove(&key) else { return false };
        let first = self.first_pages.entry(key.clone());
        let (first_headings, first_entries) =
            first.or_insert_with(|| (structure.headings.clone(), entries.clone()));
        // The links that sort or filter a list stay on each of its pages too, but they lead to the same heading.
        let earlier = at_start.get(&key).or((*first_headings != structure.headings).then_some(first_entries));
        let Some(earlier) = earlier.filter(|it| it.intersection(&entries).count() + 1 >= MIN_ENTRIES) else {
            return false;
        };
        // A menu may not link to the page that it stands on.
        let menu: Vec<_> = match earlier.symmetric_difference(&entries).count() {
            ..=2 => earlier.union(&entries).collect(),
            _ => earlier.intersection(&entries).collect(),
        };
        if !(MIN_ENTRIES..=MAX_ENTRIES).contains(&menu.len()) {
            return false;
        }
        menu.into_iter().filter(|value| grouping.add_selector(response.url(), &key.1, Some(value))).count()
            > 0
    }
}

/// The path and the parameter's name, with its value.
fn sole_parameter(url: &Url) -> Option<((String, String), String)> {
    let mut pairs = url.query_pairs();
    let (name, value) = pairs.next().filter(|_| pairs.next().is_none())?;
    Some(((url.path().into(), name.into()), value.into()))
}

/// Links whose caption is a number turn the pages of a list.
fn entries_on(response: &Response) -> HashMap<(String, String), Entries> {
    let mut menus = HashMap::<_, Entries>::new();
    let worded = response.page().links().filter(|(_, link)| link.text.contains(char::is_alphabetic));
    for (key, value) in worded.filter_map(|(url, _)| sole_parameter(&url)) {
        menus.entry(key).or_default().insert(value);
    }
    menus
}
