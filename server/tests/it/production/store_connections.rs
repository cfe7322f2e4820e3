//! Stores that are reached through TLS or a connection pooler.

use std::{net::TcpStream, path::Path};

use serde_json::json;

use crate::support::{
    App, Setup, Stores, parapet_on, run,
    services::{Service, unprivileged_user},
    shop,
};

#[tokio::test(flavor = "multi_thread")]
async fn redis_with_a_private_certificate_is_trusted_through_the_ca_file() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let stores = Stores::new(Setup::Servers).await;
    let write = |name: &str, label: &str, der: &[u8]| {
        let file = stores.data_dir().join(name);
        std::fs::write(&file, pem::encode(&pem::Pem::new(label, der))).unwrap();
        file.display().to_string()
    };
    let certificate = write("certificate.pem", "CERTIFICATE", made.cert.der());
    let key = write("key.pem", "PRIVATE KEY", &made.signing_key.serialize_der());
    let prepare = |_: &Path, port: u16| {
        let tls = format!(
            "--tls-port {port} --tls-auth-clients no --tls-cert-file {certificate} --tls-key-file {key}"
        );
        format!("redis-server --bind 127.0.0.1 --port 0 {tls}").split(' ').map(String::from).collect()
    };
    let redis = Service::start(None, prepare, |address| TcpStream::connect(address).is_ok());
    let url = format!("rediss://{}", redis.address);

    let untrusting = run(parapet_on(&stores, &["serve"]).env("REDIS_URL", &url), "").await;
    assert!(untrusting.code == Some(1) && untrusting.stderr.contains("certificate"), "{untrusting:?}");
    let app = App::with(&stores, &[("REDIS_URL", &url), ("PARAPET_CA_FILE", &certificate)]).await;
    app.admin().await.get("//ready").await.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_works_through_pgbouncer_on_its_default_settings() {
    let stores = Stores::new(Setup::Servers).await;
    let postgres = stores.postgres_link().address();
    let prepare = |home: &Path, port: u16| {
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={} user=parapet\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n",
            postgres.port()
        );
        std::fs::write(home.join("pgbouncer.ini"), settings).unwrap();
        ["pgbouncer", "pgbouncer.ini"].map(String::from).into()
    };
    let pooler = Service::start(unprivileged_user(), prepare, |address| TcpStream::connect(address).is_ok());
    let (_, direct) = stores.variables().into_iter().find(|(name, _)| name == "DATABASE_URL").unwrap();
    let url = direct.replace(&postgres.to_string(), &pooler.address.to_string());

    let app = App::with(&stores, &[("DATABASE_URL", &url)]).await;
    let shop = shop().await;
    let admin = app.admin().await;
    let events = admin.scan_stream(json!({"target": shop.url()})).await.rest().await;
    assert_eq!(events.last().unwrap()["status"], "completed");
    admin.get("//ready").await.expect(200);
}
