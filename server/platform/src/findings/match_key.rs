//! Recognises one vulnerability in different tools' results.
//!
//! A wrong match would hide a finding, so a result that does not say exactly where and what it is gets no key.

use std::collections::{BTreeSet, HashMap};

use parapet_entity::{
    Json, SeverityRank, Tenant,
    finding::{Column, Entity, Tool},
};
use parapet_reports::{
    FindingStatus,
    import::{Imported, Source, selectors},
};
use parapet_scanner::digest;
use sea_orm::{ColumnTrait, ConnectionTrait, DerivePartialModel, ExprTrait, QueryFilter};
use url::Url;
use uuid::Uuid;

use super::{cves::cves_in, is_not_preview};
use crate::Result;

/// The CWEs that tools use for one weakness, each with the one that stands for them.
const SYNONYMS: [(u32, &[u32]); 4] =
    [(79, &[80, 81, 83, 87]), (89, &[564]), (22, &[23, 35, 36]), (78, &[77])];
const CHUNK_SIZE: usize = 1000;

/// The fields that a key is made from.
pub(super) struct Place<'a> {
    pub check: &'a String,
    pub title: &'a String,
    pub url: &'a str,
    pub parameter: Option<&'a str>,
    pub cwe: u32,
}

impl<'a> From<&'a parapet_scanner::Finding> for Place<'a> {
    fn from(found: &'a parapet_scanner::Finding) -> Self {
        Self {
            check: &found.check,
            title: &found.title,
            url: &found.url,
            parameter: found.parameter.as_deref(),
            cwe: found.cwe,
        }
    }
}

/// The key, which is empty if the finding has none. `identifiers` are its ids in vulnerability databases.
pub(super) fn of(place: &Place<'_>, identifiers: &[String]) -> String {
    let named = [cves_in([place.check, place.title]), cves_in([&identifiers.join(" ")])];
    let cve = named.into_iter().find(|cves| !cves.is_empty()).filter(|cves| !cves.contains(' '));
    let cwe =
        SYNONYMS.iter().find(|(_, others)| others.contains(&place.cwe)).map_or(place.cwe, |(main, _)| *main);
    let cwe = (cwe != 0).then(|| cwe.to_string());
    let key = match Url::parse(place.url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) {
        Some(url) => on_web(&url, place.parameter, cve, cwe),
        None => in_code(place.url, cve, cwe),
    };
    key.unwrap_or_default()
}

fn on_web(url: &Url, parameter: Option<&str>, cve: Option<String>, cwe: Option<String>) -> Option<String> {
    let origin = url.origin().ascii_serialization();
    if let Some(cve) = cve {
        return Some(digest(&[&origin, &cve]));
    }
    // A tool that names no input still shows it, if only one value of the query is a probe.
    let all = selectors(url, None);
    let probed: Vec<_> = all.split('&').filter_map(|pair| pair.strip_suffix("=*")).collect();
    let input = parameter.or(probed.first().copied().filter(|_| probed.len() == 1))?;
    Some(digest(&[&origin, url.path(), &selectors(url, Some(input)), input, &cwe?]))
}

fn in_code(location: &str, cve: Option<String>, cwe: Option<String>) -> Option<String> {
    let location = location.trim_start_matches("file://").trim_start_matches("./").trim_start_matches('/');
    let file =
        location.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok()).map(|(file, _)| file);
    match cve {
        Some(cve) => (!location.is_empty()).then(|| digest(&[file.unwrap_or(location), &cve])),
        None => file.and(cwe).map(|cwe| digest(&[location, &cwe])),
    }
}

/// What decides whether a result may join a stored finding.
#[derive(Clone, DerivePartialModel)]
#[sea_orm(entity = "Entity")]
pub(super) struct Similar {
    pub id: Uuid,
    pub source: Source,
    pub check_id: String,
    pub tools: Json<Vec<Tool>>,
    pub status: FindingStatus,
    pub severity: SeverityRank,
    pub application_id: Option<Uuid>,
    pub repository: Option<String>,
    match_key: Option<String>,
    title: String,
    url: String,
    parameter: Option<String>,
    cwe: i32,
    cves: String,
}

