//! The table of members, with an admin's controls.

use cynic::MutationBuilder;
use leptos::prelude::*;

use super::{IssuedLink, PageState, ROLES, limit, role_labelled};
use crate::{
    api::{
        ApiError, IdVariables, Viewer,
        account::Role,
        applications::ApplicationName,
        members::{
            IssueReset, IssuedPasswordReset, RemoveMember, RosterEntry, RosterQuery, RosterViewer, SetRole,
            SetRoleVariables,
        },
        send,
    },
    ui::{Card, Confirm, FormValues, Submission, Time, table_head, text},
};

pub fn card(
    RosterQuery { me, members }: RosterQuery,
    names: &[ApplicationName],
    pager: AnyView,
    state: PageState,
) -> AnyView {
    let columns: &[_] = match me.role {
        Role::Admin => &["Member", "Joined", "Role", "Access"],
        _ => &["Member", "Joined", "Role"],
    };
    let rows = members.nodes.iter().map(|member| row(member, &me, names, state)).collect_view();
    view! {
        <Card heading="People" flush=true>
            <table class="rows roster">{table_head(columns)}<tbody>{rows}</tbody></table>
            {pager}
        </Card>
    }
    .into_any()
}

fn row(member: &RosterEntry, me: &RosterViewer, names: &[ApplicationName], state: PageState) -> AnyView {
    let you = (member.id == me.id).then(|| view! { <span class="detail">"You"</span> });
    let rest = if me.role == Role::Admin {
        view! {
            <td>{role_form(member, state)}</td>
            <td><div class="member-controls">{reset(member, state)}{remove(member, state)}</div></td>
        }
        .into_any()
    } else {
        view! { <td>{member.role.label()}</td> }.into_any()
    };
    let email = text::visible(&member.email);
    let limit = limit::cell(member, names, me.role == Role::Admin, state);
    let joined = member.created_at;
    view! {
        <tr>
            <td class="lead"><strong>{email}</strong>{you}{limit}</td>
            <td class="muted" data-label="Joined"><Time at=joined /></td>
            {rest}
        </tr>
    }
    .into_any()
}

/// Saving needs a button, because choosing with the arrow keys fires a change for every role on the way.
fn role_form(member: &RosterEntry, state: PageState) -> AnyView {
    let submission = Submission::editing(member.id.inner());
    let current = member.role;
    let shown = member.clone();
    let viewer = expect_context::<Viewer>();
    let submit = move |event| {
        submission.run(set_role(shown.clone(), FormValues::take(&event)), move |_| {
            // The role may be the user's own.
            viewer.refresh();
            state.reload();
        })
    };
    let options = ROLES.map(|role| view! { <option selected={role == current}>{role.label()}</option> });
    view! {
        <form node_ref=submission.form() class="member-controls" method="post" on:submit=submit>
            <select name="role" aria-label=format!("Role of {}", member.email)>{options}</select>
            {submission.small_button("Save")}
        </form>
        {submission.problem()}
    }
    .into_any()
}

async fn set_role(member: RosterEntry, entries: FormValues) -> Result<SetRole, ApiError> {
    let role = role_labelled(&entries.get("role").unwrap_or_default());
    if member.role == Role::Admin && role != Role::Admin {
        let question = format!("Take the admin role from {}?", member.email);
        entries
            .confirm(
                &question,
                "The invitations and reset links that they issued stop working.",
                "Change role",
            )
            .await?;
    }
    entries
        .send(SetRole::build(SetRoleVariables { id: member.id, role, if_version: Some(member.version) }))
        .await
}

fn reset(member: &RosterEntry, state: PageState) -> AnyView {
    let submission = Submission::new();
    let id = member.id.clone();
    let email = member.email.clone();
    let on_confirm = move || {
        let email = email.clone();
        submission.run(send(IssueReset::build(IdVariables { id: id.clone() })), move |done| {
            let IssuedPasswordReset { url, expires_at } = done.issue_password_reset;
            state.link.set(Some(IssuedLink { label: "Reset link", email, url, expires_at }));
        });
    };
    view! {
        <Confirm
            label="Reset password"
            question=format!("Make a reset link for {}?", member.email)
            consequence="Whoever has the link can choose this member's password. The old one works until then."
            answers=["Make link", "Cancel"]
            small=true
            submission
            on_confirm
        />
    }
    .into_any()
}

fn remove(member: &RosterEntry, state: PageState) -> AnyView {
    let submission = Submission::new();
    let id = member.id.clone();
    let on_confirm = move || {
        let work = send(RemoveMember::build(IdVariables { id: id.clone() }));
        submission
            .run(work, move |RemoveMember { remove_member }| state.reload_without(&remove_member.email));
    };
    view! {
        <Confirm
            label="Remove"
            question=format!("Remove {}?", member.email)
            consequence="They are signed out at once, and links that they issued stop working. Their scans stay, and so do API keys that they created."
            answers=["Remove member", "Keep member"]
            small=true
            submission
            on_confirm
        />
    }
    .into_any()
}
