//! Vulnerabilities behind a simple filter, in an encoded response, or without any output.

use std::process::Command;

use axum::response::Response;
use base64::{Engine, prelude::BASE64_STANDARD};
use parapet_scanner::Severity;
use percent_encoding::percent_decode_str;

use super::single_check::{assert_verdict, in_full, tells_apart};
use crate::{
    app::{App, escape, html, redirect, status, with},
    report::scan,
};

/// A page that queries a table of books and hides SQL errors.
pub fn books(condition: &str, value: &str, is_vulnerable: bool) -> Response {
    let store = rusqlite::Connection::open_in_memory().unwrap();
    store
        .execute_batch(
            "CREATE TABLE books (id, title, shelf); INSERT INTO books VALUES (7, 'Atlas', 'upper gallery')",
        )
        .unwrap();
    let value = if is_vulnerable { value.into() } else { format!("'{}'", value.replace('\'', "''")) };
    let condition = if is_vulnerable {
        condition.replace('@', &value)
    } else {
        condition.replace("'@'", "@").replace('@', &value)
    };
    match store
        .query_row(&format!("SELECT shelf FROM books WHERE {condition}"), [], |row| row.get::<_, String>(0))
    {
        Ok(shelf) => html(format!("<p>It stands in the {shelf}")),
        Err(rusqlite::Error::QueryReturnedNoRows) => html("<p>No such book"),
        Err(_) => html("<p>Something went wrong"),
    }
}

fn refusal() -> Response {
    html("<p>Those characters are not allowed")
}

#[tokio::test]
async fn sql_is_found_where_spaces_and_equals_signs_are_refused() {
    for (start, condition) in [("/?v=Atlas", "title = '@'"), ("/?v=7", "id + 0 = 0 + @")] {
        tells_apart("sql-injection", start, move |visit, is_vulnerable| match visit.get("v") {
            value if value.contains([' ', '=']) => refusal(),
            value => books(condition, value, is_vulnerable),
        })
        .await;
    }
}

#[tokio::test]
async fn a_filter_that_checks_one_line_is_bypassed_on_the_second_line() {
    let report = tells_apart("sql-injection", "/?v=7", |visit, is_vulnerable| match visit.get("v") {
        value if value.lines().next().is_some_and(|line| line.parse::<u32>().is_ok()) => {
            books("id + 0 = 0 + @", value, is_vulnerable)
        }
        _ => refusal(),
    })
    .await;
    assert!(report.one("sql-injection").evidence.summary.contains("only at the first line"));
}

