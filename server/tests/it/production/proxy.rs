//! The example configuration in `deploy/`, run by a real nginx.

use std::{net::TcpStream, path::Path};

use serde_json::json;

use crate::support::{App, Relay, Setup, Socket, Stores, services::Service, shop};

const EXAMPLE: &str = include_str!("../../../../deploy/nginx.conf");

/// The example, with a certificate of its own and a port that speaks plain HTTP beside the one with TLS.
fn nginx(app: &App) -> Service {
    let prepare = |home: &Path, port: u16| {
        let made = rcgen::generate_simple_self_signed(["parapet.example.com".to_owned()]).unwrap();
        let pem = |label: &str, der: &[u8]| pem::encode(&pem::Pem::new(label, der));
        std::fs::write(home.join("certificate.pem"), pem("CERTIFICATE", made.cert.der())).unwrap();
        std::fs::write(home.join("key.pem"), pem("PRIVATE KEY", &made.signing_key.serialize_der())).unwrap();
        let home = home.display();
        let site = EXAMPLE
            .replace("listen 443 ssl;", &format!("listen 127.0.0.1:{port}; listen unix:{home}/tls ssl;"))
            .replace("/etc/parapet", &home.to_string())
            .replace("127.0.0.1:8080", &app.server.address().to_string());
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {home}/{kind};"));
        let whole = format!(
            "daemon off; master_process off; pid {home}/pid; events {{}} http {{ access_log off; {} {site} }}",
            scratch.concat()
        );
        std::fs::write(format!("{home}/nginx.conf"), whole).unwrap();
        ["nginx", "-e", "stderr", "-c", &format!("{home}/nginx.conf")].map(String::from).into()
    };
    Service::start(None, prepare, |address| TcpStream::connect(address).is_ok())
}

#[tokio::test(flavor = "multi_thread")]
async fn through_nginx_events_arrive_while_the_scan_runs_and_each_client_keeps_its_address() {
    let stores = Stores::new(Setup::Embedded).await;
    let app =
        App::with(&stores, &[("PARAPET_ENV", "development"), ("PARAPET_TRUSTED_PROXIES", "127.0.0.1")]).await;
    let proxy = nginx(&app);
    let shop = shop().await;
    let admin = app.admin().await.at(proxy.address);
    let target = Relay::holding(shop.address(), 3).await;

    let mut stream = admin.scan_stream(json!({"target": target.url()})).await;
    let scan = stream.until("findings").await[0]["scan_id"].take();
    let mut socket = Socket::of(&admin).await;
    socket.subscribe("1", &format!("subscription {{ findingAdded(scanId: {scan}) {{ id }} }}")).await;
    assert_eq!(socket.receive().await["type"], "next");
    target.release();
    assert_eq!(stream.rest().await.last().unwrap()["status"], "completed");

    admin.import(format!("[{}]", " ".repeat(2 << 20))).await;
    let guess = json!({"email": admin.me("email").await, "password": "wrong"});
    let mut statuses = Vec::new();
    for (host, claimed) in [(2, 1), (2, 2), (2, 3), (2, 4), (2, 5), (2, 6), (3, 6)] {
        let client = admin.from(host).with("x-forwarded-for", &format!("192.0.2.{claimed}"));
        statuses.push(client.post("/auth/login", guess.clone()).await.status);
    }
    assert_eq!(statuses, [401, 401, 401, 401, 401, 429, 401]);
}
