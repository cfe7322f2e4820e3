//! The platform's pages as Relay connections.

use async_graphql::{OutputType, connection::Edge};
use parapet_platform::{Error, Page, PageRequest};

use super::Result;

pub type Connection<T> = async_graphql::connection::Connection<String, T>;

pub async fn connect<
    T,
    Node: OutputType + From<T>,
    Fetch: Future<Output = parapet_platform::Result<Page<T>>>,
>(
    first: Option<i32>,
    after: Option<String>,
    fetch: impl FnOnce(PageRequest) -> Fetch,
) -> Result<Connection<Node>> {
    let has_previous = after.is_some();
    let page =
        fetch(PageRequest { limit: first.map(i64::from), cursor: after }).await.map_err(
            |error| match error {
                Error::InvalidField { field, problem } if field == "limit" => {
                    Error::invalid("first", problem)
                }
                Error::InvalidField { field, problem } if field == "cursor" => {
                    Error::invalid("after", problem)
                }
                error => error,
            },
        )?;
    let mut connection = Connection::new(has_previous, page.has_more);
    connection.edges.extend(page.entries.into_iter().map(|(cursor, item)| Edge::new(cursor, item.into())));
    Ok(connection)
}
