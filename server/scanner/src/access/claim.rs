//! Tells what one identity merely can open from what the application offers to it.

use super::{Party, content, party::Held, replay::Asker};
use crate::{
    api::{listed_ids, objects_in},
    http::{Reply, Request},
};

/// Whether something is meant for an identity that is not its owner.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Claim {
    /// It is listed or linked for that identity too, or says that it is public.
    Offered,
    /// A clause on why it is not.
    Withheld(String),
    Unknown,
}

pub(super) async fn of(owner: &Party<'_>, held: &Held, shown: &Reply, asker: Asker<'_>) -> Claim {
    let url = &held.endpoint.url;
    if asker
        .party
        .is_some_and(|party| party.survey.offered.contains_key(url) || content::names(shown, party.username))
    {
        return Claim::Offered;
    }
    if held.endpoint.operation.as_ref().is_some_and(|operation| operation.guard.is_for_owner) {
        return Claim::Withheld("the description says that it is for its owner only".into());
    }
    if content::says_it_is_shared(shown) {
        return Claim::Offered;
    }
    let object = held.object.as_ref();
    // Without a list that is known, a REST object is looked for in its parent path.
    let parent =
        object.filter(|it| !shown.is_html() && url.path().ends_with(&format!("/{}", it.id))).map(|object| {
            let mut parent = url.clone();
            parent.set_path(&url.path()[..url.path().len() - object.id.len() - 1]);
            parent.set_query(None);
            parent
        });
    let listing =
        object.and_then(|it| it.listing.clone()).or(owner.survey.offered.get(url).cloned()).or(parent);
    let Some(listing) = listing.map(Request::read) else { return Claim::Unknown };
    let listing =
        if shown.is_html() { listing } else { listing.with_header("Accept", "application/json, */*;q=0.8") };
    let (Ok(own), Ok(other)) = (owner.session.fetch(&listing).await, asker.send(listing.clone()).await)
    else {
        return Claim::Unknown;
    };
    let lists = |reply: &Reply| {
        reply.redirect().as_ref() == Some(url)
            || reply.page().links().any(|(link, _)| Request::read(link).url == *url)
            || (reply.status.is_success()
                && object.is_some_and(|it| listed_ids(reply, &it.parameter).contains(&it.id)))
    };
    let path = listing.url.path();
    match (lists(&own), lists(&other)) {
        (_, true) => match content::secret_member(shown).filter(|_| content::secret_member(&other).is_none())
        {
            Some(name) => Claim::Withheld(format!("it holds `{name}`, which the list at {path} leaves out")),
            None => Claim::Offered,
        },
        (true, false) if other.status.as_u16() < 500 => {
            Claim::Withheld(format!("{path} shows it only to its owner"))
        }
        // It may be on a later page of a list that is the same for both.
        (false, false)
            if own.status.is_success() && own.text == other.text && objects_in(&own.json()).len() > 1 =>
        {
            Claim::Offered
        }
        _ => Claim::Unknown,
    }
}
