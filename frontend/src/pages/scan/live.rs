//! The state of a scan's page, kept current by its events.
//!
//! Events carry phases and findings. The server computes the counts, the score and the final status,
//! so the scan is fetched again after any event that may change them.

use cynic::{Id, QueryBuilder};
use futures::{StreamExt, channel::mpsc};
use leptos::prelude::*;

use super::phases::{self, Phase};
use crate::{
    api::{
        IdVariables, SocketState,
        events::ScanEvent,
        findings::FindingRow,
        follow_scan,
        report::{ReportQuery, Scan},
        scans::ScanStatus,
        send,
    },
    browser::{self, Backoff},
};

/// The page shows this many of the most severe findings, and links to the rest.
pub const SHOWN_FINDINGS: usize = 50;

#[derive(Clone, Copy)]
pub struct LiveScan {
    pub scan: RwSignal<Scan>,
    pub status: Memo<ScanStatus>,
    pub findings: RwSignal<Vec<FindingRow>>,
    pub phases: RwSignal<Vec<Phase>>,
    pub link: RwSignal<SocketState>,
}

impl LiveScan {
    pub fn follow(scan: Scan) -> Self {
        let active = scan.status.is_active();
        let findings = RwSignal::new(Vec::new());
        findings.update_untracked(|shown| merge(shown, scan.findings.nodes.clone()));
        let phases = RwSignal::new(scan.phases_completed.iter().map(|name| Phase::completed(name)).collect());
        let scan = RwSignal::new(scan);
        let status = Memo::new(move |_| scan.read().status);
        let live = Self { scan, status, findings, phases, link: RwSignal::new(SocketState::Connecting) };
        if active {
            browser::while_shown(move || live.run());
        }
        live
    }

    pub fn id(self) -> Id {
        self.scan.read_untracked().id.clone()
    }

    /// Selects part of the scan. Subscribers are notified only when that part changes.
    pub fn select<T: PartialEq + Send + Sync + 'static>(self, part: fn(&Scan) -> T) -> Memo<T> {
        Memo::new(move |_| part(&self.scan.read()))
    }

    async fn run(self) {
        // The channel holds one message, so a burst of events causes one fetch, and fetches never overlap.
        let (mut stale, mut requests) = mpsc::channel(0);
        let on_event = move |event| {
            if self.apply(event) {
                _ = stale.try_send(());
            }
        };
        let reread = async move {
            while requests.next().await.is_some() {
                self.reread().await;
            }
        };
        futures::future::join(follow_scan(self.id(), on_event, |link| self.link.set(link)), reread).await;
    }

    /// Applies an event, and returns whether the scan must be fetched again.
    fn apply(self, event: ScanEvent) -> bool {
        match event {
            ScanEvent::Started(started) => {
                self.phases.set(started.phases.iter().map(|name| Phase::waiting(name)).collect());
                true
            }
            ScanEvent::Tool(status) => {
                self.phases.update(|phases| phases::advance(phases, status));
                false
            }
            ScanEvent::Findings(found) => {
                self.findings.update(|shown| merge(shown, found.findings));
                true
            }
            ScanEvent::Completed(_) => true,
            ScanEvent::Other(_) => false,
        }
    }

    async fn reread(self) {
        let mut backoff = Backoff::default();
        loop {
            match send(ReportQuery::build(IdVariables { id: self.id() })).await {
                Ok(report) => return self.update(report.scan),
                Err(_) => backoff.wait().await,
            }
        }
    }

    /// Applies a fetched scan. A late response cannot make a scan that has ended active again.
    pub fn update(self, scan: Scan) {
        self.findings.update(|shown| merge(shown, scan.findings.nodes.clone()));
        if self.status.get_untracked().is_active() || !scan.status.is_active() {
            self.scan.set(scan);
        }
    }
}

/// A finding can arrive twice: with the page, and in the replayed events. Rows already shown keep their order.
fn merge(shown: &mut Vec<FindingRow>, arrivals: Vec<FindingRow>) {
    for finding in arrivals {
        if shown.iter().all(|known| known.id != finding.id) {
            shown.insert(
                shown.partition_point(|known| known.current_severity() <= finding.current_severity()),
                finding,
            );
        }
    }
    shown.truncate(SHOWN_FINDINGS);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::findings::{Confidence, FindingSource, FindingStatus, Severity};

    fn finding(id: &str, severity: Severity) -> FindingRow {
        FindingRow {
            source: FindingSource::Scan,
            id: Id::new(id),
            title: String::new(),
            severity,
            confidence: Confidence::Firm,
            status: FindingStatus::Open,
            method: String::new(),
            url: String::new(),
            parameter: None,
            assignee: None,
            due_at: None,
            reopened_at: None,
            severity_override: None,
            status_reason: None,
            accepted_until: None,
            version: String::new(),
        }
    }

    #[test]
    fn arrivals_are_placed_by_severity_and_never_repeated() {
        let mut shown = vec![finding("a", Severity::High), finding("b", Severity::Low)];
        let arrivals = [("b", Severity::Low), ("c", Severity::High), ("d", Severity::Critical)];
        merge(&mut shown, arrivals.map(|(id, severity)| finding(id, severity)).into());
        assert_eq!(shown.iter().map(|row| row.id.inner()).collect::<Vec<_>>(), ["d", "a", "c", "b"]);
    }

    #[test]
    fn a_full_page_drops_its_least_severe_finding() {
        let mut shown: Vec<_> =
            (0..SHOWN_FINDINGS).map(|id| finding(&id.to_string(), Severity::Low)).collect();
        merge(&mut shown, vec![finding("worst", Severity::Critical)]);
        assert_eq!((shown.len(), shown[0].id.inner()), (SHOWN_FINDINGS, "worst"));
    }
}
