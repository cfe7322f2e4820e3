//! Which application a URL, a repository or a name stands for. `applications` manages them.

mod names;
mod paths;
mod reassign;

use std::{cmp::Reverse, collections::HashMap};

use parapet_entity::{ApplicationScope, Json, Tenant, domain, target};
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, QueryOrder, QuerySelect, QueryTrait};
use url::Url;
use uuid::Uuid;

use crate::{Actor, Error, Result, input, store};

pub use self::names::ApplicationRef;
pub(crate) use self::{
    names::{Applications, NONE, chosen, limit, named, narrow},
    paths::{scope_segments, segments},
    reassign::{reassign, reassign_scans},
};

const MAX_REPOSITORY_LENGTH: usize = 300;

/// An organisation's applications, with what each has. It is empty if there are none.
#[derive(Default)]
pub(crate) struct ApplicationMap {
    pub applications: Applications,
    /// The targets on each origin, nearest first.
    roots: HashMap<String, Vec<Root>>,
    domains: HashMap<String, Option<Uuid>>,
}

#[derive(PartialEq)]
struct Root {
    /// Empty for a target's further origin.
    url: String,
    segments: Vec<String>,
    application: Option<Uuid>,
}

impl ApplicationMap {
    pub async fn of(db: &impl ConnectionTrait, org: Tenant) -> Result<Self> {
        let applications = Applications::of(db, org).await?;
        if applications.is_empty() {
            return Ok(Self::default());
        }
        let targets = target::Entity::find(org)
            .select_only()
            .columns([target::Column::Url, target::Column::Origins, target::Column::ApplicationId])
            .order_by_asc(target::Column::Id);
        let mut roots = HashMap::<_, Vec<_>>::new();
        for (url, Json(further), application) in
            targets.into_tuple::<(String, Json<Vec<String>>, _)>().all(db).await?
        {
            let parsed: Url = store::parse(&url)?;
            let own = Root { url, segments: scope_segments(&parsed), application };
            roots.entry(parsed.origin().ascii_serialization()).or_default().push(own);
            for origin in further {
                roots.entry(origin).or_default().push(Root {
                    url: String::new(),
                    segments: Vec::new(),
                    application,
                });
            }
        }
        for roots in roots.values_mut() {
            roots.sort_by_key(|root| (Reverse(root.segments.len()), root.url.is_empty(), root.url.len()));
        }
        let domains = domain::Entity::find(org)
            .select_only()
            .columns([domain::Column::Name, domain::Column::ApplicationId]);
        Ok(Self { applications, roots, domains: domains.into_tuple().all(db).await?.into_iter().collect() })
    }

    /// The application of the nearest target that covers the URL, or else of the closest domain above its host.
    pub fn of_url(&self, url: &str) -> Option<Uuid> {
        self.covering(url).flatten()
    }