impl Similar {
    /// A finding that is not stored yet.
    pub fn new(
        id: Uuid,
        tool: Tool,
        found: &Imported,
        application_id: Option<Uuid>,
        repository: Option<String>,
    ) -> Self {
        Self {
            id,
            source: tool.source,
            tools: Json(vec![tool]),
            status: found.status,
            severity: SeverityRank(found.finding.severity),
            application_id,
            repository,
            check_id: String::new(),
            match_key: None,
            title: String::new(),
            url: String::new(),
            parameter: None,
            cwe: 0,
            cves: String::new(),
        }
    }
}

/// The findings with these keys, oldest first. Older rows store no key, so those on `origins` get theirs here.
pub(super) async fn find(
    db: &impl ConnectionTrait,
    org: Tenant,
    keys: BTreeSet<&str>,
    origins: BTreeSet<String>,
) -> Result<HashMap<String, Vec<Similar>>> {
    let wanted: Vec<_> = keys.iter().copied().filter(|key| !key.is_empty()).collect();
    let origins: Vec<_> = origins.into_iter().filter(|_| !wanted.is_empty()).collect();
    let keyed = wanted.chunks(CHUNK_SIZE).map(|keys| Column::MatchKey.is_in(keys.iter().copied()));
    let older = origins
        .chunks(CHUNK_SIZE)
        .map(|origins| Column::MatchKey.is_null().and(Column::Origin.is_in(origins)));
    let mut found = HashMap::<_, Vec<Similar>>::new();
    for which in keyed.chain(older).collect::<Vec<_>>() {
        for row in Entity::find(org)
            .filter(which)
            .filter(is_not_preview())
            .into_partial_model::<Similar>()
            .all(db)
            .await?
        {
            let key = row.match_key.clone().unwrap_or_else(|| {
                let place = Place {
                    check: &row.check_id,
                    title: &row.title,
                    url: &row.url,
                    parameter: row.parameter.as_deref(),
                    cwe: row.cwe.unsigned_abs(),
                };
                of(&place, std::slice::from_ref(&row.cves))
            });
            if !key.is_empty() && keys.contains(&*key) {
                found.entry(key).or_default().push(row);
            }
        }
    }
    found.values_mut().for_each(|rows| rows.sort_by_key(|row| row.id));
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(title: &str, url: &str, parameter: Option<&str>, cwe: u32) -> String {
        of(&Place { check: &String::new(), title: &title.to_owned(), url, parameter, cwe }, &[])
    }

    #[test]
    fn tools_that_describe_one_vulnerability_agree() {
        for (one, other) in [
            (
                key("XSS", "https://a.test/s?q=%3Cb%3E", Some("q"), 79),
                key("Reflected", "https://a.test/s?q=%22%3E", None, 80),
            ),
            (
                key("CVE-2021-44228", "https://a.test/", None, 0),
                key("Log4j (cve-2021-44228)", "https://a.test/x", None, 502),
            ),
            (key("SQL", "./src/db.py:7", None, 89), key("Query", "file:///src/db.py:7", None, 89)),
        ] {
            assert!(!one.is_empty());
            assert_eq!(one, other);
        }
    }

    #[test]
    fn another_input_page_or_weakness_is_another_vulnerability() {
        let keys = [
            key("", "https://a.test/s?route=product", Some("q"), 79),
            key("", "https://a.test/s?route=account", Some("q"), 79),
            key("", "https://a.test/s?route=product", Some("r"), 79),
            key("", "https://a.test/s?route=product", Some("q"), 89),
            key("", "https://b.test/s?route=product", Some("q"), 79),
            key("", "db.py:7", None, 89),
            key("", "db.py:8", None, 89),
        ];
        assert_eq!(BTreeSet::from(keys.clone()).len(), keys.len());
    }

    #[test]
    fn a_vague_result_has_no_key() {
        assert_eq!(key("Missing header", "https://a.test/", None, 693), "");
        assert_eq!(key("CVE-2020-1111 and CVE-2020-2222", "https://a.test/", None, 0), "");
        assert_eq!(key("Secret", "Dockerfile", None, 798), "");
    }
}
