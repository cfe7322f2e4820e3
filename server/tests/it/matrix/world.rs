//! The organisation that the matrix is tried on, and the value of each `$name` in a request.

use parapet_platform::Role;
use parapet_practice::Shop;
use serde_json::{Value, json};

use crate::support::{
    App, Client, DownTarget, PASSWORD, Reply, Stores, dns::Dns, eventually, idp::Idp, mail::MailServer,
    results::report, shop,
};

/// Every request comes from one browser, so that any caller can finish a single sign-on.
pub const BROWSER: &str = "svc_sso=0123456789012345678901234567890123456789";
const SSO_DOMAIN: &str = "staff.example.com";

pub struct World {
    pub app: App,
    /// An admin who only prepares things, and so is never signed out by an operation under test.
    pub owner: Client,
    /// The ids of the organisation's objects that requests have named so far.
    pub ids: Vec<String>,
    /// Those of them that a caller who is limited to another application must not see.
    pub record_ids: Vec<String>,
    scan: String,
    finding: String,
    /// A trigger rule, and one of its deliveries.
    delivery: (String, String),
    down: DownTarget,
    idp: Idp,
    shop: Shop,
}

/// A request with its `$names` filled in.
pub struct Filled {
    pub text: String,
    /// Whether the request names an object of the organisation, which other organisations must not find.
    pub names_an_object: bool,
    /// Whether it names one that belongs to an application or to none, rather than to the whole organisation.
    pub names_a_record: bool,
}

impl World {
    pub async fn new(stores: &Stores) -> Self {
        let dns = Dns::start().await;
        let idp = Idp::start().await;
        let mail = MailServer::start().await;
        let shop = shop().await;
        let port = shop.url().rsplit(':').next().unwrap().replace('/', "");
        let app = App::with(
            stores,
            &[
                ("PARAPET_DNS_SERVERS", &dns.address),
                ("PARAPET_ASM_PORTS", &port),
                ("PARAPET_SMTP_URL", &mail.url),
                ("PARAPET_SMTP_FROM", "parapet@example.com"),
            ],
        )
        .await;
        let owner = app.admin().await;
        let gate = json!({"target": shop.url(), "depth": "quick"});
        let scan =
            owner.key(&["scan:run"]).await.0.post("/webhook/scan", gate).await.str("scan_id").to_owned();
        let finding = text(&owner.get("/security/findings").await.body["items"][0]["id"]);
        let rule = trigger(&owner, "finding.new").await;
        owner.enter("Entered", "info").await;
        let delivery = text(&owner.all(&format!("/triggers/{rule}/deliveries")).await[0]["id"]);
        let ids = vec![scan.clone(), finding.clone()];
        Self {
            app,
            owner,
            record_ids: ids.clone(),
            ids,
            scan,
            finding,
            delivery: (rule, delivery),
            down: DownTarget::new(),
            idp,
            shop,
        }
    }

