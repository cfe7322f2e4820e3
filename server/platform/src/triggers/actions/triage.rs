//! Assigns or tags the event's finding. Neither raises an event.

use std::time::Duration;

use super::{Draft, Input, Job, Outcome, Spec, required};
use crate::{
    Error, IfMatch, Result,
    events::EventKind,
    findings::{self, FindingChange},
    input,
};

pub(super) const ASSIGN: Spec = Spec {
    label: "Assign",
    inputs: &[Input::new("assignee", "Assignee", "A member's e-mail address.")],
    secret: None,
    pause: Duration::ZERO,
    supports_event: EventKind::has_finding,
    check: |draft| Box::pin(check_assignee(draft)),
    perform: |job| Box::pin(perform(job)),
};

pub(super) const TAG: Spec = Spec {
    label: "Tag",
    inputs: &[Input::new("tags", "Tags", "Separated by commas.")],
    check: |draft| Box::pin(async { check_tags(draft) }),
    ..ASSIGN
};

async fn check_assignee(draft: &mut Draft<'_>) -> Result<()> {
    let typed = required("assignee", draft.fields.assignee.take())?;
    let member = findings::member(draft.platform.db.read(), draft.actor, "assignee", &typed).await?;
    draft.fields.summary = Some(format!("Assign to {member}"));
    draft.fields.assignee = Some(member);
    Ok(())
}

fn check_tags(draft: &mut Draft<'_>) -> Result<()> {
    let tags = input::tags("tags", &draft.fields.tags.take().unwrap_or_default())?;
    if tags.is_empty() {
        return Err(Error::invalid("tags", "is required."));
    }
    draft.fields.summary = Some(format!("Tag with {}", tags.join(", ")));
    draft.fields.tags = Some(tags);
    Ok(())
}

async fn perform(job: &Job<'_>) -> Outcome {
    let change = FindingChange {
        assignee: job.action.assignee.clone().map(Some),
        add_tags: job.action.tags.clone(),
        ..FindingChange::default()
    };
    findings::change(job.platform, &job.actor().await?, &job.finding()?.id, change, &IfMatch::default())
        .await?;
    Ok("Done.".into())
}
