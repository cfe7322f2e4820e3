//! Column types other than plain values and enums stored as text.

use std::{
    convert::Infallible,
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use parapet_scanner::Severity;
use parapet_values::column_type;
use sea_orm::DbErr;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// A value that is stored as JSON text. PostgreSQL's own JSON types would refuse an escaped NUL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Json<T>(pub T);

column_type!(
    impl[T: Serialize + DeserializeOwned] Json<T> as String,
    write: |json| text_of(&json.0),
    read: |text| serde_json::from_str(&text).map(Json)
);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Json<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// Like [`Json`], but parsed only on request. Use it for a large value that most readers of the row skip, or for a
/// value whose format may change and must not make the whole row unreadable.
pub struct LazyJson<T>(String, PhantomData<fn() -> T>);

column_type!(
    impl[T] LazyJson<T> as String,
    write: |json| json.0,
    read: |text| Ok::<_, Infallible>(LazyJson(text, PhantomData))
);

impl<T: Serialize + DeserializeOwned> LazyJson<T> {
    pub fn new(value: &T) -> Self {
        Self(text_of(value), PhantomData)
    }

    /// The JSON itself, which must stay valid.
    pub fn text_mut(&mut self) -> &mut String {
        &mut self.0
    }

    pub fn parse(&self) -> Result<T, DbErr> {
        serde_json::from_str(&self.0).map_err(|cause| DbErr::Json(cause.to_string()))
    }
}

impl<T> Clone for LazyJson<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> PartialEq for LazyJson<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> fmt::Debug for LazyJson<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

fn text_of(value: &impl Serialize) -> String {
    // Serialising fails only for a map whose keys are not strings, which depends on the type and not on the data.
    serde_json::to_string(value).expect("a column's type has a JSON form")
}

/// A severity that is stored as a number from 0 (info) to 4 (critical), so that an index sorts by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "i16", try_from = "i16")]
pub struct SeverityRank(pub Severity);

column_type!(impl[] SeverityRank as i16, write: i16::from, read: <SeverityRank as TryFrom<i16>>::try_from);

impl From<SeverityRank> for i16 {
    fn from(SeverityRank(severity): SeverityRank) -> Self {
        match severity {
            Severity::Info => 0,
            Severity::Low => 1,
            Severity::Medium => 2,
            Severity::High => 3,
            Severity::Critical => 4,
        }
    }
}

impl TryFrom<i16> for SeverityRank {
    type Error = DbErr;

    fn try_from(stored: i16) -> Result<Self, DbErr> {
        let mut ranks = Severity::ALL.iter().copied().map(Self);
        ranks
            .find(|rank| i16::from(*rank) == stored)
            .ok_or_else(|| DbErr::Type(format!("{stored} is not a severity")))
    }
}
