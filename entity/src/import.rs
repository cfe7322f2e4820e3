//! One imported file of findings.

use async_graphql::SimpleObject;
use parapet_reports::import::Source;
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Json, Tenant, scoped_to_applications, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "imports")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    /// The application that the request named, or that the file's repository belongs to.
    pub application_id: Option<Uuid>,
    pub repository: Option<String>,
    pub source: Source,
    pub tools: Json<Vec<String>>,
    pub actor: String,
    pub counts: Json<ImportCounts>,
    pub created_at: DateTimeUtc,
    pub undone_at: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();

/// How many findings an import changed, and how.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
pub struct ImportCounts {
    /// How many findings were new.
    pub added: usize,
    /// How many findings were there already, or are in the file twice.
    pub known: usize,
    /// How many of the known findings were another tool's, and gained this tool as a source.
    pub merged: usize,
    /// How many of the known findings had been fixed, and are open again.
    pub reopened: usize,
    /// How many findings `close_missing` marked as fixed.
    pub fixed: usize,
    /// How many entries are not findings, such as checks that passed.
    pub skipped: usize,
}
