//! What an import did to one finding, for undoing it.

use sea_orm::entity::prelude::*;

use crate::{Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "import_changes")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub org_id: Tenant,
    pub import_id: Uuid,
    pub finding_id: Uuid,
    /// The tool of the source that the import wrote.
    pub tool: String,
    /// The finding before the import, as JSON. `None` if the import added it.
    pub previous: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by i64);
