//! The panel that shows an invitation link or a password-reset link once.

use leptos::{html::Div, prelude::*};

use crate::{
    api::DateTime,
    ui::{Card, Notice, Snippet, Time, Tone},
};

#[derive(Clone)]
pub struct IssuedLink {
    pub label: &'static str,
    pub email: String,
    pub url: String,
    pub expires_at: DateTime,
}

pub fn panel(link: IssuedLink, dismiss: impl Fn() + Send + 'static) -> AnyView {
    let IssuedLink { label, email, url, expires_at } = link;
    // Move the focus here, because the button that created the link may be far down the page.
    let notice = NodeRef::<Div>::new();
    notice.on_load(|notice| request_animation_frame(move || _ = notice.focus()));
    view! {
        <Card heading="Pass this link on">
            <div node_ref=notice tabindex="-1">
                <Notice tone=Tone::Good heading="Copy the link now: it is shown only once">
                    {format!("Parapet sends no e-mail, so give it to {email} yourself. It works once, until ")}
                    <Time at=expires_at /> "."
                </Notice>
            </div>
            <Snippet label content=url />
            <div class="actions">
                <button class="button primary" type="button" on:click=move |_| dismiss()>"Done"</button>
            </div>
        </Card>
    }
    .into_any()
}
