//! An HTTP client that is anonymous, or authenticates as a user or with an API key.

use std::net::{IpAddr, SocketAddr};

use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use super::{Stream, TIMEOUT};

#[derive(Clone)]
pub struct Client {
    pub address: SocketAddr,
    pub headers: HeaderMap,
    pub org: i64,
    http: reqwest::Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null when the body is not JSON.
    pub body: Value,
}

fn http(from: Option<IpAddr>) -> reqwest::Client {
    parapet::server::install_tls_provider();
    let builder =
        reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT).local_address(from);
    builder.redirect(reqwest::redirect::Policy::none()).build().unwrap()
}

impl Client {
    pub fn of(address: SocketAddr) -> Self {
        Self { address, headers: HeaderMap::new(), org: 0, http: http(None) }
    }

    pub fn at(&self, address: SocketAddr) -> Self {
        Self { address, ..self.clone() }
    }

    /// Connects from the loopback address `127.0.0.<host>`.
    pub fn from(&self, host: u8) -> Self {
        Self { http: http(Some([127, 0, 0, host].into())), ..self.clone() }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, reqwest::header::HeaderValue::from_bytes(value.as_bytes()).unwrap());
        client
    }

    pub fn bearer(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    pub fn signed_in(&self, login: &Reply) -> Self {
        Self { org: login.expect(200)["org_id"].as_i64().unwrap(), ..self.bearer(login.str("token")) }
    }

    /// `path` is under `/api/v1`, unless it starts with `//`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let path = path.strip_prefix("//").map_or_else(|| format!("api/v1{path}"), String::from);
        self.http.request(method, format!("http://{}/{path}", self.address)).headers(self.headers.clone())
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    /// Sends no `Content-Type`.
    pub async fn post_bytes(&self, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        Reply::to(self.request(Method::POST, path).body(body.into())).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, path).json(&body)).await
    }

    /// Waits for the scan that `started` created to end, and returns the ended scan.
    pub async fn ended(&self, started: Reply) -> Value {
        let id = started.expect(201)["id"].as_str().unwrap();
        self.events(id).await.rest().await;
        self.get(&format!("/security/scans/{id}")).await.body
    }

    /// A field of the signed-in user.
    pub async fn me(&self, field: &str) -> String {
        self.get("/auth/me").await.str(field).to_owned()
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    pub async fn graphql(&self, query: &str, variables: Value) -> Reply {
        self.post("/graphql", json!({"query": query, "variables": variables})).await
    }

    pub async fn scan_stream(&self, body: Value) -> Stream {
        Stream::open(self.request(Method::POST, "/pentest/scan-stream").json(&body)).await
    }

    pub async fn events(&self, scan: &str) -> Stream {
        Stream::open(self.request(Method::GET, &format!("/security/scans/{scan}/events"))).await
    }

    /// Returns the scan's id.
    pub async fn start_scan(&self, target: &str) -> String {
        let reply = self.post("/security/scans", json!({"target": target})).await;
        reply.expect(201)["id"].as_str().unwrap().to_owned()
    }

    /// Runs a scan to its end and returns its id.
    pub async fn scan(&self, target: &str) -> String {
        let id = self.start_scan(target).await;
        self.events(&id).await.rest().await;
        id
    }

    /// Every item of a list, fetched in small pages.
    pub async fn all(&self, path: &str) -> Value {
        let mut items = Vec::new();
        let mut cursor = String::new();
        let joint = if path.contains('?') { '&' } else { '?' };
        loop {
            let reply = self.get(&format!("{path}{joint}limit=7&cursor={cursor}")).await;
            items.extend(reply.expect(200)["items"].as_array().unwrap().clone());
            match reply.body["next_cursor"].as_str() {
                Some(next) => cursor = next.to_owned(),
                None => return items.into(),
            }
        }
    }

    pub async fn scans_today(&self) -> u64 {
        self.get(&format!("/orgs/{}/usage", self.org)).await.expect(200)["scans_today"].as_u64().unwrap()
    }

    /// A client that uses a new API key of this admin's organisation, and the path that revokes the key.
    pub async fn key(&self, scopes: &[&str]) -> (Self, String) {
        let keys = format!("/orgs/{}/api-keys", self.org);
        let reply = self.post(&keys, json!({"name": "CI", "scopes": scopes})).await;
        reply.expect(201);
        (Self::of(self.address).with("x-svc-key", reply.str("key")), format!("{keys}/{}", reply.str("id")))
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let text = response.text().await.unwrap();
        Self { status, headers, body: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    #[track_caller]
    pub fn expect(&self, status: u16) -> &Value {
        assert_eq!(self.status, status, "{}", self.text);
        &self.body
    }

    /// Checks the status and the code of an error, and returns its detail.
    #[track_caller]
    pub fn refusal(&self, status: u16, code: &str) -> &str {
        assert_eq!((self.status, self.body["code"].as_str()), (status, Some(code)), "{}", self.text);
        let has_other_fields = code == "invalid_field" && self.body["other_fields"][0].is_object();
        assert_eq!(self.body.as_object().unwrap().len(), 2 + usize::from(has_other_fields), "{}", self.text);
        self.str("detail")
    }

    /// The `data` of a GraphQL response that has no errors.
    #[track_caller]
    pub fn data(&self) -> &Value {
        assert!(self.expect(200).get("errors").is_none(), "{}", self.text);
        &self.body["data"]
    }

    /// The code of a GraphQL response's first error.
    #[track_caller]
    pub fn error_code(&self) -> &str {
        self.body["errors"][0]["extensions"]["code"]
            .as_str()
            .unwrap_or_else(|| panic!("no error in {}", self.text))
    }

    #[track_caller]
    pub fn str(&self, field: &str) -> &str {
        self.body[field].as_str().unwrap_or_else(|| panic!("no {field} in {}", self.text))
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// The value of a cookie that this response sets, and its attributes in alphabetical order.
    pub fn cookie(&self, name: &str) -> (&str, Vec<&str>) {
        let lines = self.headers.get_all("set-cookie").into_iter().map(|line| line.to_str().unwrap());
        let mut parts =
            lines.filter_map(|line| line.strip_prefix(name)?.strip_prefix('=')).flat_map(|it| it.split("; "));
        let value = parts.next().unwrap_or_else(|| panic!("{name} is not set"));
        let mut attributes: Vec<_> = parts.collect();
        attributes.sort_unstable();
        (value, attributes)
    }
}
