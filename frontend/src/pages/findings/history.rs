//! A finding's history, and the form that adds a comment to it.

use cynic::{Id, MutationBuilder};
use leptos::prelude::*;

use crate::{
    api::{
        reloader, send,
        triage::{Comment, CommentVariables, HistoryEntry, HistoryKind},
    },
    ui::{Card, Field, FormValues, Submission, Time, end_of_period, text},
};

pub fn history(id: Id, entries: Vec<HistoryEntry>, can_comment: bool) -> AnyView {
    let form = can_comment.then(|| comment(id));
    let entries: Vec<_> = entries.into_iter().map(entry).collect();
    view! { <Card heading="History">{form}<ol class="history">{entries}</ol></Card> }.into_any()
}

fn comment(id: Id) -> AnyView {
    let submission = Submission::adding(&format!("comment {}", id.inner()));
    let reload = reloader();
    let submit = move |event| {
        let text = FormValues::take(&event).get("text").unwrap_or_default();
        submission.run(send(Comment::build(CommentVariables { id: id.clone(), text })), move |_| reload());
    };
    view! {
        <form node_ref=submission.form() class="decision" method="post" aria-label="Comment" novalidate on:submit=submit>
            <Field name="text" label="Add a comment" submission />
            {submission.problem()}
            <div class="actions">{submission.button("Comment")}</div>
        </form>
    }
    .into_any()
}

fn entry(HistoryEntry { at, kind, actor, value, note, accepted_until }: HistoryEntry) -> AnyView {
    let what = match (
        kind,
        value.map(|value| if value == "false_positive" { value.replace('_', " ") } else { value }),
    ) {
        (HistoryKind::Found, None) => "found it".to_owned(),
        (HistoryKind::Found, Some(source)) if source == "manual" => "entered it".to_owned(),
        (HistoryKind::Found, Some(_)) => "imported it".to_owned(),
        (HistoryKind::Tagged, tags) => {
            format!("set its tags to {}", text::visible(tags.as_deref().unwrap_or("none")))
        }
        (HistoryKind::Fixed, Some(tool)) => {
            format!("imported results of {} that no longer have it", text::visible(&tool))
        }
        (HistoryKind::Reopened, Some(tool)) => {
            format!("imported results of {} that have it again", text::visible(&tool))
        }
        (HistoryKind::Merged, Some(tool)) if actor.is_some() => {
            format!("imported results of {} that have it too", text::visible(&tool))
        }
        (HistoryKind::Merged, _) => "found it too".to_owned(),
        (HistoryKind::Moved, to) => {
            format!("moved it to {}", text::visible(to.as_deref().unwrap_or("no application")))
        }
        (HistoryKind::Edited, fields) => format!("edited its {}", fields.unwrap_or_default()),
        (HistoryKind::Fixed, _) => "tested it again and found it fixed".to_owned(),
        (HistoryKind::Reopened, _) => "found it again, and reopened it".to_owned(),
        (HistoryKind::AcceptanceExpired, _) => "reopened it, because its acceptance expired".to_owned(),
        (HistoryKind::StatusChanged, status) => format!("marked it {}", status.unwrap_or_default()),
        (HistoryKind::SeverityChanged, Some(severity)) => format!("set the severity to {severity}"),
        (HistoryKind::SeverityChanged, None) => "restored the scanner's severity".to_owned(),
        (HistoryKind::Assigned, to) => format!("assigned it to {}", to.as_deref().unwrap_or("nobody")),
        (HistoryKind::Commented, _) => "commented".to_owned(),
    };
    let until = accepted_until.map(|end| view! { " until " {end_of_period(end)} "," });
    view! {
        <li>
            <p><strong>{text::visible(actor.as_deref().unwrap_or("Parapet"))}</strong>" " {what}{until}" "<Time at /></p>
            {note.map(|note| view! { <blockquote>{text::visible(&note)}</blockquote> })}
        </li>
    }
    .into_any()
}
