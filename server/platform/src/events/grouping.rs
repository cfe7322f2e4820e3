//! Decides which events each kind of action applies to, and which events share a delivery. The actions themselves are
//! in `triggers::actions`.

use super::{ActionType, Event, Objects};

/// Which of the events of one scan, or of one change, share a delivery.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grouping {
    Each,
    Together,
    ByTarget,
}

pub(super) fn grouping(kind: ActionType) -> Grouping {
    match kind {
        ActionType::Webhook
        | ActionType::Github
        | ActionType::Gitlab
        | ActionType::Jira
        | ActionType::Assign
        | ActionType::Tag => Grouping::Each,
        ActionType::Slack | ActionType::Teams | ActionType::Email => Grouping::Together,
        ActionType::RunPlaybook | ActionType::ScanAsset => Grouping::ByTarget,
    }
}

pub(super) fn applies_to(kind: ActionType, event: &Event) -> bool {
    let Objects { scan, asset, target, .. } = &event.data;
    match kind {
        // A scan that a trigger started never starts another, so triggers cannot loop. A scan of a preview does not
        // start a scan of its parent.
        ActionType::RunPlaybook => {
            !scan.started_by_trigger
                && scan.as_target.is_empty()
                && asset.as_ref().is_none_or(|asset| !asset.url.is_empty())
        }
        ActionType::ScanAsset => !target.url.is_empty(),
        _ => true,
    }
}
