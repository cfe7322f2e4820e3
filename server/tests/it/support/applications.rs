//! Applications, and callers who are limited to some.

use serde_json::{Value, json};

use super::Client;

impl Client {
    /// Creates an application and returns its path.
    pub async fn application(&self, new: Value) -> String {
        format!(
            "/security/applications/{}",
            self.post("/security/applications", new).await.expect(201)["id"].as_str().unwrap()
        )
    }

    pub async fn limit(&self, member: &Self, applications: &[&str]) {
        let path = format!("/orgs/{}/members/{}", self.org, member.me("id").await);
        self.patch(&path, json!({"applications": applications})).await.expect(200);
    }

    pub async fn limited_key(&self, scopes: &[&str], application: &str) -> Self {
        let new = json!({"name": "CI", "scopes": scopes, "applications": [application]});
        Self::of(self.address)
            .with("x-svc-key", self.post(&format!("/orgs/{}/api-keys", self.org), new).await.str("key"))
    }

    /// `query` holds the import's options.
    pub async fn import_with(&self, query: &str, file: impl ToString) -> Value {
        self.post_bytes(&format!("/security/findings/import?{query}"), file.to_string())
            .await
            .expect(200)
            .clone()
    }

    /// A field of each finding that the filter selects, sorted.
    pub async fn listed(&self, field: &str, filter: &str) -> Vec<String> {
        let mut values = super::strings(&self.all(&format!("/security/findings?{filter}")).await, field);
        values.sort();
        values
    }
}
