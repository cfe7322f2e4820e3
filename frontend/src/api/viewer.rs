//! The signed-in user, for the frame, which outlives every page.
//!
//! It is read again at each navigation, and is not polled: a poll that finds the session ended would leave a page
//! while someone is typing in it.

use cynic::QueryBuilder;
use leptos::{prelude::*, task::spawn_local};
use leptos_router::hooks::use_location;

use super::{
    account::{User, ViewerQuery},
    load_quietly, send,
};

#[derive(Clone, Copy)]
pub struct Viewer {
    /// `None` until the user has been read again.
    latest: RwSignal<Option<User>>,
}

impl Viewer {
    /// Also puts it in the context.
    pub fn provide() -> Self {
        let viewer = Self { latest: RwSignal::default() };
        let path = use_location().pathname;
        Effect::watch(move || path.get(), move |_, _, _| viewer.refresh(), false);
        provide_context(viewer);
        viewer
    }

    pub fn refresh(self) {
        spawn_local(async move {
            if let Ok(ViewerQuery { me }) = send(ViewerQuery::build(())).await {
                self.latest.try_set(Some(me));
            }
        });
    }

    /// Renders again only if the user has changed, so that a link keeps the focus.
    pub fn show(self, show: impl Fn(User) -> AnyView + Copy + Send + Sync + 'static) -> AnyView {
        load_quietly(
            || ViewerQuery::build(()),
            move |ViewerQuery { me }| {
                let user = Memo::new(move |_| self.latest.get().unwrap_or_else(|| me.clone()));
                (move || show(user.get())).into_any()
            },
        )
    }
}
