//! The plans, and what each allows.

use parapet_scanner::word_enum;

word_enum! {
    /// An organisation's plan, which sets its daily scan quota.
    pub enum Plan {
        /// 5 scans a day.
        Free = "free",
        /// 100 scans a day.
        Pro = "pro",
        /// 1,000 scans a day.
        Enterprise = "enterprise",
    }
}

impl Plan {
    pub(crate) fn scans_a_day(self) -> u32 {
        match self {
            Self::Free => 5,
            Self::Pro => 100,
            Self::Enterprise => 1_000,
        }
    }
}
