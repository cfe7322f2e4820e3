//! Keeps a view from [`load`](super::load) up to date, by polling its query while the page is visible.

use std::time::Duration;

use futures_timer::Delay;
use leptos::prelude::*;
use serde::de::DeserializeOwned;

use super::{error::decode, http::exchange, load::LoadedQuery};
use crate::{
    browser,
    ui::{Notice, Tone},
};

/// How often to poll. One query for a whole page costs less than a subscription for each of its rows.
#[derive(Clone, Copy)]
pub enum PollRate {
    /// Something on the page is in progress.
    Busy,
    Idle,
    /// The query is expensive, such as a search.
    Infrequent,
}

impl PollRate {
    pub fn busy_if(is_in_progress: bool) -> Self {
        if is_in_progress { Self::Busy } else { Self::Idle }
    }

    /// Waits for one polling interval, then returns whether the page is visible.
    async fn wait(self) -> bool {
        let seconds = match self {
            Self::Busy => 2,
            Self::Idle => 5,
            Self::Infrequent => 30,
        };
        Delay::new(Duration::from_secs(seconds)).await;
        !document().hidden()
    }
}

/// Renders the calling view again when its query's response changes, unless the user is in a search form or a
/// dialog, or is waiting for an action.
pub fn keep_current(pace: PollRate) {
    let Some(shown) = use_context::<LoadedQuery>() else { return };
    browser::while_shown(move || {
        let LoadedQuery { request, body, again } = shown.clone();
        async move {
            loop {
                if pace.wait().await
                    && exchange(request.clone()).await.is_ok_and(|fresh| fresh != body)
                    && !matches!(
                        document().query_selector(
                            "[role=search] :is(input, select):focus, dialog[open], [aria-busy]"
                        ),
                        Ok(Some(_))
                    )
                {
                    again.run(());
                }
            }
        }
    });
}

/// Polled data that is updated in place, for a view that must keep the keyboard focus or a selection.
pub struct Live<Data> {
    pub data: RwSignal<Data>,
    request: StoredValue<String>,
    /// Numbers the requests, so that a late response cannot replace a newer one.
    generation: StoredValue<u32>,
    stale: RwSignal<bool>,
}

impl<Data> Clone for Live<Data> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Data> Copy for Live<Data> {}

impl<Data: DeserializeOwned + PartialEq + Send + Sync + 'static> Live<Data> {
    /// `data` is the whole response that the calling view was given.
    pub fn new(data: Data, pace: impl Fn(&Data) -> PollRate + Copy + 'static) -> Self {
        let request = use_context::<LoadedQuery>().map(|shown| shown.request).unwrap_or_default();
        let live = Self {
            data: RwSignal::new(data),
            request: StoredValue::new(request),
            generation: StoredValue::new(0),
            stale: RwSignal::new(false),
        };
        browser::while_shown(move || async move {
            while let Some(pace) = live.data.try_with_untracked(pace) {
                if pace.wait().await {
                    live.refresh().await;
                }
            }
        });
        live
    }

    pub async fn refresh(self) {
        self.generation.try_update_value(|generation| *generation += 1);
        let (generation, Some(request)) = (self.generation.try_get_value(), self.request.try_get_value())
        else {
            return;
        };
        let response = exchange(request).await.and_then(|body| decode::<Data>(&body));
        if self.generation.try_get_value() != generation {
            return;
        }
        self.stale.set(response.is_err());
        if let Ok(fresh) = response
            && self.data.with_untracked(|shown| *shown != fresh)
        {
            self.data.set(fresh);
        }
    }

    /// Selects part of the data. Subscribers are notified only when that part changes.
    pub fn select<Part: PartialEq + Send + Sync + 'static>(self, part: fn(&Data) -> Part) -> Memo<Part> {
        Memo::new(move |_| self.data.with(part))
    }

    /// A warning that is shown while polling fails.
    pub fn warning(self) -> AnyView {
        let stale = self.stale;
        let notice = || view! { <Notice tone=Tone::Warning>"Parapet is not responding, so this may be out of date."</Notice> };
        view! { <div class="problem" aria-live="polite">{move || stale.get().then(notice)}</div> }.into_any()
    }
}
