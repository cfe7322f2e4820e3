//! The kinds of action, and which events each is done for. What they do is in `triggers::actions`.

use parapet_scanner::word_enum;

use super::{Event, Objects};

word_enum! {
    /// A kind of action.
    pub enum ActionType {
        /// A POST for each event, signed as Standard Webhooks specifies. Takes `url` and `secret`.
        Webhook = "webhook",
        /// A message to Slack, or to a chat that takes Slack's webhooks. Takes `url`.
        Slack = "slack",
        /// Takes `to`.
        Email = "email",
        /// One issue for each finding. Takes `repository`, `token`, `labels`, and the API's `url`.
        Github = "github",
        /// One issue for each finding. Takes `url`, `project`, `token`, `email`, `issue_type` and `labels`.
        Jira = "jira",
        /// Takes `playbook` and `target`.
        RunPlaybook = "run_playbook",
        /// Takes `assignee`.
        Assign = "assign",
        /// Takes `tags`.
        Tag = "tag",
        /// Makes the event's asset a target, and scans it. Takes `tags` and `playbook`.
        ScanAsset = "scan_asset",
    }
}

/// Which of the events of one scan, or of one change, share a delivery.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grouping {
    Each,
    Together,
    ByTarget,
}

impl ActionType {
    pub(super) fn grouping(self) -> Grouping {
        match self {
            Self::Webhook | Self::Github | Self::Jira | Self::Assign | Self::Tag => Grouping::Each,
            Self::Slack | Self::Email => Grouping::Together,
            Self::RunPlaybook | Self::ScanAsset => Grouping::ByTarget,
        }
    }

    pub(super) fn applies_to(self, event: &Event) -> bool {
        let Objects { scan, asset, target, .. } = &event.data;
        match self {
            // A scan that a rule started starts no other, which is why rules cannot loop. A preview is no cause to
            // scan its parent.
            Self::RunPlaybook => {
                !scan.started_by_trigger
                    && scan.as_target.is_empty()
                    && asset.as_ref().is_none_or(|asset| !asset.url.is_empty())
            }
            Self::ScanAsset => !target.url.is_empty(),
            _ => true,
        }
    }
}
