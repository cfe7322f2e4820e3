//! Controls that choose applications. Each shows nothing in an organisation that has none.

use cynic::{Id, QueryBuilder};
use leptos::prelude::*;
use leptos_router::components::Form;

use super::{FormValues, query_value, text};
use crate::{
    api::{
        applications::{ApplicationName, ApplicationRef, NamesQuery},
        load_every_page_quietly,
    },
    paths,
};

/// The menu's name, and the query parameter that narrows a page.
pub const NAME: &str = "application";
/// The options of a menu that narrows a list.
pub const ANY: &[(&str, &str)] = &[("", "All"), ("none", "In no application")];
const LIMIT: &str = "applications";

fn with_names(show: impl Fn(Vec<ApplicationName>) -> AnyView + Send + Sync + 'static) -> AnyView {
    load_every_page_quietly(NamesQuery::build, move |data| {
        let names = data.map(|data| data.applications.nodes).filter(|names| !names.is_empty());
        names.map(&show).into_any()
    })
}

/// A menu of the applications, after the options in `leading`.
pub fn menu(label: &'static str, leading: &'static [(&str, &str)], chosen: Option<String>) -> AnyView {
    with_names(move |names| select(label, leading, names, chosen.clone()))
}

fn select(
    label: &'static str,
    leading: &[(&str, &str)],
    names: Vec<ApplicationName>,
    chosen: Option<String>,
) -> AnyView {
    let options = names.into_iter().map(|it| (it.id.into_inner(), it.name)).collect();
    super::menu::of_records(NAME, label, leading, options, chosen, None)
}

/// A form that narrows the page at `path` to one application.
pub fn filter(path: &'static str) -> AnyView {
    let chosen = query_value(NAME);
    with_names(move |names| {
        view! {
            <Form method="get" action=path attr:class="filters" attr:role="search" attr:autocomplete="off">
                {super::rebuilt(move || chosen.get(), move |chosen| select("Application", ANY, names.clone(), chosen))}
                <button class="button" type="submit">"Show"</button>
            </Form>
        }
        .into_any()
    })
}

/// The part of a form that limits a new member or key to some applications.
pub fn limit_section() -> AnyView {
    with_names(|names| {
        view! {
            <fieldset class="form-section">
                <legend>"Applications"</legend>
                {tick_boxes(&names, &[])}
            </fieldset>
        }
        .into_any()
    })
}

pub fn tick_boxes(names: &[ApplicationName], ticked: &[Id]) -> AnyView {
    let boxes = names.iter().map(|it| {
        let checked = ticked.contains(&it.id);
        let value = it.id.inner().to_owned();
        view! { <label><input type="checkbox" name=LIMIT value=value checked=checked />{text::visible(&it.name)}</label> }
    });
    view! {
        <div class="ticks">{boxes.collect_view()}</div>
        <p class="hint">"Tick none to give the whole organisation."</p>
    }
    .into_any()
}

/// What was ticked in [`tick_boxes`], unless that is nothing.
pub fn limit(entries: &FormValues) -> Option<Vec<String>> {
    Some(entries.all(LIMIT)).filter(|ids| !ids.is_empty())
}

pub fn link(application: &ApplicationRef) -> AnyView {
    view! { <a href=paths::application(application.id.inner())>{text::visible(&application.name)}</a> }
        .into_any()
}
