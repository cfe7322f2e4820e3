//! A source that fails is shown as failed, and changes nothing.

use std::sync::{Arc, Mutex};

use chrono::TimeDelta;
use parapet_platform::asm::run_due;
use serde_json::json;
use tokio::net::UdpSocket;

use crate::support::{
    App, Relay,
    receiver::{Receiver, answer},
    surface::{SOUND, Surface},
    zone::Zone,
};

const HOSTS: &str =
    "www.example.test A 127.0.0.1\nrare.example.test A 127.0.0.1\nblog.example.test CNAME gone.test\n";
const SERVER_FAILURE: u8 = 2;
const NO_SUCH_NAME: u8 = 3;

/// A label, a count and a DNS response code: that many queries that contain the label get the code.
type Fault = Arc<Mutex<(&'static str, usize, u8)>>;

/// A resolver that injects a [`Fault`], and forwards all other queries to the zone.
async fn unreliable(zone: &Zone) -> (String, Fault) {
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let upstream = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    upstream.connect(&zone.address).await.unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let fault = Fault::default();
    let state = fault.clone();
    tokio::spawn(async move {
        let mut packet = [0; 4096];
        while let Ok((mut length, peer)) = socket.recv_from(&mut packet).await {
            let code = {
                let (label, left, code) = &mut *state.lock().unwrap();
                let fails =
                    *left > 0 && String::from_utf8_lossy(&packet[..length]).to_lowercase().contains(*label);
                *left -= usize::from(fails);
                fails.then_some(*code)
            };
            if let Some(code) = code {
                packet[2] = 0x85;
                packet[3] = 0x80 | code;
            } else {
                upstream.send(&packet[..length]).await.unwrap();
                length = upstream.recv(&mut packet).await.unwrap();
            }
            socket.send_to(&packet[..length], peer).await.unwrap();
        }
    });
    (address, fault)
}

#[apply(on_both_stores)]
async fn the_logs_first_response_is_a_baseline_even_after_the_first_run(stores: Stores) {
    let mut surface = Surface::start(&stores, HOSTS).await;
    surface.log_answers(400, "");
    assert_eq!(surface.refresh().await["status"], "incomplete");
    surface.certify(&["rare.example.test"]);
    surface.refresh().await;
    assert_eq!(
        (surface.asset("rare.example.test").await["status"].as_str(), surface.changes().await),
        (Some("live"), vec![])
    );

    surface.serve(&format!("{HOSTS}rarer.example.test A 127.0.0.1\ngone.test A 127.0.0.1"));
    surface.certify(&["rarer.example.test"]);
    surface.refresh().await;
    let changes = surface.admin.all("/asm/changes").await.to_string();
    assert!(
        changes.contains("rarer.example.test") && changes.contains("a takeover looks like this"),
        "{changes}"
    );
}

#[apply(on_both_stores)]
async fn a_domain_that_does_not_exist_is_called_so_and_a_failed_run_is_soon_repeated(stores: Stores) {
    let zone = Zone::start(SOUND);
    let (resolver, fault) = unreliable(&zone).await;
    let app = App::launch(&stores, &[("PARAPET_DNS_SERVERS", &resolver)], false).await;
    let admin = app.admin().await;
    let domain =
        format!("/asm/domains/{}", admin.post("/asm/domains", json!({"name": "typo.test"})).await.str("id"));
    *fault.lock().unwrap() = ("typo", usize::MAX, SERVER_FAILURE);
    run_due(app.server.platform()).await.unwrap();
    assert_eq!(admin.get(&domain).await.body["last_run"]["status"], "failed");

    fault.lock().unwrap().1 = 0;
    app.advance(TimeDelta::hours(1));
    run_due(app.server.platform()).await.unwrap();
    let run = admin.get(&domain).await.body["last_run"].take();
    assert_eq!(
        [&run["status"], &run["reason"]],
        ["incomplete", "DNS says that typo.test does not exist. Check its spelling."]
    );
    assert_eq!(admin.all("/security/findings").await, json!([]));
}

#[apply(on_both_stores)]
async fn with_the_resolver_or_the_log_down_the_inventory_is_unchanged_and_the_run_says_why(stores: Stores) {
    let mut surface = Surface::start(&stores, HOSTS).await;
    surface.certify(&["rare.example.test"]);
    surface.refresh().await;
    let state = async |surface: &Surface| {
        (surface.admin.all("/asm/assets").await, surface.changes().await, surface.findings().await)
    };
    let before = state(&surface).await;
    assert_eq!(before.0.as_array().unwrap().len(), 4);

    for (status, body, says) in
        [(502, "", "returned 502"), (200, "<html>ERROR: timeout", "not a complete list")]
    {
        surface.log_answers(status, body);
        let run = surface.refresh().await;
        assert!(run["status"] == "incomplete" && run["reason"].as_str().unwrap().contains(says), "{run}");
        assert_eq!([&run["sources"][0]["source"], &run["sources"][0]["status"]], ["ct_log", "failed"]);
        assert_eq!(state(&surface).await, before);
    }
    surface.certify(&[]);
    assert_eq!(
        (surface.refresh().await["status"].as_str(), state(&surface).await),
        (Some("completed"), before.clone())
    );

    surface.zone.serve("");
    assert!(surface.refresh().await["reason"].as_str().unwrap().contains("nothing exists"));
    surface.zone.stop();
    let run = surface.refresh().await;
    assert!(
        run["status"] == "failed"
            && run["reason"].as_str().unwrap().contains("The resolver gave no answer for example.test"),
        "{run}"
    );
    assert_eq!(state(&surface).await, before);
}

#[apply(on_both_stores)]
async fn one_missed_response_is_not_a_change(stores: Stores) {
    let zone = Zone::start(&format!("{SOUND}{HOSTS}"));
    let (resolver, fault) = unreliable(&zone).await;
    let surface = Surface::with(
        &stores,
        zone,
        Receiver::accepting().await,
        &[("PARAPET_DNS_SERVERS", &resolver), ("PARAPET_CT_URL", "off")],
    )
    .await;
    surface.refresh().await;
    for (mishap, status) in [
        (("www", 1, NO_SUCH_NAME), "completed"),
        (("blog", 1, NO_SUCH_NAME), "completed"),
        (("_dmarc", 1, NO_SUCH_NAME), "completed"),
        (("www", 1, SERVER_FAILURE), "completed"),
        (("www", usize::MAX, SERVER_FAILURE), "incomplete"),
    ] {
        *fault.lock().unwrap() = mishap;
        assert_eq!(surface.refresh().await["status"], status, "{mishap:?}");
        assert!(fault.lock().unwrap().1 < mishap.1);
        assert_eq!(
            (surface.changes().await, surface.findings().await),
            (vec![], vec!["dangling-cname open".to_owned()]),
            "{mishap:?}"
        );
    }
    assert_eq!(surface.asset("www.example.test").await["status"], "live");
}

#[apply(on_both_stores)]
async fn a_run_whose_worker_is_lost_is_taken_up_by_another(stores: Stores) {
    let zone = Zone::start(&format!("{SOUND}{HOSTS}"));
    let log = Receiver::start(|_, _| answer(200, &[], "[]")).await;
    let relay = Relay::holding(log.url.trim_start_matches("http://").parse().unwrap(), 0).await;
    let app = App::launch(
        &stores,
        &[
            ("PARAPET_DNS_SERVERS", &zone.address),
            ("PARAPET_CT_URL", &relay.url()),
            ("PARAPET_CT_PER_MINUTE", "600"),
        ],
        false,
    )
    .await;
    let admin = app.admin().await;
    let domain = format!(
        "/asm/domains/{}",
        admin.post("/asm/domains", json!({"name": "example.test"})).await.str("id")
    );
    let status = async || admin.get(&domain).await.body["last_run"]["status"].clone();
    let platform = app.server.platform().clone();
    let lost = tokio::spawn(async move { run_due(&platform).await });
    relay.until_holding().await;
    lost.abort();
    relay.release();

    run_due(app.server.platform()).await.unwrap();
    assert_eq!(status().await, "running");
    app.advance(TimeDelta::seconds(31));
    run_due(app.server.platform()).await.unwrap();
    assert_eq!(
        (status().await, admin.all(&format!("{domain}/runs")).await.as_array().unwrap().len()),
        (json!("completed"), 1)
    );
}

#[apply(on_both_stores)]
async fn a_scheduled_domain_soon_asks_the_log_again_and_waits_longer_each_time(stores: Stores) {
    let surface = Surface::start(&stores, HOSTS).await;
    surface.admin.patch(&surface.domain, json!({"every_hours": 24})).await.expect(200);
    surface.refresh().await;
    surface.log_answers(400, "");
    for next in ["2099-03-17T17:56:40Z", "2099-03-17T18:16:40Z"] {
        assert_eq!(surface.refresh().await["status"], "incomplete");
        assert_eq!(surface.admin.get(&surface.domain).await.str("next_run_at"), next);
        surface.app.advance(TimeDelta::minutes(10));
    }
}
