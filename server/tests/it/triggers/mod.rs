//! Trigger rules: saving them, the events that fire them, their deliveries, and each kind of action.

mod delivery;
mod events;
mod rules;
mod tickets;
mod trackers;

use serde_json::{Value, json};

use crate::support::{App, Client};

impl Client {
    /// Creates a rule and returns its path.
    pub async fn rule(&self, event: &str, condition: &str, action: Value) -> String {
        let new = json!({"name": "Rule", "event": event, "condition": condition, "actions": [action]});
        format!("/triggers/{}", self.post("/triggers", new).await.expect(201)["id"].as_str().unwrap())
    }

    /// Newest first.
    async fn deliveries(&self, rule: &str) -> Vec<Value> {
        self.all(&format!("{rule}/deliveries")).await.as_array().unwrap().clone()
    }
}

impl App {
    pub async fn deliver(&self) {
        parapet_platform::triggers::deliver_due(self.server.platform()).await.unwrap();
    }
}

fn webhook(url: &str) -> Value {
    json!({"type": "webhook", "url": url})
}
