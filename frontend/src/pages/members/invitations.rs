//! The form that invites someone, and the invitations that are still open.

use cynic::MutationBuilder;
use leptos::prelude::*;

use super::{IssuedLink, PageState, ROLES, role_labelled};
use crate::{
    api::{
        ApiError, IdVariables,
        account::Role,
        members::{
            CreateInvitationInput, Invitation, Invite, InviteVariables, IssuedInvitation, RevokeInvitation,
        },
        send,
    },
    ui::{Card, Choice, Confirm, Field, FormValues, Submission, Time, applications, table_head, text},
};

pub fn section(invitations: Vec<Invitation>, pager: AnyView, state: PageState) -> AnyView {
    let open = (!invitations.is_empty()).then(|| {
        let rows = invitations.into_iter().map(|invitation| row(invitation, state)).collect_view();
        view! {
            <Card heading="Open invitations" flush=true>
                <table class="rows">
                    {table_head(&["Invited", "Role", "Expires", "Access"])}
                    <tbody>{rows}</tbody>
                </table>
                {pager}
            </Card>
        }
    });
    (form(state), open).into_any()
}

fn form(state: PageState) -> AnyView {
    let submission = Submission::adding("invitation");
    let submit = move |event| {
        submission.run(invite(FormValues::take(&event)), move |IssuedInvitation { invitation, url }| {
            let Invitation { email, expires_at, .. } = invitation;
            state.link.set(Some(IssuedLink { label: "Invitation link", email, url, expires_at }));
            state.reload();
        });
    };
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Invite a member" novalidate on:submit=submit>
            <div class="form-section">
                <h2>"Invite a member"</h2>
                <Field name="email" label="E-mail" placeholder="name@example.com" submission />
            </div>
            <fieldset class="form-section">
                <legend>"Role"</legend>
                <div class="choices">{ROLES.map(role_choice)}</div>
            </fieldset>
            {applications::limit_section()}
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"You get a link to pass on. It works once, within 7 days."</span>
                {submission.button("Create invitation")}
            </div>
        </form>
    }
    .into_any()
}

fn role_choice(role: Role) -> AnyView {
    let explanation = match role {
        Role::Viewer => "Reads scans and findings",
        Role::Analyst => "Also scans and triages",
        Role::Admin => "Also manages members and keys",
    };
    let label = role.label();
    let checked = role == Role::Viewer;
    view! { <Choice name="role" value=label label checked explanation /> }.into_any()
}

async fn invite(entries: FormValues) -> Result<IssuedInvitation, ApiError> {
    let email = entries.require("email", "Give their e-mail address.");
    let input = CreateInvitationInput {
        email,
        applications: applications::limit(&entries),
        role: role_labelled(&entries.get("role").unwrap_or_default()),
    };
    Ok(entries.send(Invite::build(InviteVariables { input })).await?.create_invitation)
}

fn row(Invitation { id, email, role, expires_at }: Invitation, state: PageState) -> AnyView {
    let submission = Submission::new();
    let on_confirm = move || {
        let work = send(RevokeInvitation::build(IdVariables { id: id.clone() }));
        submission.run(work, move |done| state.reload_without(&done.revoke_invitation.email));
    };
    let question = format!("Revoke the invitation to {email}?");
    view! {
        <tr>
            <td class="lead"><strong>{text::visible(&email)}</strong></td>
            <td>{role.label()}</td>
            <td class="muted" data-label="Expires"><Time at=expires_at /></td>
            <td>
                <Confirm
                    label="Revoke"
                    question
                    consequence="Its link stops working. You can invite them again."
                    answers=["Revoke invitation", "Keep invitation"]
                    small=true
                    submission
                    on_confirm
                />
            </td>
        </tr>
    }
    .into_any()
}
