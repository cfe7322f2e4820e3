//! Keyset pagination: a page costs the same however far into a list it lies.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use parapet_scanner::locked;
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select, Value,
    sea_query::{Asterisk, Expr, Query, SelectStatement, UnionType},
};
use serde::{Serialize, de::DeserializeOwned};
use uuid::Uuid;

use crate::{
    Error, Result, input,
    store::{self, Pool},
};

pub const DEFAULT_LIMIT: u16 = 50;
/// Bounds the rows that one request loads and returns.
pub const MAX_LIMIT: u16 = 200;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct PageRequest {
    pub limit: Option<i64>,
    pub cursor: Option<String>,
    /// Whether to count the whole list too, which costs more the longer it is.
    pub with_total: bool,
}

#[derive(Debug, Clone)]
pub struct Page<T> {
    /// Each item, paired with the cursor that continues the list after it.
    pub entries: Vec<(String, T)>,
    pub has_more: bool,
    /// The length of the whole list, if it was requested.
    pub total: Option<u64>,
}

/// A validated [`PageRequest`], for a list that is sorted by the key `K`.
#[derive(Clone)]
pub(crate) struct Window<K> {
    limit: u16,
    pub after: Option<K>,
    /// The length of each owner's list, if they are to be counted. A single list has the nil id as its owner.
    totals: Option<Arc<Mutex<HashMap<Uuid, u64>>>>,
}

impl PageRequest {
    pub(crate) fn window<K: DeserializeOwned>(&self) -> Result<Window<K>> {
        let limit = u16::try_from(self.limit.unwrap_or(DEFAULT_LIMIT.into()))
            .ok()
            .filter(|limit| (1..=MAX_LIMIT).contains(limit))
            .ok_or_else(|| Error::invalid("limit", format!("must be from 1 to {MAX_LIMIT}.")))?;
        let cursor = self.cursor.as_deref().map(input::trim).filter(|cursor| !cursor.is_empty());
        let after = cursor.map(|cursor| {
            let key = URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|json| serde_json::from_slice(&json).ok());
            key.ok_or_else(|| Error::invalid("cursor", "did not come from this list."))
        });
        Ok(Window { limit, after: after.transpose()?, totals: self.with_total.then(Arc::default) })
    }
}

impl<K: Serialize> Window<K> {
    /// How many rows to fetch. The one extra row shows whether another page follows.
    pub fn rows(&self) -> u64 {
        u64::from(self.limit) + 1
    }

    /// Records the length of a list that is in memory.
    pub fn set_total(&self, total: usize) {
        self.record([(Uuid::nil(), total as u64)]);
    }

    /// Counts the list, if that was requested. `whole` is its query before it is narrowed to a page.
    pub async fn count<E: EntityTrait>(&self, db: &Pool, whole: &Select<E>) -> Result<()> {
        if self.totals.is_some() {
            let total = whole.clone().select_only().expr(Expr::col(Asterisk).count()).into_tuple::<i64>();
            self.record(total.one(db).await?.map(|total| (Uuid::nil(), total.unsigned_abs())));
        }
        Ok(())
    }

    /// Like [`Self::count`], for the lists of [`Self::pages`].
    pub async fn count_each<E: EntityTrait>(
        &self,
        db: &Pool,
        all: Select<E>,
        owner: E::Column,
    ) -> Result<()> {
        if self.totals.is_some() {
            let totals = all.select_only().column(owner).expr(Expr::col(Asterisk).count()).group_by(owner);
            let totals = totals.into_tuple::<(Uuid, i64)>().all(db).await?;
            self.record(totals.into_iter().map(|(owner, total)| (owner, total.unsigned_abs())));
        }
        Ok(())
    }

    fn record(&self, counted: impl IntoIterator<Item = (Uuid, u64)>) {
        if let Some(totals) = &self.totals {
            locked(totals).extend(counted);
        }
    }

    fn total_of(&self, owner: Uuid) -> Option<u64> {
        locked(self.totals.as_ref()?).get(&owner).copied()
    }

    pub fn page<R, T>(&self, rows: Vec<R>, read: impl Fn(R) -> Result<(K, T)>) -> Result<Page<T>> {
        let has_more = rows.len() > self.limit.into();
        let entries = rows.into_iter().take(self.limit.into()).map(|row| {
            let (key, item) = read(row)?;
            Ok((URL_SAFE_NO_PAD.encode(store::to_json(&key)?), item))
        });
        Ok(Page { entries: entries.collect::<Result<_>>()?, has_more, total: self.total_of(Uuid::nil()) })
    }

    /// Splits `rows` by owner, and returns a page for each of `owners`.
    pub fn pages<R, T>(
        &self,
        owners: &[Uuid],
        rows: Vec<R>,
        owner_of: impl Fn(&R) -> Uuid,
        read: impl Fn(R) -> Result<(K, T)>,
    ) -> Result<HashMap<Uuid, Page<T>>> {
        let mut sorted: HashMap<_, _> = owners.iter().map(|owner| (*owner, Vec::new())).collect();
        rows.into_iter().for_each(|row| sorted.entry(owner_of(&row)).or_default().push(row));
        let total = |owner| self.totals.as_ref().map(|_| self.total_of(owner).unwrap_or(0));
        sorted
            .into_iter()
            .map(|(owner, rows)| Ok((owner, Page { total: total(owner), ..self.page(rows, &read)? })))
            .collect()
    }
}

impl<K: Serialize + Copy + Into<Value>> Window<K> {
    /// Reads this page's rows, for a list that runs newest first by `id`.
    pub async fn newest_first<E: EntityTrait>(
        &self,
        db: &Pool,
        query: Select<E>,
        id: E::Column,
    ) -> Result<Vec<E::Model>> {
        self.count(db, &query).await?;
        let rest = query.apply_if(self.after, |query, last| query.filter(ColumnTrait::lt(&id, last)));
        Ok(rest.order_by_desc(id).limit(self.rows()).all(db).await?)
    }
}

impl Window<usize> {
    /// For a list that is computed whole on each request: the indices of this page's rows, plus one extra row.
    fn indices(&self) -> std::ops::Range<usize> {
        let first = self.after.map_or(0, |last| last.saturating_add(1));
        first..first.saturating_add(usize::from(self.limit) + 1)
    }

    /// Takes this page's rows, plus one extra row, from the whole list. Each is paired with its index.
    pub fn take_page_rows<T>(&self, all: impl IntoIterator<Item = T>) -> Vec<(usize, T)> {
        let mut length = 0;
        let mut all = all.into_iter().inspect(|_| length += 1).enumerate();
        let rows = all.by_ref().skip(self.indices().start).take(self.indices().len()).collect();
        if self.totals.is_some() {
            all.for_each(drop);
            self.set_total(length);
        }
        rows
    }
}

/// Combines the queries with `UNION ALL`. Each keeps its own order and limit. Returns `None` if there are no queries.
pub(crate) fn union<E: EntityTrait>(queries: impl Iterator<Item = Select<E>>) -> Option<SelectStatement> {
    // SQLite allows a limit only on a whole union or in a subquery, so each query is wrapped in a subquery.
    let wrapped = queries
        .map(|query| Query::select().column(Asterisk).from_subquery(query.into_query(), "part").take());
    wrapped.reduce(|mut all, part| all.union(UnionType::All, part).take())
}
