//! A target behind an access proxy, which requires a header and a client certificate on every request.

use std::sync::Arc;

use parapet_scanner::{AccessProxyAuth, Ending, Plan};
use rcgen::generate_simple_self_signed;
use rustls::{RootCertStore, ServerConfig, pki_types::PrivateKeyDer, server::WebPkiClientVerifier};
use tokio_util::sync::CancellationToken;

use crate::{
    app::{App, TlsListener, bind, html, status},
    report::{plan, scan},
};

#[tokio::test]
async fn every_request_carries_the_proxy_credentials_and_no_proof_shows_them() {
    let [server, client, stranger] =
        ["localhost", "scanner", "other"].map(|name| generate_simple_self_signed([name.into()]).unwrap());
    let mut roots = RootCertStore::empty();
    roots.add(client.cert.der().clone()).unwrap();
    #[allow(deprecated, reason = "ring is the one provider that Parapet links")]
    let config = ServerConfig::builder()
        .with_client_cert_verifier(WebPkiClientVerifier::builder(roots.into()).build().unwrap())
        .with_single_cert(
            vec![server.cert.der().clone()],
            PrivateKeyDer::try_from(server.signing_key.serialize_der()).unwrap(),
        );
    let listener = TlsListener(bind().await, Arc::new(config.unwrap()).into());
    let app =
        App::serve(listener, "https", CancellationToken::new(), |visit| match visit.header("x-proxy-key") {
            "let-me-through" => html(format!("<a href=/?q=1>Again</a> {}", visit.get("q"))),
            _ => status(403, ""),
        });
    let headers = [("X-Proxy-Key: ".to_owned(), " let-me-through".to_owned())];
    let certificate = client.cert.pem();
    let pasted = format!("  {}", client.signing_key.serialize_pem().replace('\n', "\r\n  "));
    let access_proxy = AccessProxyAuth::new(&headers, Some(&certificate), Some(&pasted)).unwrap();

    let report = scan(Plan { access_proxy, ..plan(&app.url("/")) }).await;
    report.assert_completed();
    assert!(
        report.one("reflected-xss").evidence.curl.contains("$EXTRA_1")
            && !report.json().contains("let-me-through")
    );
    assert!(app.visits().iter().all(|visit| visit.header("x-proxy-key") == "let-me-through"));

    let access_proxy = AccessProxyAuth::new(&headers, None, None).unwrap();
    scan(Plan { access_proxy, ..plan(&app.url("/")) }).await.assert_ended(Ending::Incomplete, "unreachable");
    let mismatch = AccessProxyAuth::new(&[], Some(&certificate), Some(&stranger.signing_key.serialize_pem()))
        .unwrap_err();
    assert_eq!(
        (mismatch.field.as_str(), mismatch.message.as_str()),
        ("client_key", "It is not the key of this certificate.")
    );
}
