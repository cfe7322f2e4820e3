//! What an HTML page holds.

mod controls;
mod form;
mod form_reader;
pub(crate) mod markup;
mod page;
mod tree;

pub(crate) use controls::{Control, trash_views};
pub(crate) use form::{ANY_TEXT, Field, FieldKind, Form, plausible};
pub(crate) use page::{Page, PageLink, refresh_target};
pub(crate) use tree::Tree;
