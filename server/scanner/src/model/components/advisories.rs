//! The advisories that a scan goes by: a short list that is built in, and whatever feed the operator has loaded.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{FeedError, formats, version::Version};
use crate::model::Severity::{self, Critical, High, Medium};

/// The component, the advisory, its severity, the first affected version and the first repaired one.
const BUILT_IN: &[(&str, &str, Severity, &str, &str)] = &[
    ("jquery", "CVE-2012-6708", Medium, "0", "1.9.0"),
    ("jquery", "CVE-2015-9251", Medium, "1.4.0", "1.12.0"),
    ("jquery", "CVE-2015-9251", Medium, "1.12.3", "3.0.0"),
    ("jquery", "CVE-2019-11358", Medium, "1.1.4", "3.4.0"),
    ("jquery", "CVE-2020-11022", Medium, "1.12.0", "3.5.0"),
    ("jquery", "CVE-2020-11023", Medium, "1.0.3", "3.5.0"),
    ("jquery-ui", "CVE-2016-7103", Medium, "0", "1.12.0"),
    ("jquery-ui", "CVE-2021-41184", Medium, "0", "1.13.0"),
    ("jquery-ui", "CVE-2022-31160", Medium, "0", "1.13.2"),
    ("bootstrap", "CVE-2019-8331", Medium, "3.0.0", "3.4.1"),
    ("bootstrap", "CVE-2019-8331", Medium, "4.0.0", "4.3.1"),
    ("lodash", "CVE-2019-10744", Critical, "0", "4.17.12"),
    ("lodash", "CVE-2021-23337", High, "0", "4.17.21"),
    ("underscore", "CVE-2021-23358", High, "1.3.2", "1.12.1"),
    ("moment", "CVE-2017-18214", High, "0", "2.19.3"),
    ("moment", "CVE-2022-31129", High, "2.18.0", "2.29.4"),
    ("angularjs", "CVE-2019-10768", High, "0", "1.7.9"),
    ("angularjs", "CVE-2020-7676", Medium, "0", "1.8.0"),
    ("handlebars", "CVE-2021-23369", Critical, "0", "4.7.7"),
    ("dompurify", "CVE-2020-26870", Medium, "0", "2.0.17"),
    ("dompurify", "CVE-2024-45801", High, "0", "2.5.4"),
    ("dompurify", "CVE-2024-45801", High, "3.0.0", "3.1.3"),
    ("axios", "CVE-2023-45857", Medium, "0.8.1", "0.28.0"),
    ("axios", "CVE-2023-45857", Medium, "1.0.0", "1.6.0"),
];
const BUILT_IN_UP_TO: &str = "September 2024";

/// One range of versions that one advisory names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Advisory {
    pub id: String,
    pub severity: Severity,
    pub from: Version,
    pub fixed: Option<Version>,
    /// The last affected version, where no repaired one is known.
    pub last: Option<Version>,
}

/// Advisories by component. It can be stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Advisories {
    components: BTreeMap<String, Vec<Advisory>>,
    /// When the operator loaded a feed. `None` for the built-in list alone.
    pub loaded_at: Option<DateTime<Utc>>,
}

impl Advisories {
    pub fn built_in() -> Arc<Self> {
        static LIST: LazyLock<Arc<Advisories>> = LazyLock::new(|| {
            let mut list = Advisories::default();
            for &(name, id, severity, from, fixed) in BUILT_IN {
                list.add(
                    name,
                    Advisory {
                        id: id.into(),
                        severity,
                        from: Version(from.into()),
                        fixed: Some(Version(fixed.into())),
                        last: None,
                    },
                );
            }
            Arc::new(list)
        });
        LIST.clone()
    }

    /// The built-in list, with the advisories of these feeds in the format of retire.js or of OSV.
    pub fn from_feeds<'a>(
        feeds: impl IntoIterator<Item = &'a [u8]>,
        now: DateTime<Utc>,
    ) -> Result<Self, FeedError> {
        let mut all = Self { loaded_at: Some(now), ..Self::clone(&Self::built_in()) };
        for feed in feeds {
            formats::read(feed)?.into_iter().for_each(|(name, advisory)| all.add(&name, advisory));
        }
        Ok(all)
    }

    fn add(&mut self, name: &str, advisory: Advisory) {
        let known = self.components.entry(canonical(name)).or_default();
        known.retain(|other| (&other.id, &other.from) != (&advisory.id, &advisory.from));
        known.push(advisory);
    }

    /// How many ranges of versions it names, and of how many components.
    pub fn size(&self) -> (usize, usize) {
        (self.components.values().map(Vec::len).sum(), self.components.len())
    }

    /// A sentence on how far the advisories can be relied on.
    pub fn age(&self, now: DateTime<Utc>) -> String {
        match self.loaded_at {
            Some(at) => format!(
                "The feed of advisories was loaded on {}, {} days before this scan.",
                at.date_naive(),
                (now - at).num_days().max(0)
            ),
            None => format!(
                "No feed of advisories is loaded: the built-in list covers common browser libraries up to {BUILT_IN_UP_TO}."
            ),
        }
    }

    pub(crate) fn knows(&self, name: &str) -> bool {
        self.components.contains_key(name)
    }

    /// The most severe first.
    pub(crate) fn affecting(&self, name: &str, version: &Version) -> Vec<&Advisory> {
        let applies = |it: &&Advisory| {
            *version >= it.from
                && it.fixed.as_ref().is_none_or(|fixed| version < fixed)
                && it.last.as_ref().is_none_or(|last| version <= last)
        };
        let mut found: Vec<_> = self.components.get(name).into_iter().flatten().filter(applies).collect();
        found.sort_by_key(|advisory| (Reverse(advisory.severity), &advisory.id));
        found.dedup_by_key(|advisory| &advisory.id);
        found
    }
}

/// One spelling for the several that feeds, file names and banners have.
pub(super) fn canonical(name: &str) -> String {
    let name = name.trim().to_ascii_lowercase().replace([' ', '_'], "-");
    match name.strip_suffix(".js").unwrap_or(&name) {
        "angular" => "angularjs",
        "jqueryui" | "jquery.ui" => "jquery-ui",
        "purify" => "dompurify",
        "twitter-bootstrap" => "bootstrap",
        name => name,
    }
    .into()
}
