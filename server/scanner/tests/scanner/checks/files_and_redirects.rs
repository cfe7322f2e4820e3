//! Path traversal and open redirects.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use parapet_scanner::CoverageStatus;

use crate::{
    app::{App, escape, html, links, redirect, status, with},
    report::{Report, plan, scan, scan_app},
};

const PASSWD: &str = "root:x:0:0:root:/root:/bin/sh\nann:x:1000:1000::/home/ann:/bin/sh";

/// Reads from a simulated file system, relative to `/srv/files`.
fn read(name: &str) -> axum::response::Response {
    let mut path = if name.starts_with('/') { vec![] } else { vec!["srv", "files"] };
    for part in name.split('/').filter(|part| !part.is_empty()) {
        if part == ".." {
            path.pop();
        } else {
            path.push(part);
        }
    }
    match path.join("/").as_str() {
        "etc/passwd" => html(PASSWD),
        "srv/files/docs/a.txt" => html("A document"),
        _ => status(404, "No such file"),
    }
}

async fn scan_download(filter: fn(&str) -> String) -> Report {
    scan_app("/?file=docs/a.txt", move |visit| read(&filter(visit.get("file")))).await
}

#[tokio::test]
async fn traversal_is_found_behind_weak_filters_and_keeps_none_of_the_file() {
    let filters: [fn(&str) -> String; 4] = [
        |name| name.into(),
        |name| format!("docs/../{}", name.replace("../", "").trim_start_matches('/')),
        |name| if name.contains("..") { String::new() } else { name.into() },
        |name| if name.starts_with("docs/") { name.into() } else { String::new() },
    ];
    for filter in filters {
        let report = scan_download(filter).await;
        assert_eq!(report.one("path-traversal").parameter.as_deref(), Some("file"));
        assert!(!report.json().contains("/home/ann"));
    }
}

#[tokio::test]
async fn traversal_is_not_reported_for_a_safe_download_or_for_documentation() {
    scan_download(|name| format!("docs/{}", name.rsplit('/').next().unwrap()))
        .await
        .assert_clean("path-traversal");
    let always = scan_app("/?file=a.txt", |visit| html(format!("{PASSWD} {}", escape(visit.get("file")))));
    always.await.assert_clean("path-traversal");
    let by_topic = scan_app("/?file=a.txt", |visit| {
        html(if visit.get("file").contains("etc") { PASSWD } else { "Index" })
    });
    by_topic.await.assert_clean("path-traversal");
}

#[tokio::test]
async fn a_form_is_sent_a_system_path_only_if_it_reads_files() {
    const FORM: &str = "<form method=post action=/file><input name=file value=docs/a.txt></form>";
    let reads =
        scan_app("/", |visit| if visit.path == "/" { html(FORM) } else { read(visit.get("file")) }).await;
    assert_eq!(reads.one("path-traversal").method, "POST");

    let saves = App::start(|visit| html(if visit.path == "/" { FORM } else { "Saved" })).await;
    assert!(scan(plan(&saves.url("/"))).await.has_entry("path-traversal", CoverageStatus::Skipped));
    assert!(saves.visits().iter().all(|visit| !visit.get("file").contains("passwd")));
}

async fn scan_redirect(respond: fn(&str, &str) -> axum::response::Response) -> Report {
    scan_app("/", move |visit| match visit.path.as_str() {
        "/go" => respond(visit.get("next"), &format!("http://{}", visit.header("host"))),
        _ => links(["/go?next=/home"]),
    })
    .await
}

#[tokio::test]
async fn an_open_redirect_is_found_by_any_means_and_behind_weak_filters() {
    let handlers: [fn(&str, &str) -> _; 7] = [
        |next, _| redirect(next),
        |next, _| with(html("Moving on"), &[("refresh", &format!("0; url={next}"))]),
        |next, _| html(format!("<meta http-equiv=refresh content=\"0;url={}\">", escape(next))),
        |next, _| redirect(if next.starts_with('/') { next } else { "/" }),
        |next, _| redirect(if next.starts_with('/') && !next.starts_with("//") { next } else { "/" }),
        |next, own| redirect(if next.starts_with(own) { next } else { "/" }),
        |next, _| redirect(&format!("https://{next}")),
    ];
    for (index, handler) in handlers.into_iter().enumerate() {
        assert_eq!(scan_redirect(handler).await.found("open-redirect").len(), 1, "handler {index}");
    }
}

#[tokio::test]
async fn a_redirect_that_only_mentions_the_input_is_not_reported() {
    let handlers: [fn(&str, &str) -> _; 4] = [
        |next, _| redirect(&format!("/home?from={next}")),
        |next, own| redirect(&format!("{own}/{next}")),
        |next, _| redirect(&format!("https://partner.test/?ref={next}")),
        |next, _| with(html("Created"), &[("location", next)]),
    ];
    for handler in handlers {
        scan_redirect(handler).await.assert_clean("open-redirect");
    }
}

#[tokio::test]
async fn a_search_that_matches_the_files_name_is_not_a_traversal() {
    for topic in ["passwd", "etc/passwd"] {
        let search = scan_app("/?q=tea", move |visit| {
            html(if visit.get("q").contains(topic) { PASSWD } else { "None" })
        });
        search.await.assert_clean("path-traversal");
    }
}

#[tokio::test]
async fn a_page_that_shows_a_digest_of_the_path_is_not_a_traversal() {
    let page = scan_app("/?file=a.txt", |visit| {
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(visit.get("file"));
        // Long numbers are ignored as tokens, so it takes a short one to start the trials.
        let digest = if visit.get("file").ends_with("../etc/passwd") { digest % 1_000_000 } else { digest };
        html(format!("<p data-key={digest}>Nothing was found"))
    });
    page.await.assert_clean("path-traversal");
}

#[tokio::test]
async fn traversal_is_found_in_a_file_name_in_the_path() {
    let report = scan_app("/", |visit| match visit.path.strip_prefix("/get/") {
        Some(name) => read(&format!("docs/{name}")),
        None => links(["/get/a.txt"]),
    });
    assert_eq!(report.await.one("path-traversal").parameter.as_deref(), Some("path segment 2"));
}
