//! The advisories that a scan knows without a feed: for common libraries, those that matter in a browser.
//!
//! The ranges are those of the GitHub Advisory Database, as retire.js lists them.

use crate::model::Severity::{self, Critical, High, Medium};

pub(super) const UP_TO: &str = "August 2026";
pub(super) const NO_FIX: &str = "";

/// The component, the advisory, its severity, the first affected version and the first repaired one.
pub(super) const ADVISORIES: &[(&str, &str, Severity, &str, &str)] = &[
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
    ("bootstrap", "CVE-2025-1647", Medium, "3.4.1", "4.0.0"),
    ("lodash", "CVE-2019-10744", Critical, "0", "4.17.12"),
    ("lodash", "CVE-2021-23337", High, "0", "4.17.21"),
    ("lodash", "CVE-2020-8203", High, "3.7.0", "4.17.19"),
    ("lodash", "CVE-2025-13465", Medium, "4.0.0", "4.17.23"),
    ("lodash", "CVE-2026-2950", Medium, "0", "4.18.0"),
    ("lodash", "CVE-2026-4800", High, "4.0.0", "4.18.0"),
    ("underscore", "CVE-2021-23358", High, "1.3.2", "1.12.1"),
    ("underscore", "CVE-2026-27601", High, "0", "1.13.8"),
    ("moment", "CVE-2017-18214", High, "0", "2.19.3"),
    ("moment", "CVE-2022-31129", High, "2.18.0", "2.29.4"),
    ("angularjs", "CVE-2019-10768", High, "0", "1.7.9"),
    ("angularjs", "CVE-2020-7676", Medium, "0", "1.8.0"),
    ("angularjs", "CVE-2024-21490", High, "1.3.0", NO_FIX),
    ("angularjs", "CVE-2025-2336", Medium, "1.3.1", NO_FIX),
    ("angularjs", "CVE-2026-11998", High, "1.2.0", NO_FIX),
    ("handlebars", "CVE-2021-23369", Critical, "0", "4.7.7"),
    ("handlebars", "CVE-2026-33916", Medium, "4.0.0", "4.7.9"),
    ("handlebars", "CVE-2026-33937", Critical, "4.0.0", "4.7.9"),
    ("dompurify", "CVE-2020-26870", Medium, "0", "2.0.17"),
    ("dompurify", "CVE-2024-45801", High, "0", "2.5.4"),
    ("dompurify", "CVE-2024-45801", High, "3.0.0", "3.1.3"),
    ("dompurify", "CVE-2024-47875", High, "0", "2.5.0"),
    ("dompurify", "CVE-2024-47875", High, "3.0.0", "3.1.3"),
    ("dompurify", "CVE-2024-48910", High, "0", "2.4.2"),
    ("dompurify", "CVE-2025-26791", Medium, "0", "3.2.4"),
    ("dompurify", "CVE-2026-65914", Medium, "0", "3.3.2"),
    ("dompurify", "CVE-2026-41238", Medium, "3.0.1", "3.4.0"),
    ("dompurify", "CVE-2026-47423", High, "3.4.4", "3.4.5"),
    ("dompurify", "CVE-2026-49978", Medium, "0", "3.4.7"),
    ("dompurify", "CVE-2026-75838", Medium, "0", "3.4.13"),
    ("axios", "CVE-2023-45857", Medium, "0.8.1", "0.28.0"),
    ("axios", "CVE-2023-45857", Medium, "1.0.0", "1.6.0"),
    ("axios", "CVE-2025-27152", High, "0", "0.30.0"),
    ("axios", "CVE-2025-27152", High, "1.0.0", "1.8.2"),
    ("axios", "CVE-2026-25639", High, "0", "0.30.3"),
    ("axios", "CVE-2026-25639", High, "1.0.0", "1.13.5"),
    ("axios", "CVE-2026-42042", Medium, "0", "0.31.1"),
    ("axios", "CVE-2026-42042", Medium, "1.0.0", "1.15.1"),
    ("axios", "CVE-2026-67316", Medium, "0", "0.33.0"),
    ("axios", "CVE-2026-67316", Medium, "1.0.0", "1.18.0"),
];
