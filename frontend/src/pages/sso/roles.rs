//! The part of the form that gives roles: a default, and one for each of the provider's groups.

use leptos::prelude::*;

use crate::{
    api::{
        account::Role,
        sso::{GroupRole, GroupRoleInput, Sso},
    },
    ui::{Field, FormValues, Submission},
};

const ROLES: [Role; 3] = [Role::Viewer, Role::Analyst, Role::Admin];

/// `rows` is the number of group rows shown, saved or not.
pub fn section(sso: Option<&Sso>, rows: RwSignal<usize>, submission: Submission) -> AnyView {
    let default = sso.map_or(Some(Role::Viewer), |sso| sso.default_role);
    let claim = sso.and_then(|sso| sso.groups_claim.clone());
    let saved = sso.map(|sso| sso.group_roles.clone()).unwrap_or_default();
    let add = submission.action("Add a group", move || rows.update(|rows| *rows += 1));
    view! {
        <fieldset id="group_roles" class="form-section sso-roles" tabindex="-1">
            <legend>"Roles"</legend>
            <div class="fields">
                <div class="field">
                    <label for="default_role">"Default role"</label>
                    <select id="default_role" name="default_role" aria-invalid=move || submission.error_at(Some("default_role")).map(|_| "true") aria-describedby="default_role-error">
                        {options(default)}
                        <option selected=default.is_none()>"None: admit only the groups below"</option>
                    </select>
                    <p id="default_role-error" class="field-error" role="alert">{move || submission.error_at(Some("default_role"))}</p>
                </div>
                <Field name="groups_claim" label="Groups claim" placeholder="groups" initial=claim submission />
            </div>
            <For each=move || 0..rows.get() key=|index| *index children=move |index| row(index, saved.get(index).cloned()) />
            <p class="field-error" role="alert">{move || submission.error_at(Some("group_roles"))}</p>
            <p class="hint">
                "With groups, each sign-in gives the member their highest role, or else the default. "
                "Empty a group's name to remove it."
            </p>
            <div>{add}</div>
        </fieldset>
    }
    .into_any()
}

fn row(index: usize, saved: Option<GroupRole>) -> AnyView {
    let role = saved.as_ref().map(|saved| saved.role);
    let number = index + 1;
    view! {
        <div class="field group-role">
            <input
                type="text"
                name=format!("group-{index}")
                value=saved.map(|saved| saved.group)
                aria-label=format!("Name of group {number}")
                placeholder="The group, as the provider spells it"
                autocomplete="off"
                autocapitalize="none"
                spellcheck="false"
            />
            <select name=format!("role-{index}") aria-label=format!("Role of group {number}")>{options(role)}</select>
        </div>
    }
    .into_any()
}

fn options(chosen: Option<Role>) -> AnyView {
    ROLES.map(|role| view! { <option selected={chosen == Some(role)}>{role.label()}</option> }).into_any()
}

pub fn chosen(entries: &FormValues, name: &str) -> Option<Role> {
    let label = entries.get(name)?;
    ROLES.into_iter().find(|role| role.label() == label)
}

pub fn entered(entries: &FormValues, rows: usize) -> Vec<GroupRoleInput> {
    let row = |index| {
        let group = entries.get(&format!("group-{index}"))?;
        let role = chosen(entries, &format!("role-{index}"))?;
        Some(GroupRoleInput { group, role })
    };
    (0..rows).filter_map(row).collect()
}
