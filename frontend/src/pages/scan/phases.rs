//! The progress of a running scan, phase by phase.

use leptos::prelude::*;

use super::live::LiveScan;
use crate::{
    api::{
        SocketState,
        events::{ToolState, ToolStatus},
        scans::ScanStatus,
    },
    ui::{Card, Icon, Tone, text},
};

#[derive(Clone, Default, PartialEq)]
pub struct Phase {
    name: String,
    /// `None` until it starts.
    state: Option<ToolState>,
    progress: f64,
    message: String,
    /// The whole scan's progress at the time of this phase's last update.
    overall: String,
}

impl Phase {
    pub fn waiting(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn completed(name: &str) -> Self {
        Self { state: Some(ToolState::Completed), progress: 1.0, ..Self::waiting(name) }
    }
}

pub fn label(name: &str) -> String {
    match name {
        "api" => "API operations".to_owned(),
        "access" => "Access control".to_owned(),
        "custom" => "Custom checks".to_owned(),
        name => text::humanise(name),
    }
}

pub fn advance(phases: &mut Vec<Phase>, update: ToolStatus) {
    let ToolStatus { tool, status, progress, message, scan_progress, seconds_left, .. } = update;
    let overall = scan_progress.map(|share| overall(share, seconds_left)).unwrap_or_default();
    let phase = Phase { name: tool, state: Some(status), progress, message, overall };
    match phases.iter_mut().find(|known| known.name == phase.name) {
        Some(known) => *known = phase,
        None => phases.push(phase),
    }
}

fn overall(share: f64, seconds_left: Option<i32>) -> String {
    let left = match seconds_left {
        None => "still finding out how large the site is".to_owned(),
        Some(..60) => "under a minute left".to_owned(),
        Some(seconds) => format!("about {} left", text::count((seconds + 30) / 60, "minute")),
    };
    format!("About {}% done, {left}.", (100.0 * share) as u8)
}

/// Shown only while the scan is active. Afterwards, the coverage card says more.
pub fn phases(live: LiveScan) -> AnyView {
    let active = Memo::new(move |_| live.status.get().is_active());
    let card = move || {
        let queued = move || live.status.get() == ScanStatus::Queued;
        let headline = move || match live.phases.read().iter().rfind(|phase| phase.state.is_some()) {
            _ if queued() => "Waiting for a free worker.".to_owned(),
            latest => latest.map(|phase| phase.overall.clone()).unwrap_or_default(),
        };
        view! {
            <Card heading="Progress" aside=link(live)>
                <p class="muted">{headline}</p>
                <ol class="phases">
                    <For each=move || 0..live.phases.read().len() key=|index| *index let:index>
                        {row(Memo::new(move |_| live.phases.read().get(index).cloned().unwrap_or_default()))}
                    </For>
                </ol>
            </Card>
        }
    };
    (move || active.get().then(card)).into_any()
}

fn link(live: LiveScan) -> AnyView {
    let badge = move || {
        let (label, tone) = match live.link.get() {
            SocketState::Connecting => return None,
            SocketState::Live => ("Live", Tone::Good),
            SocketState::Interrupted => ("Reconnecting…", Tone::Warning),
        };
        Some(view! { <span class="pulse" data-tone=tone.name()>{label}</span> })
    };
    view! { <span role="status" aria-label="Connection">{badge}</span> }.into_any()
}

fn row(phase: Memo<Phase>) -> AnyView {
    let state = Memo::new(move |_| phase.read().state);
    let look = move || match state.get() {
        None => ("Waiting", Icon::Circle, Tone::Neutral),
        Some(ToolState::Running) => ("Running", Icon::Spinner, Tone::Info),
        Some(ToolState::Completed) => ("Done", Icon::Check, Tone::Good),
        Some(ToolState::Skipped) => ("Skipped", Icon::Slash, Tone::Neutral),
        Some(ToolState::Failed) => ("Failed", Icon::Cross, Tone::Danger),
    };
    let name = move || label(&phase.read().name);
    view! {
        <li data-tone=move || look().2.name()>
            <div class="phase-name">
                {move || look().1.view()}<strong>{name}</strong><span>{move || look().0}</span>
            </div>
            <progress max="1" value=move || phase.read().progress aria-label=name></progress>
            <p class="hint">{move || text::visible(&phase.read().message)}</p>
        </li>
    }
    .into_any()
}
