//! An organisation that watches `example.test`, with the DNS server, the certificate log and the web server behind it.

use std::sync::{Arc, Mutex};

use axum::response::Response;
use parapet_platform::asm::run_due;
use serde_json::{Value, json};

use super::{
    App, Client, Stores, eventually,
    receiver::{Received, Receiver, answer},
    strings,
    zone::Zone,
};

/// A domain with nothing to report.
pub const SOUND: &str = r#"
    example.test A 127.0.0.1
    example.test TXT "v=spf1 -all"
    _dmarc.example.test TXT "v=DMARC1; p=reject"
"#;

pub struct Surface {
    pub app: App,
    pub admin: Client,
    pub zone: Zone,
    /// Every host's web site.
    pub web: Receiver,
    pub log: Receiver,
    /// The domain's path.
    pub domain: String,
    logged: Arc<Mutex<(u16, String)>>,
}

pub fn page(html: &str) -> Response {
    answer(200, &[("content-type", "text/html"), ("server", "nginx/1.18.0")], html)
}

impl Received {
    /// The first label of the requested host.
    pub fn label(&self) -> &str {
        self.headers["host"].to_str().unwrap().split('.').next().unwrap()
    }
}

impl Receiver {
    pub fn port(&self) -> &str {
        self.url.rsplit(':').next().unwrap()
    }
}

impl Surface {
    pub async fn start(stores: &Stores, records: &str) -> Self {
        let web =
            Receiver::start(|request, _| page(&format!("<title>Site of\n {}</title>", request.label())))
                .await;
        Self::with(stores, Zone::start(&format!("{SOUND}{records}")), web, &[]).await
    }

    pub async fn with(stores: &Stores, zone: Zone, web: Receiver, variables: &[(&str, &str)]) -> Self {
        let logged = Arc::new(Mutex::new((200, "[]".to_owned())));
        let state = logged.clone();
        let log = Receiver::start(move |_, _| {
            let (status, body) = state.lock().unwrap().clone();
            answer(status, &[], body)
        })
        .await;
        let usual = [
            ("PARAPET_DNS_SERVERS", &*zone.address),
            ("PARAPET_CT_URL", &log.url),
            ("PARAPET_CT_PER_MINUTE", "600"),
            ("PARAPET_ASM_PORTS", web.port()),
        ];
        let app = App::with(stores, &[&usual, variables].concat()).await;
        let admin = app.admin().await;
        let added = admin.post("/asm/domains", json!({"name": "example.test", "every_hours": 0})).await;
        let domain = format!("/asm/domains/{}", added.expect(201)["id"].as_str().unwrap());
        Self { app, admin, zone, web, log, domain, logged }
    }

    pub fn serve(&mut self, records: &str) {
        self.zone.serve(&format!("{SOUND}{records}"));
    }

    /// Sets the certificate log to return one certificate for each of `names`, as its `name_value`.
    pub fn certify(&self, names: &[&str]) {
        let entries = names
            .iter()
            .map(|name| json!({"id": 1u64 << 40, "common_name": "stranger.test", "name_value": name}));
        self.log_answers(200, &Value::from_iter(entries).to_string());
    }

    pub fn log_answers(&self, status: u16, body: &str) {
        *self.logged.lock().unwrap() = (status, body.to_owned());
    }

    /// Returns the run once it has ended.
    pub async fn refresh(&self) -> Value {
        self.admin.post_bytes(&format!("{}/discover", self.domain), "").await.expect(202);
        run_due(self.app.server.platform()).await.unwrap();
        let last = async || self.admin.get(&self.domain).await.body["last_run"].clone();
        eventually("the run's end", async || !last().await["finished_at"].is_null()).await;
        last().await
    }

    pub async fn asset(&self, name: &str) -> Value {
        let found = self.admin.all(&format!("/asm/assets?q={name}")).await;
        found
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name)
            .unwrap_or_else(|| panic!("no {name}"))
            .clone()
    }

    pub async fn names(&self, query: &str) -> Vec<String> {
        sorted(strings(&self.admin.all(&format!("/asm/assets?{query}")).await, "name"))
    }

    /// The attack surface's changes, each as its kind and name.
    pub async fn changes(&self) -> Vec<String> {
        pairs(&self.admin.all("/asm/changes").await, "kind", "name")
    }

    /// The attack surface's findings, each as its check and status.
    pub async fn findings(&self) -> Vec<String> {
        pairs(&self.admin.all("/security/findings?source=asm").await, "check", "status")
    }

    pub fn url(&self, host: &str) -> String {
        format!("http://{host}:{}/", self.web.port())
    }
}

pub fn pairs(items: &Value, first: &str, second: &str) -> Vec<String> {
    sorted(
        strings(items, first).iter().zip(strings(items, second)).map(|(a, b)| format!("{a} {b}")).collect(),
    )
}

/// The two databases order punctuation differently.
fn sorted(mut words: Vec<String>) -> Vec<String> {
    words.sort();
    words
}
