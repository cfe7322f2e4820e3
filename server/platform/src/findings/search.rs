//! Searches findings for words. A trigram index narrows the rows, and `LIKE` decides.

use std::collections::BTreeSet;

use parapet_entity::{
    Tenant, Within,
    finding::{Column, Entity},
};
use sea_orm::{
    Condition, ConnectionTrait, DbBackend, QueryFilter, QuerySelect, QueryTrait, Statement, sea_query::Expr,
};
use unicode_normalization::UnicodeNormalization;
use uuid::Uuid;

use crate::{Result, input, store};

/// With more candidates than this, reading findings in the list's order soon fills a page.
const MAX_CANDIDATES: usize = 5000;
/// The expression that PostgreSQL's index is on.
const INDEXED_TEXT: &str =
    "lower(title || ' ' || url || ' ' || COALESCE(parameter, '') || ' ' || check_id || ' ' || cves)";

pub(super) fn mentions(word: &str) -> Condition {
    store::mentions(&[Column::Title, Column::Url, Column::Parameter, Column::CheckId, Column::Cves], word)
}

/// The ids of all findings that may have the words. `None` if the index cannot narrow them enough.
pub(super) async fn candidates(
    db: &impl ConnectionTrait,
    org: Tenant,
    typed: &str,
) -> Result<Option<Vec<Uuid>>> {
    let typed: String = input::trim(typed).nfc().collect();
    let words: Vec<_> = typed.split_whitespace().filter(|word| word.chars().count() >= 3).collect();
    if words.is_empty() {
        return Ok(None);
    }
    let statement = match db.get_database_backend() {
        DbBackend::Sqlite => in_sqlite(org, &words),
        _ => in_postgres(org, &words),
    };
    let rows = db.query_all_raw(statement).await?;
    let ids = rows.iter().map(|row| row.try_get_by_index(0)).collect::<Result<Vec<Uuid>, _>>()?;
    Ok(Some(ids).filter(|ids| ids.len() <= MAX_CANDIDATES))
}

fn in_sqlite(org: Tenant, words: &[&str]) -> Statement {
    // Each indexed text begins with a trigram that stands for its organisation.
    let mark = |digit: i64| char::from_u32(0xE000 + (digit % 4096) as u32).unwrap_or_default();
    let mut trigrams =
        BTreeSet::from([String::from_iter([mark(org.number()), mark(org.number() / 4096), mark(0)])]);
    for word in words {
        trigrams.extend(word.chars().collect::<Vec<_>>().windows(3).map(String::from_iter));
    }
    let terms: Vec<_> = trigrams.iter().map(|it| format!("\"{}\"", it.replace('"', "\"\""))).collect();
    let query = format!(
        "SELECT finding_id FROM search_keys WHERE number IN (SELECT rowid FROM search_index WHERE search_index MATCH ? LIMIT {})",
        MAX_CANDIDATES + 1
    );
    Statement::from_sql_and_values(DbBackend::Sqlite, query, [terms.join(" AND ").into()])
}

fn in_postgres(org: Tenant, words: &[&str]) -> Statement {
    let has = |word: &&str| {
        let pattern = format!("%{}%", word.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_"));
        Expr::cust_with_values(format!("{INDEXED_TEXT} LIKE lower($1)"), [pattern])
    };
    let all = words.iter().map(has).fold(Condition::all(), Condition::add);
    let query = Entity::find(Within(org))
        .filter(all)
        .select_only()
        .column(Column::Id)
        .limit(MAX_CANDIDATES as u64 + 1);
    // The values are written into the text, because a plan that is made without them reads the whole table.
    Statement::from_string(DbBackend::Postgres, query.build(DbBackend::Postgres).to_string())
}
