//! The platform's pages as Relay connections.

use std::{
    borrow::Cow,
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, PoisonError},
};

use async_graphql::{
    Context, Object, OutputType, TypeName,
    connection::{Edge, EmptyFields, PageInfo},
};
use parapet_platform::{Error, Page, PageRequest};
use tokio::sync::OnceCell;
use uuid::Uuid;

use super::Result;
use crate::ResolverError;

/// A Relay connection. async-graphql's own connection type is not used, because it cannot be given a description.
pub struct Connection<T: OutputType> {
    edges: Vec<Edge<String, T, EmptyFields>>,
    has_previous: bool,
    has_next: bool,
    total: Option<u64>,
}

impl<T: OutputType> TypeName for Connection<T> {
    fn type_name() -> Cow<'static, str> {
        format!("{}Connection", <T as OutputType>::type_name()).into()
    }
}

/// One page of a list. To get the next page, pass `pageInfo.endCursor` as `after`.
#[Object(name_type)]
impl<T: OutputType> Connection<T> {
    /// Whether there are more pages, and the cursors of this page's first and last items.
    async fn page_info(&self) -> PageInfo {
        PageInfo {
            has_previous_page: self.has_previous,
            has_next_page: self.has_next,
            start_cursor: self.edges.first().map(|edge| edge.cursor.clone()),
            end_cursor: self.edges.last().map(|edge| edge.cursor.clone()),
        }
    }

    /// How many items the whole list has. They are counted only if this field is selected.
    async fn total_count(&self) -> u64 {
        self.total.unwrap_or_default()
    }

    /// The page's items, each with its cursor.
    async fn edges(&self) -> &[Edge<String, T, EmptyFields>] {
        &self.edges
    }

    /// The page's items, without cursors.
    async fn nodes(&self) -> Vec<&T> {
        self.edges.iter().map(|edge| &edge.node).collect()
    }
}

/// Calls `fetch` with the Relay arguments as a page request, and returns the page as a connection.
pub async fn connect<T, Node, Fetch>(
    context: &Context<'_>,
    first: Option<i32>,
    after: Option<String>,
    fetch: impl FnOnce(PageRequest) -> Fetch,
) -> Result<Connection<Node>>
where
    Node: OutputType + From<T>,
    Fetch: Future<Output = parapet_platform::Result<Page<T>>>,
{
    let has_previous = after.is_some();
    Ok(connection(fetch(request(context, first, after)).await.map_err(in_relay_terms)?, has_previous))
}

pub fn request(context: &Context<'_>, first: Option<i32>, after: Option<String>) -> PageRequest {
    PageRequest {
        limit: first.map(i64::from),
        cursor: after,
        with_total: context.look_ahead().field("totalCount").exists(),
    }
}

type Pages<T> = Result<HashMap<Uuid, Page<T>>>;
type Loads<Filter, T> = HashMap<(Filter, PageRequest), Arc<OnceCell<Pages<T>>>>;

/// Batches the loading of a list that is nested in each item of an outer list. The first item to resolve the nested
/// list loads it for all the items, which avoids one query per item.
pub struct NestedListLoader<Filter, T>(Mutex<Loads<Filter, T>>);

impl<Filter, T> Default for NestedListLoader<Filter, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Filter: Eq + Hash, T: Clone> NestedListLoader<Filter, T> {
    /// Returns the nested list of `item`. `fetch` runs only for the first call with this filter and page.
    pub async fn connect<Node: OutputType + From<T>>(
        &self,
        item: Uuid,
        (filter, page): (Filter, &PageRequest),
        fetch: impl Future<Output = parapet_platform::Result<HashMap<Uuid, Page<T>>>>,
    ) -> Result<Connection<Node>> {
        let key = (filter, page.clone());
        let load = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let pages = load.get_or_init(|| async { fetch.await.map_err(in_relay_terms) }).await;
        // An item that has just been deleted has no page, so it gets an empty list.
        let own = pages.as_ref().map_err(ResolverError::clone)?.get(&item).cloned();
        Ok(connection(
            own.unwrap_or(Page { entries: Vec::new(), has_more: false, total: None }),
            page.cursor.is_some(),
        ))
    }
}

fn connection<T, Node: OutputType + From<T>>(page: Page<T>, has_previous: bool) -> Connection<Node> {
    let edges = page.entries.into_iter().map(|(cursor, item)| Edge::new(cursor, item.into())).collect();
    Connection { edges, has_previous, has_next: page.has_more, total: page.total }
}

/// Renames the platform's `limit` and `cursor` fields in an error to the GraphQL arguments `first` and `after`.
fn in_relay_terms(error: Error) -> ResolverError {
    match error {
        Error::InvalidField { field, problem, .. } if field == "limit" => Error::invalid("first", problem),
        Error::InvalidField { field, problem, .. } if field == "cursor" => Error::invalid("after", problem),
        error => error,
    }
    .into()
}
