//! Tenant scoping: every query has to state which organisation's rows it touches.

use std::fmt;

use sea_orm::{ColumnTrait, Condition, DeriveValueType, ExprTrait, QueryFilter, prelude::Uuid};

/// The organisation that a query is scoped to.
///
/// It has no constructor. It is only ever read from a row, such as that of an actor's session or API key, so a number
/// that a caller supplied cannot scope a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, DeriveValueType)]
pub struct Tenant(i64);

impl Tenant {
    pub fn number(self) -> i64 {
        self.0
    }
}

impl fmt::Display for Tenant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Removes the scope. Use it in workers, in the operator's commands, and to find the owner of a credential.
#[derive(Clone, Copy)]
pub struct AllTenants;

/// Scopes a query that already filters on a more selective key, such as a list of ids. The condition is written as
/// `org_id + 0` so that it cannot use an index. SQLite would otherwise choose that index and read all of the
/// organisation's rows.
#[derive(Clone, Copy)]
pub struct Within(pub Tenant);

/// An organisation's rows, or only those of some of its applications.
#[derive(Clone, Debug, PartialEq)]
pub struct ApplicationScope {
    pub org: Tenant,
    /// `None` is the whole organisation. The nil id stands for what belongs to no application.
    pub applications: Option<Vec<Uuid>>,
}

impl ApplicationScope {
    /// One application, or else the whole organisation.
    pub fn of(org: Tenant, application: Option<Uuid>) -> Self {
        Self { org, applications: application.map(|id| vec![id]) }
    }

    pub fn is_limited(&self) -> bool {
        self.applications.is_some()
    }

    pub fn includes(&self, application: Option<Uuid>) -> bool {
        self.applications.as_ref().is_none_or(|ids| ids.contains(&application.unwrap_or_default()))
    }

    /// The condition on a column that holds an application's id.
    pub fn condition(&self, column: impl ColumnTrait) -> Condition {
        let Some(ids) = &self.applications else { return Condition::all() };
        let unassigned = self.includes(None).then(|| column.is_null());
        Condition::any().add(column.is_in(ids.iter().copied())).add_option(unassigned)
    }
}

/// Whose rows a query may touch.
pub trait QueryScope: Copy {
    fn restrict<Q: QueryFilter>(self, query: Q, org_id: impl ColumnTrait) -> Q;
}

impl QueryScope for Tenant {
    fn restrict<Q: QueryFilter>(self, query: Q, org_id: impl ColumnTrait) -> Q {
        query.filter(ColumnTrait::eq(&org_id, self))
    }
}

impl QueryScope for Within {
    fn restrict<Q: QueryFilter>(self, query: Q, org_id: impl ColumnTrait) -> Q {
        query.filter(org_id.into_expr().add(0).eq(self.0))
    }
}

impl QueryScope for AllTenants {
    fn restrict<Q: QueryFilter>(self, query: Q, _: impl ColumnTrait) -> Q {
        query
    }
}

/// Adds query builders that take a [`QueryScope`] to a table with an `org_id`. They shadow sea-orm's builders of the
/// same names, so an unscoped query does not compile.
///
/// `keyed by` is for a table whose primary key does not begin with the tenant.
macro_rules! scoped_to_tenant {
    ($(keyed by $key:ty)?) => {
        impl Entity {
            pub fn find(scope: impl $crate::QueryScope) -> Select<Self> {
                scope.restrict(<Self as EntityTrait>::find(), Column::OrgId)
            }

            pub fn update_many(scope: impl $crate::QueryScope) -> sea_orm::UpdateMany<Self> {
                scope.restrict(<Self as EntityTrait>::update_many(), Column::OrgId)
            }

            pub fn delete_many(scope: impl $crate::QueryScope) -> sea_orm::DeleteMany<Self> {
                scope.restrict(<Self as EntityTrait>::delete_many(), Column::OrgId)
            }

            $(
                pub fn find_by_id(scope: impl $crate::QueryScope, key: $key) -> Select<Self> {
                    scope.restrict(<Self as EntityTrait>::find_by_id(key), Column::OrgId)
                }

                pub fn delete_by_id(scope: impl $crate::QueryScope, key: $key) -> sea_orm::ValidatedDeleteOne<Self> {
                    scope.restrict(<Self as EntityTrait>::delete_by_id(key), Column::OrgId)
                }
            )?
        }
    };
}

/// Adds `find_in` to a table with an `application_id`. Use it for all that a caller reads.
macro_rules! scoped_to_applications {
    () => {
        impl Entity {
            pub fn find_in(scope: &$crate::ApplicationScope) -> Select<Self> {
                Self::find(scope.org).filter(scope.condition(Column::ApplicationId))
            }
        }
    };
}

pub(crate) use scoped_to_applications;
pub(crate) use scoped_to_tenant;
