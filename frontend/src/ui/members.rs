//! The menu that chooses a member.

use cynic::QueryBuilder;
use leptos::prelude::*;

use crate::api::{load_every_page_quietly, members::AddressesQuery};

/// The members' e-mail addresses follow the options in `leading`.
pub fn menu(
    name: impl Into<String>,
    label: &'static str,
    leading: &'static [(&str, &str)],
    chosen: Option<String>,
    submission: Option<super::Submission>,
) -> AnyView {
    let name: String = name.into();
    let show = move |data: Option<AddressesQuery>| {
        let options = data
            .into_iter()
            .flat_map(|data| data.members.nodes)
            .map(|it| (it.email.clone(), it.email))
            .collect();
        super::menu::of_records(&name, label, leading, options, chosen.clone(), submission)
    };
    load_every_page_quietly(AddressesQuery::build, show)
}