    pub async fn fill(&mut self, request: &str) -> Filled {
        let mut pieces = request.split('$');
        let mut filled =
            Filled { text: pieces.next().unwrap().to_owned(), names_an_object: false, names_a_record: false };
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_lowercase() && c != '_').unwrap_or(piece.len());
            let (name, rest) = piece.split_at(end);
            let value = match self.object(name).await {
                Some(id) => {
                    filled.names_an_object = true;
                    self.ids.extend((!name.starts_with("org")).then(|| id.clone()));
                    if !name.starts_with("org")
                        && !["member", "invitation", "key", "sso_domain"].contains(&name)
                    {
                        filled.names_a_record = true;
                        self.record_ids.push(id.clone());
                    }
                    id
                }
                None => self.value(name).await,
            };
            filled.text.extend([&value, rest]);
        }
        filled
    }

    /// The id of one of the organisation's objects. An object that an operation may consume is created each time.
    async fn object(&self, name: &str) -> Option<String> {
        Some(match name {
            "org" => self.owner.org.to_string(),
            "org_with_sso" => self.with_sso().await.to_string(),
            "sso_domain" => {
                self.with_sso().await;
                SSO_DOMAIN.to_owned()
            }
            "scan" => self.scan.clone(),
            "spare_scan" => self.owner.start_scan(&self.down.url()).await,
            "scan_with_writes" => {
                let mut report = report(&[]);
                report["journal"] = json!([{
                    "id": 1, "method": "POST", "url": format!("{}reviews", self.shop.url()), "kind": "create",
                    "state": "remains", "status": 303, "marker": "k3v9x2qa", "note": "The site offers no way to delete it.",
                }]);
                self.owner
                    .key(&["scan:run"])
                    .await
                    .0
                    .upload(&report, json!({}))
                    .await
                    .str("scan_id")
                    .to_owned()
            }
            "short_scan" => {
                let mut report = report(&[]);
                let settings = uuid::Uuid::new_v4();
                report["reach"] = json!({"settings": settings, "endpoints": [], "inputs": [], "doubts": ["one_page"], "removed": []});
                self.owner
                    .key(&["scan:run"])
                    .await
                    .0
                    .upload(&report, json!({}))
                    .await
                    .str("scan_id")
                    .to_owned()
            }
            "ended_scan" => self.owner.scan(&self.down.url()).await,
            "target" => {
                let target = self.owner.post("/security/targets", json!({"url": self.new_url()})).await;
                text(&target.expect(201)["id"])
            }
            "playbook" => self.playbook().await,
            "application" => self.create("/security/applications", json!({"name": new_email()})).await,
            "entered_finding" => {
                self.create("/security/findings", json!({"title": new_email(), "severity": "low"})).await
            }
            "import" => text(&self.owner.import("[]").await["id"]),
            "triage_rule" => {
                let new = json!({"cwe": 1, "status": "accepted", "reason": "Known", "ends_at": "2099-06-30"});
                self.create("/security/triage-rules", new).await
            }
            "report_schedule" => {
                self.create("/reports/schedules", json!({"recipients": ["board@example.com"]})).await
            }
            "schedule" => {
                let new = json!({"playbook_id": self.playbook().await, "cron": "0 3 * * *"});
                text(&self.owner.post("/security/schedules", new).await.expect(201)["id"])
            }
            "domain" => text(
                &self
                    .owner
                    .post("/asm/domains", json!({"name": new_domain(), "every_hours": 0}))
                    .await
                    .expect(201)["id"],
            ),
            "asset" => {
                self.owner.post("/asm/domains", json!({"name": "watched.test"})).await;
                let assets = async || self.owner.all("/asm/assets?status=live").await;
                let own = async || {
                    assets().await.as_array().unwrap().iter().find(|it| it["name"] == "watched.test").cloned()
                };
                eventually("the domain's first run", async || own().await.is_some()).await;
                text(&own().await.unwrap()["id"])
            }
            "finding" => self.finding.clone(),
            "trigger" => trigger(&self.owner, "finding.fixed").await,
            "busy_trigger" => self.delivery.0.clone(),
            "delivery" => self.delivery.1.clone(),
            "member" => self.member().await,
            "invitation" => text(&self.invitation().await["id"]),
            "key" => self.owner.key(&["scan:read"]).await.1.rsplit('/').next().unwrap().to_owned(),
            _ => return None,
        })
    }

    async fn value(&self, name: &str) -> String {
        match name {
            "password" => PASSWORD.to_owned(),
            "check" => "server-side-request".to_owned(),
            "shop_url" => self.shop.url(),
            "down_url" => self.down.url(),
            "new_url" => self.new_url(),
            "report" => json!(report(&[]).to_string()).to_string(),
            "new_domain" => new_domain(),
            "new_name" => new_email(),
            "spec" => "{openapi: 3.1.0, paths: {/pets: {get: {}}}}".to_owned(),
            "new_email" => new_email(),
            "email" => self.owner.me("email").await,
            "refresh_token" => {
                self.app.login(&self.owner.me("email").await).await.str("refresh_token").to_owned()
            }
            "invitation_token" => text(&self.invitation().await["token"]),
            "reset_token" => {
                let path = format!("/orgs/{}/members/{}/password-reset", self.owner.org, self.member().await);
                self.owner.post_bytes(&path, "").await.str("token").to_owned()
            }
            "issuer" => self.idp.issuer.clone(),
            "sso_settings" => self.idp.settings(json!({})).to_string(),
            "sso_query" => format!("org_id={}", self.with_sso().await),
            "sso_answer" => {
                let login = format!("/auth/sso/login?org_id={}", self.with_sso().await);
                let departure = self.app.anonymous().with("cookie", BROWSER).get(&login).await;
                let claims = json!({"sub": "dev", "email": format!("dev@{SSO_DOMAIN}")});
                self.idp
                    .authorize(departure.header("location"), &claims)
                    .split_once('?')
                    .unwrap()
                    .1
                    .to_owned()
            }
            _ => panic!("the world has no ${name}"),
        }
    }

    /// Gives the organisation a provider, and returns its number.
    async fn with_sso(&self) -> i64 {
        let request = self.owner.request(reqwest::Method::PUT, &format!("/orgs/{}/sso", self.owner.org));
        Reply::to(request.json(&self.idp.settings(json!({"allowed_domains": [SSO_DOMAIN]}))))
            .await
            .expect(200);
        self.owner.org
    }

    async fn create(&self, path: &str, new: Value) -> String {
        text(&self.owner.post(path, new).await.expect(201)["id"])
    }

    fn new_url(&self) -> String {
        format!("{}{}", self.down.url(), uuid::Uuid::new_v4().simple())
    }

    async fn playbook(&self) -> String {
        let new = json!({"name": new_email(), "target": self.down.url()});
        text(&self.owner.post("/security/playbooks", new).await.expect(201)["id"])
    }

    async fn member(&self) -> String {
        self.app.colleague_of(&self.owner, Role::Viewer).await.me("id").await
    }

    async fn invitation(&self) -> Value {
        let path = format!("/orgs/{}/invitations", self.owner.org);
        self.owner.post(&path, json!({"email": new_email(), "role": "viewer"})).await.expect(201).clone()
    }
}

async fn trigger(owner: &Client, event: &str) -> String {
    let new = json!({"name": "Rule", "event": event, "actions": [{"type": "tag", "tags": ["seen"]}]});
    text(&owner.post("/triggers", new).await.expect(201)["id"])
}

fn new_domain() -> String {
    format!("{}.test", uuid::Uuid::new_v4().simple())
}

fn new_email() -> String {
    format!("{}@example.com", uuid::Uuid::new_v4().simple())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
