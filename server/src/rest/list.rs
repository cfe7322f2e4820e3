//! The response envelope and the query parameters that all lists share.

use axum::Json;
use parapet_platform::Page;
use serde::Serialize;
use utoipa::ToSchema;

/// One page of a list.
#[derive(Serialize, ToSchema)]
pub struct List<T> {
    /// The entries of this page, in the list's order.
    items: Vec<T>,
    /// Pass this as `cursor` to get the next page. It is null on the last page.
    next_cursor: Option<String>,
}

impl<T> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, next_cursor: None }
    }
}

pub fn list<T>(page: Page<T>) -> Json<List<T>> {
    let (mut cursors, items): (Vec<_>, _) = page.entries.into_iter().unzip();
    Json(List { items, next_cursor: cursors.pop().filter(|_| page.has_more) })
}

/// Declares the query of a list: `limit` and `cursor`, then its own filters.
///
/// A macro, because serde cannot both flatten a struct and refuse unknown fields.
macro_rules! list_query {
    (struct $name:ident { $($filters:tt)* }) => {
        #[derive(serde::Deserialize, utoipa::IntoParams)]
        #[serde(deny_unknown_fields)]
        #[into_params(parameter_in = Query)]
        pub struct $name {
            /// How many items to return.
            #[param(minimum = 1, maximum = 200, default = 50)]
            limit: Option<i64>,
            /// The `next_cursor` of the previous page.
            cursor: Option<String>,
            $($filters)*
        }

        impl $name {
            fn page(&self) -> parapet_platform::PageRequest {
                parapet_platform::PageRequest { limit: self.limit, cursor: self.cursor.clone(), with_total: false }
            }
        }
    };
}
pub(super) use list_query;
