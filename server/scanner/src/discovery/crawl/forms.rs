//! Classes the forms that a crawl has collected, and adds those that may be sent to the site.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use url::Url;

use super::{
    collector::Collector,
    site::{SiteBuilder, form_endpoint},
};
use crate::{
    client::{
        Session, Untested, is_login_page,
        policy::{Address, Classed, classify_form, without_token},
    },
    model::{
        Class, Depth, Endpoint, Field, FieldKind, Form, Identity, Input, MAX_FIELDS, Place, Request,
        Response, UntestedCause, shape,
    },
};

/// How many of its fields name a form in the ledger.
const MAX_NAMED_FIELDS: usize = 3;

const PRESET: Classed = Classed::new(
    Class::Action,
    "It is offered elsewhere with fewer presets, so here it may do more than create",
);

const ASKS_FOR_PASSWORD: Classed = Classed::new(
    Class::Action,
    "It asks a signed-in user for a password, as a form that changes an account does",
);

/// Pages as an anonymous visitor gets them.
#[derive(Default)]
pub(crate) struct PublicPages(HashMap<Url, Option<Arc<Response>>>);

impl PublicPages {
    /// Classes a form, and asks for its page anonymously only where the answer matters.
    pub async fn classify(&mut self, session: &Session, form: &Form, page: &Url) -> Classed {
        let address = Address::of(&form.action, session.client.fixed_segments(&form.action));
        let if_private = classify_form(form, &address, false);
        let if_public = classify_form(form, &address, true);
        let Some(auth) = &session.plan.auth else { return if_public };
        // It looks like a login, and is none if only a signed-in user is offered it.
        let is_login = |url: &Url| is_login_page(url, auth.login_url());
        let if_private = match if_private == Classed::READ && form.is_login() {
            true if !is_login(page) && !is_login(&form.action) => ASKS_FOR_PASSWORD,
            _ => if_private,
        };
        if if_private == if_public {
            return if_public;
        }
        if !self.0.contains_key(page) {
            let response = session.client.send(&Request::read(page.clone()).by(Identity::Anonymous)).await;
            self.0.insert(page.clone(), response.ok());
        }
        let anonymous =
            self.0[page].as_ref().and_then(|page| page.page().form_like(&form.action, &form.as_served()));
        match anonymous.is_some_and(|other| other.visible_values() == form.visible_values()) {
            true => if_public,
            false => if_private,
        }
    }
}

impl Collector<'_> {
    pub async fn add_forms(&mut self, site: &mut SiteBuilder<'_>) {
        let mut public_pages = PublicPages::default();
        let forms = std::mem::take(&mut self.forms);
        let mut presets_by_form = HashMap::<_, Vec<_>>::new();
        for (form, _) in &forms {
            presets_by_form.entry(likeness(form)).or_default().push(presets(form));
        }
        for (form, page) in forms {
            let mut classed = public_pages.classify(self.session, &form, &page).await;
            let own = presets(&form);
            let is_plainer = |other: &BTreeSet<String>| other.len() < own.len() && other.is_subset(&own);
            if classed.class == Class::Create && presets_by_form[&likeness(&form)].iter().any(is_plainer) {
                classed = PRESET;
            }
            let endpoint = form_endpoint(&form, &page, classed.class);
            let is_permitted = self.permits_inputs(&endpoint, Some(name_of(&form)), classed);
            // A quick scan probes nothing, and lists the inputs that a standard one would.
            let is_listed = self.session.plan.depth == Depth::Quick && classed.class == Class::Create;
            if !is_permitted && !is_listed {
                continue;
            }
            self.note_unused_fields(&form, endpoint);
            match classed.class == Class::Read
                && form.method != "post"
                && form.fields.iter().any(Field::is_token)
                && !form.is_login()
            {
                true => site.add_form(&without_token(&form), &page, classed.class),
                false => site.add_form(&form, &page, classed.class),
            }
        }
    }

    fn note_unused_fields(&mut self, form: &Form, mut endpoint: Endpoint) {
        let filled = form.filled();
        let unsupported = |reason: &str| Untested::skipped(reason).because(UntestedCause::Unsupported);
        let mut unused = Vec::new();
        for field in form.fields.iter().filter(|field| !field.name.is_empty()) {
            let is_sent = filled.iter().any(|(sent, _)| sent.name == field.name);
            let is_pressed = filled.iter().any(|(sent, _)| std::ptr::eq(*sent, field));
            match field.kind {
                FieldKind::File => unused.push((&field.name, unsupported("File uploads are not tested."))),
                FieldKind::Submit if !is_pressed => self.note(
                    endpoint.label(),
                    Some(format!("form:{}={}", field.name, field.value)),
                    "The form was sent with its first harmless button only.",
                ),
                _ if form.leaves_off(field) && !is_sent => {
                    unused.push((&field.name, unsupported("It was left unticked.")))
                }
                _ => {}
            }
        }
        let beyond = Untested::limit(format!("Only the first {MAX_FIELDS} fields of a form are sent."));
        let unread = form.unread.iter().filter(|name| !name.is_empty() && form.field(name).is_none());
        unused.extend(unread.map(|name| (name, beyond.clone())));
        for (name, why) in unused {
            let input = Input::new(Place::Form, name, shape::of_route(&endpoint.url, Some(name)));
            self.note(endpoint.label(), Some(input.label()), &why.reason);
            endpoint.inputs = vec![input];
            self.count_untested(&endpoint, &why);
        }
    }
}

/// What the same form has wherever it is offered: its route, its texts and its button.
fn likeness(form: &Form) -> (String, Vec<String>) {
    let typed = form.typed_fields().map(|field| field.name.clone());
    (
        shape::label(&form.method, &form.action),
        typed.chain(form.button().map(|button| button.caption().into())).collect(),
    )
}

/// What it comes with: the names in its action's query, and those of its ticked boxes.
fn presets(form: &Form) -> BTreeSet<String> {
    let ticked = form.fields.iter().filter(|field| field.kind == FieldKind::Toggle { on: true });
    ticked
        .map(|field| field.name.clone())
        .chain(form.action.query_pairs().map(|(name, _)| name.into()))
        .collect()
}

/// Tells it in the ledger from other forms with the same address: by its first fields, or else by its button.
fn name_of(form: &Form) -> String {
    let names: Vec<_> =
        form.typed_fields().take(MAX_NAMED_FIELDS).map(|field| shape::of_segment(&field.name)).collect();
    let button = form.fields.iter().find(|field| field.kind == FieldKind::Submit);
    match button.filter(|_| names.is_empty()) {
        Some(button) => {
            format!("button:{}", button.caption().split_whitespace().collect::<Vec<_>>().join(" "))
        }
        None => format!("form:{}", names.join(",")),
    }
}
