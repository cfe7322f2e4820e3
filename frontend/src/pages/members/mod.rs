//! The organisation's members. Everyone sees who they are; admins invite, change and remove them.

mod invitations;
mod limit;
mod link;
mod roster;

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use self::link::IssuedLink;
use crate::{
    api::{
        PageInfo, PageVariables, PollRate,
        account::Role,
        applications::NamesQuery,
        keep_current, load_again, load_every_page,
        members::{InvitationsQuery, RosterQuery},
    },
    paths,
    ui::{PageHeader, Pager, query_value},
};

const ROLES: [Role; 3] = [Role::Viewer, Role::Analyst, Role::Admin];

/// State that the parts of the page share.
#[derive(Clone, Copy)]
struct PageState {
    /// Counts the changes made, so that the lists load again after each.
    changed: RwSignal<u32>,
    /// A link's secret lives only here, until it is dismissed or the page is left.
    link: RwSignal<Option<IssuedLink>>,
}

impl PageState {
    fn reload(self) {
        self.changed.update(|changes| *changes += 1);
    }

    /// Reloads, and hides the displayed link if it was for `email`, since that link no longer works.
    fn reload_without(self, email: &str) {
        self.link.maybe_update(|link| link.take_if(|link| link.email == email).is_some());
        self.reload();
    }
}

#[component]
pub fn Members() -> AnyView {
    let state = PageState { changed: RwSignal::new(0), link: RwSignal::new(None) };
    let members_after = query_value("after");
    let invitations_after = query_value("invitations-after");
    let roster = load_every_page(NamesQuery::build, move |NamesQuery { applications }| {
        let query = move || RosterQuery::build(PageVariables { after: members_after.get() });
        let show = move |data: RosterQuery| {
            keep_current(PollRate::Idle);
            let pager = pager("after", members_after, &data.members.page_info);
            roster::card(data, &applications.nodes, pager, state)
        };
        load_again(state.changed, query, show, |_| None)
    });
    let invitations = load_again(
        state.changed,
        move || InvitationsQuery::build(PageVariables { after: invitations_after.get() }),
        move |InvitationsQuery { invitations }| {
            let pager = pager("invitations-after", invitations_after, &invitations.page_info);
            invitations::section(invitations.nodes, pager, state)
        },
        |error| {
            let hint = "Inviting and managing members needs the admin role.";
            error.is("forbidden").then(|| view! { <p class="hint">{hint}</p> }.into_any())
        },
    );
    let summary = "Viewers read, analysts also scan and triage, and admins also manage the organisation.";
    view! {
        <Title text="Members" />
        <PageHeader heading="Members" parent=("Settings", paths::SETTINGS.to_owned()) summary=summary.into_any() />
        {move || state.link.get().map(|issued| link::panel(issued, move || state.link.set(None)))}
        {roster}
        {invitations}
    }
    .into_any()
}

fn pager(parameter: &str, after: Memo<Option<String>>, page: &PageInfo) -> AnyView {
    let first = after.get().map(|_| paths::MEMBERS.to_owned());
    let next = page.next().map(|after| paths::with_query(paths::MEMBERS, &[(parameter, Some(&after))]));
    view! { <Pager first next /> }.into_any()
}

fn role_labelled(label: &str) -> Role {
    ROLES.into_iter().find(|role| role.label() == label).unwrap_or(Role::Viewer)
}