#[tokio::test]
async fn a_value_that_is_decoded_after_it_was_escaped_is_found() {
    tells_apart("reflected-xss", "/?v=hello", |visit, is_vulnerable| {
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        html(format!(
            "<p>{}",
            if is_vulnerable { decode(&escape(visit.get("v"))) } else { escape(&decode(visit.get("v"))) }
        ))
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shell_is_found_where_its_substitutions_are_stripped() {
    tells_apart("command-injection", "/?host=lamp", |visit, is_vulnerable| {
        let host = visit.get("host").replace(['$', '(', ')', '`', ';'], "");
        let folder = tempfile::tempdir().unwrap();
        let script = format!("test lamp = {}", if is_vulnerable { &host } else { "\"$1\"" });
        let output =
            Command::new("sh").args(["-c", &script, "sh", &host]).current_dir(&folder).output().unwrap();
        let state = ["up", "down", "unknown"][output.status.code().unwrap_or(2).min(2) as usize];
        html(format!("<p>It is {state} <pre>{}", escape(&String::from_utf8_lossy(&output.stdout))))
    })
    .await;
}

#[tokio::test]
async fn a_redirect_that_must_contain_its_original_value_is_found() {
    tells_apart("open-redirect", "/?next=/shelves/top", |visit, is_vulnerable| match visit.get("next") {
        to if to == "/shelves/top" || (is_vulnerable && to.contains("/shelves/top")) => redirect(to),
        _ => html("<p>Shelves"),
    })
    .await;
}

const SYSTEM_FILE: &str = "root:x:0:0:root:/root:/bin/sh";

#[tokio::test]
async fn a_file_is_recognised_in_base64_and_a_path_by_whether_it_exists() {
    let is_outside = |path: &str| {
        path.starts_with("../") && path.trim_start_matches("../").replace("/./", "/") == "etc/passwd"
    };
    tells_apart("path-traversal", "/?file=a.txt", move |visit, is_vulnerable| match visit.get("file") {
        "a.txt" => html(BASE64_STANDARD.encode("The first chapter")),
        path if is_vulnerable && is_outside(path) => html(BASE64_STANDARD.encode(SYSTEM_FILE)),
        _ => status(404, ""),
    })
    .await;
    let report =
        tells_apart("path-traversal", "/?file=a.txt", move |visit, is_vulnerable| match visit.get("file") {
            path if path == "a.txt" || (is_vulnerable && is_outside(path)) => html("<p>It is ready"),
            // A filter that blocks the file's name is not evidence of traversal.
            path if !is_vulnerable && path.contains("etc/passwd") => refusal(),
            _ => html("<p>Nothing was found"),
        })
        .await;
    assert_eq!(report.one("path-traversal").severity, Severity::Medium);
}

#[tokio::test(flavor = "multi_thread")]
async fn code_is_found_that_must_give_a_string_or_prints_nothing() {
    for program in ["print('Hello ' + read(sys.argv[1]))", "read(sys.argv[1]); print('Saved')"] {
        tells_apart("code-injection", "/?v='ann'", move |visit, is_vulnerable| {
            let read = if is_vulnerable { "eval" } else { "__import__('ast').literal_eval" };
            let program = format!("import sys; read = {read}; {program}");
            let output =
                Command::new("python3").args(["-IS", "-c", &program, visit.get("v")]).output().unwrap();
            status(
                if output.status.success() { 200 } else { 500 },
                escape(&String::from_utf8_lossy(&output.stdout)),
            )
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_string_in_code_is_found_where_only_a_verdict_shows() {
    for is_vulnerable in [true, false] {
        let app = App::start(move |visit| {
            let value = if is_vulnerable { "eval('\"' + sys.argv[1] + '\"')" } else { "sys.argv[1]" };
            let program = format!("import sys; sys.exit({value} != 'spring')");
            let output = Command::new("python3")
                .args(["-IS", "-c", &program, &visit.get("code").replace('\0', "")])
                .output()
                .unwrap();
            html(if output.status.success() { "<p>Ten percent off" } else { "<p>That voucher is unknown" })
        })
        .await;
        assert_verdict(
            &scan(in_full("code-injection", &app.url("/?code=spring"))).await,
            "code-injection",
            is_vulnerable,
        );
    }
}

#[tokio::test]
async fn yaml_that_is_read_with_its_languages_tags_is_found() {
    tells_apart("deserialisation", "/?layout=columns:+2%0Arows:+3", |visit, is_vulnerable| {
        match visit.get("layout").split_once('!') {
            Some((_, tag)) if !is_vulnerable || !tag.contains(":builtins.") => {
                status(422, "<p>That cannot be read")
            }
            _ => html("<p>Two columns"),
        }
    })
    .await;
}

#[tokio::test]
async fn an_echo_in_capitals_or_in_compressed_data_is_no_interpreter() {
    let app = App::start(|visit| html(format!("<p>Hello {}", escape(&visit.get("v").to_uppercase())))).await;
    scan(in_full("code-injection", &app.url("/?v=ann"))).await.assert_clean("code-injection");
    // The body's short words vary with the probe's punctuation, as in an archive that contains the request.
    let app = App::start(|visit| {
        let value = visit.get("v");
        let is_comment = visit.get("v").ends_with("*/ '");
        let word = if !value.contains('\'') || is_comment { "kQzw" } else { "uBii" };
        with(html(format!("PK\0\0{word}\0")), &[("content-type", "application/zip")])
    })
    .await;
    scan(in_full("sql-injection", &app.url("/?v=10"))).await.assert_clean("sql-injection");
}

#[tokio::test]
async fn a_filter_that_keeps_some_tags_must_drop_their_attributes() {
    let tags = regex::Regex::new(r"<(/?)(\w*)([^>]*)>?").unwrap();
    tells_apart("reflected-xss", "/?note=hello", move |visit, is_vulnerable| {
        let clean = |found: &regex::Captures<'_>| match &found[2] {
            "b" | "i" => {
                format!("<{}{}{}>", &found[1], &found[2], if is_vulnerable { &found[3] } else { "" })
            }
            _ => String::new(),
        };
        html(format!("<p>{}", tags.replace_all(visit.get("note"), clean)))
    })
    .await;
}

#[tokio::test]
async fn a_link_in_markdown_must_not_end_its_attribute() {
    let link = regex::Regex::new(r"\[(\w+)\]\((https://[^)]+)\)").unwrap();
    tells_apart("reflected-xss", "/?note=**hello**", move |visit, is_vulnerable| {
        let text =
            visit.get("note").replace('<', "&lt;").replace('"', if is_vulnerable { "\"" } else { "&quot;" });
        html(format!("<p>{}", link.replace_all(&text, r#"<a href="$2">$1</a>"#)))
    })
    .await;
}