    /// Like [`Self::of_url`], but the outer `None` means that no target or domain covers the URL.
    pub fn covering(&self, url: &str) -> Option<Option<Uuid>> {
        if self.applications.is_empty() {
            return None;
        }
        // Network scanners give a location as `host:port`.
        let web = Url::parse(url).ok().filter(Url::has_host).or_else(|| {
            let (host, _) = url.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok())?;
            Url::parse(&format!("https://{url}")).ok().filter(|_| !host.contains('/'))
        })?;
        let roots = self.roots_on(&web.origin().ascii_serialization());
        let path = segments(&web);
        let exact = roots.iter().find(|root| root.url == url);
        let nearest = exact.or_else(|| roots.iter().find(|root| path.starts_with(&root.segments)));
        nearest.map(|root| root.application).or_else(|| self.of_host(web.host_str()?))
    }

    /// The application of the closest domain at or above a host, if there is such a domain.
    pub fn of_host(&self, host: &str) -> Option<Option<Uuid>> {
        let mut names = std::iter::successors(Some(host), |name| Some(name.split_once('.')?.1));
        names.find_map(|name| self.domains.get(name).copied())
    }

    pub fn of_repository(&self, repository: &str) -> Option<Uuid> {
        self.applications
            .iter()
            .find(|it| it.repositories.iter().any(|own| is_same_repository(own, repository)))
            .map(|it| it.id)
    }

    /// `target` is the URL of the scan that saw the finding, which may have been redirected to another origin.
    pub fn of_finding(&self, url: &str, target: &str, repository: Option<&str>) -> Option<Uuid> {
        let by_place = || self.covering(url).unwrap_or_else(|| self.of_url(target));
        repository.and_then(|repository| self.of_repository(repository)).or_else(by_place)
    }

    /// Whether all that is known on this origin lies within the scope.
    pub fn has_origin(&self, scope: &ApplicationScope, origin: &str) -> bool {
        match self.roots_on(origin) {
            [] => scope.includes(self.of_url(origin)),
            roots => roots.iter().all(|root| scope.includes(root.application)),
        }
    }

    /// Refuses a URL outside the actor's applications, without saying whether another application has it.
    pub fn require(&self, actor: &Actor, url: &str) -> Result<()> {
        actor
            .scope
            .includes(self.of_url(url))
            .then_some(())
            .ok_or(Error::NotFound("target in your applications"))
    }

    fn roots_on(&self, origin: &str) -> &[Root] {
        self.roots.get(origin).map_or(&[], Vec::as_slice)
    }
}

/// Parses a repository's name or clone URL into a form such as `github.com/acme/shop`, which has no credentials.
pub(crate) fn repository(field: &str, typed: &str) -> Result<String> {
    let typed = input::trim(typed).to_lowercase();
    let (has_scheme, rest) = typed.split_once("://").map_or((false, &*typed), |(_, rest)| (true, rest));
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (head, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let head = match head.rsplit_once('@') {
        // As in `git@github.com:acme/shop.git`.
        Some((_, host)) if !has_scheme => host.replace(':', "/"),
        Some((_, host)) => host.to_owned(),
        None => head.to_owned(),
    };
    let head = if has_scheme { head.split(':').next().unwrap_or_default() } else { &head };
    let name = format!("{head}{path}").trim_matches('/').trim_end_matches(".git").to_owned();
    if name.is_empty() || name.len() > MAX_REPOSITORY_LENGTH || name.chars().any(char::is_control) {
        return Err(Error::invalid(field, "expected a repository's URL, or a name such as acme/shop."));
    }
    Ok(name)
}

/// `acme/shop` is the same as `github.com/acme/shop`, because CI systems often name a repository without its host.
pub(crate) fn is_same_repository(one: &str, other: &str) -> bool {
    let has_path = |full: &str, path: &str| {
        full.split_once('/').is_some_and(|(host, rest)| host.contains('.') && rest == path)
    };
    one == other || has_path(one, other) || has_path(other, one)
}

/// The condition that a row's domain is in the scope.
pub(crate) fn has_domain_in(scope: &ApplicationScope, domain_id: impl ColumnTrait) -> Condition {
    let domains = domain::Entity::find_in(scope).select_only().column(domain::Column::Id).into_query();
    Condition::all().add_option(scope.is_limited().then(|| domain_id.in_subquery(domains)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_repository_has_one_name_however_it_is_written() {
        for typed in [
            "https://code.test/Acme/Shop",
            " https://ci:secret@code.test:8443/acme/shop.git/",
            "git@code.test:acme/shop.git",
            "ssh://git@code.test/acme/shop",
            "code.test/acme/shop",
        ] {
            assert_eq!(super::repository("repository", typed).unwrap(), "code.test/acme/shop", "{typed}");
        }
        assert!(super::is_same_repository("acme/shop", "code.test/acme/shop"));
        assert!(!super::is_same_repository("shop", "acme/shop"));
    }
}
