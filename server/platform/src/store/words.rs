//! Searches text columns for words.

use sea_orm::{
    ColumnTrait, Condition, ExprTrait,
    sea_query::{Expr, Func},
};

use super::like;
use crate::{Result, input};

/// Matches the rows in which each of the typed words is part of one of the columns, in any case.
pub(crate) fn has_words<C: ColumnTrait>(columns: &[C], typed: Option<&str>) -> Result<Condition> {
    let typed =
        input::non_blank(typed.map(str::to_owned)).map(|typed| input::name("q", &typed)).transpose()?;
    Ok(typed
        .unwrap_or_default()
        .split_whitespace()
        .map(|word| mentions(columns, word))
        .fold(Condition::all(), Condition::add))
}

/// SQLite folds only ASCII letters, so other letters are matched as typed too.
pub(crate) fn mentions<C: ColumnTrait>(columns: &[C], word: &str) -> Condition {
    let pattern = |word: &str| like("%", word, "%");
    let matches = columns.iter().flat_map(|column| {
        let as_typed = (!word.is_ascii()).then(|| column.like(pattern(word)));
        let lower = Expr::from(Func::lower(column.into_expr()));
        as_typed.into_iter().chain([lower.like(pattern(&word.to_lowercase()))])
    });
    matches.fold(Condition::any(), Condition::add)
}
