//! Every operation of the OpenAPI document and the GraphQL schema, tried as an anonymous client, as another
//! organisation, as each role, with each scope, and as callers who are limited to another application.

pub mod expectations;
pub mod operations;
pub mod world;

use std::collections::BTreeSet;

use parapet_platform::{Role, Scope};

use self::{
    expectations::{Access, EXPECTATIONS},
    operations::{Outcome, declared, name_of, send},
    world::World,
};
use crate::support::Client;

#[derive(Debug)]
enum Who {
    Nobody,
    User(Role),
    Key(Vec<&'static str>),
}

struct Caller {
    who: Who,
    outsider: bool,
    client: Client,
    /// Set for a user, so that the caller can sign in again.
    email: Option<String>,
}

impl Caller {
    async fn new(world: &World, who: Who, admin: &Client) -> Self {
        let client = match &who {
            Who::Nobody => world.app.anonymous(),
            Who::User(role) => world.app.colleague_of(admin, *role).await,
            Who::Key(scopes) => admin.key(scopes).await.0,
        };
        let email = if matches!(who, Who::User(_)) { Some(client.me("email").await) } else { None };
        Self { who, outsider: admin.org != world.owner.org, client, email }
    }

    fn may(&self, access: Access) -> bool {
        match (access, &self.who) {
            (Access::Public, _) => true,
            (Access::Users(least, _), Who::User(role)) => *role >= least,
            (Access::Users(_, enough) | Access::Keys(enough), Who::Key(held)) => {
                held.iter().any(|scope| enough.contains(scope))
            }
            _ => false,
        }
    }

    fn should_get(&self, access: Access, names_an_object: bool) -> &'static [Outcome] {
        use Outcome::{Allowed, Forbidden, NotFound, Unauthenticated};
        let foreign = self.outsider && names_an_object;
        match (self.may(access), &self.who, access) {
            (true, ..) if foreign => &[NotFound],
            (true, ..) => &[Allowed],
            (false, Who::Nobody, _) | (false, Who::User(_), Access::Keys(_)) => &[Unauthenticated],
            (false, Who::User(_), _) => &[Forbidden],
            // A route that accepts no API keys ignores the key, and so may respond as to an anonymous client.
            (false, Who::Key(_), _) if foreign => &[Unauthenticated, Forbidden, NotFound],
            (false, Who::Key(_), _) => &[Unauthenticated, Forbidden],
        }
    }

    async fn stay_signed_in(&mut self, world: &World) {
        if let Some(email) = &self.email
            && self.client.get("/auth/me").await.status == 401
        {
            self.client = world.app.anonymous().signed_in(&world.app.login(email).await);
        }
    }
}

async fn callers(world: &World) -> Vec<Caller> {
    let scopes = || Scope::ALL.iter().map(|scope| scope.as_str());
    let insiders =
        Role::ALL.iter().map(|role| Who::User(*role)).chain(scopes().map(|scope| Who::Key(vec![scope])));
    let mut callers = Vec::new();
    for who in insiders.chain([Who::Nobody]) {
        callers.push(Caller::new(world, who, &world.owner).await);
    }
    let stranger = world.app.admin().await;
    for who in [Who::User(Role::Admin), Who::Key(scopes().collect())] {
        callers.push(Caller::new(world, who, &stranger).await);
    }
    callers
}

#[test]
fn every_operation_has_an_expectation_that_agrees_with_its_documented_scopes() {
    let declared = declared();
    let expected: BTreeSet<_> = EXPECTATIONS.iter().map(|(_, request)| name_of(request)).collect();
    let missing: Vec<_> = declared.keys().filter(|name| !expected.contains(*name)).collect();
    assert!(missing.is_empty(), "add a line to matrix/expectations.rs for each of {missing:#?}");
    for (access, request) in EXPECTATIONS {
        let marked =
            declared.get(&name_of(request)).unwrap_or_else(|| panic!("no such operation: {request}"));
        if let (Access::Users(_, scopes) | Access::Keys(scopes), Some(marked)) = (access, marked) {
            assert!(
                scopes.iter().all(|scope| marked.iter().any(|it| it == scope)),
                "{request} marks {marked:?}"
            );
        }
    }
}

#[apply(on_both_stores)]
async fn every_operation_admits_exactly_the_expected_callers(stores: Stores) {
    let mut world = World::new(&stores).await;
    let mut callers = callers(&world).await;
    let mut wrong = Vec::new();
    for &(access, request) in EXPECTATIONS {
        let mut filled = world.fill(request).await;
        for caller in &mut callers {
            let (outcome, response) = send(&caller.client, &filled.text).await;
            let wanted = caller.should_get(access, filled.names_an_object);
            let leaks = caller.outsider && world.ids.iter().any(|id| response.contains(id));
            if leaks || !wanted.contains(&outcome) {
                let who = &caller.who;
                let whose = if caller.outsider { "another" } else { "this" };
                wrong.push(format!("{request}\n  as {who:?} of {whose} organisation: {outcome:?}, not {wanted:?}: {response:.300}"));
            }
            if outcome == Outcome::Allowed {
                caller.stay_signed_in(&world).await;
                filled = world.fill(request).await;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[apply(on_both_stores)]
async fn no_operation_shows_a_limited_caller_what_is_outside_their_applications(stores: Stores) {
    let mut world = World::new(&stores).await;
    world.owner.application(serde_json::json!({"name": "Theirs"})).await;
    let mut callers = Vec::new();
    for who in [Who::User(Role::Analyst), Who::Key(Scope::ALL.iter().map(|scope| scope.as_str()).collect())] {
        let mut caller = Caller::new(&world, who, &world.owner).await;
        match &caller.who {
            Who::Key(scopes) => caller.client = world.owner.limited_key(scopes, "Theirs").await,
            _ => world.owner.limit(&caller.client, &["Theirs"]).await,
        }
        callers.push(caller);
    }

    let mut wrong = Vec::new();
    for &(access, request) in EXPECTATIONS {
        for caller in
            callers.iter_mut().filter(|caller| caller.may(access) && !matches!(access, Access::Public))
        {
            let filled = world.fill(request).await;
            let (outcome, response) = send(&caller.client, &filled.text).await;
            let leaks = world.record_ids.iter().any(|id| response.contains(id));
            if leaks || outcome == Outcome::Broken || (filled.names_a_record && outcome != Outcome::NotFound)
            {
                wrong.push(format!("{request}\n  as {:?}: {outcome:?}: {response:.300}", caller.who));
            }
            caller.stay_signed_in(&world).await;
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
