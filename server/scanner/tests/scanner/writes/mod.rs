//! What a scan may write, the journal of what it wrote, and how that is undone.

mod cleanup;
mod crashes;
mod edits;
mod exclusions;
mod links;
mod objects;
mod paths;
mod records;
mod searches;

use std::sync::{Arc, Mutex};

use axum::response::Response;
use parapet_scanner::{JournalSummary, Plan};
use serde_json::json;

use crate::{
    app::{App, Visit, status},
    report::{Report, plan, signed_in},
};

/// An application with data, which only the holder of its token sees.
pub struct Private<T> {
    pub app: App,
    data: Arc<Mutex<T>>,
}

impl<T: Clone + Send + 'static> Private<T> {
    pub async fn start(
        data: T,
        handler: impl Fn(&Visit, &mut T) -> Response + Send + Sync + 'static,
    ) -> Self {
        let data = Arc::new(Mutex::new(data));
        let shared = data.clone();
        let app = App::start(move |visit| match visit.header("authorization") {
            "Bearer key-to-the-office" => handler(visit, &mut shared.lock().unwrap()),
            _ => status(401, ""),
        });
        Self { app: app.await, data }
    }

    pub fn plan(&self) -> Plan {
        signed_in(plan(&self.app.url("/")), json!({"token": "key-to-the-office"}))
    }

    pub fn data(&self) -> T {
        self.data.lock().unwrap().clone()
    }

    pub fn posts(&self) -> Vec<Visit> {
        self.app
            .visits()
            .into_iter()
            .filter(|visit| {
                visit.method == "POST" && visit.path != "/graphql" && visit.path != "/api/graphql"
            })
            .collect()
    }
}

impl Report {
    pub fn journal(&self) -> JournalSummary {
        JournalSummary::of(&self.outcome.journal)
    }
}
