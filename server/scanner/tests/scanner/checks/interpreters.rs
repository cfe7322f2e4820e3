//! Input that reaches a shell, a template, a query language, a parser, a header or a later page.

use std::{
    process::Command,
    sync::{Arc, LazyLock, Mutex},
};

use axum::response::Response;
use parapet_scanner::{CoverageStatus, Plan};
use regex::{Captures, Regex};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::single_check::{CallLog, alone, assert_verdict, in_full, only, tells_apart};
use crate::{
    app::{App, bind, escape, html, redirect, status, with},
    report::scan,
};

fn shown(text: &str, is_vulnerable: bool) -> String {
    if is_vulnerable { text.into() } else { escape(text) }
}

fn directory(matches: bool) -> Response {
    html(if matches { "<p>Annabel Potter, glazing department" } else { "<p>Nobody matches" })
}

#[tokio::test]
async fn a_comment_that_is_stored_and_shown_unescaped_is_found() {
    for is_vulnerable in [true, false] {
        let comments = Mutex::new(String::new());
        let report = alone("stored-xss", "/", move |visit| {
            let mut comments = comments.lock().unwrap();
            if visit.method == "POST" {
                comments.push_str(&format!("<p>{}</p>", shown(visit.get("text"), is_vulnerable)));
                return redirect("/");
            }
            html(format!(
                "<form method=post action=/comment><textarea name=text></textarea></form>{comments}"
            ))
        });
        assert_verdict(&report.await, "stored-xss", is_vulnerable);
    }
}

#[tokio::test]
async fn a_parameter_that_becomes_a_query_operator_is_found() {
    tells_apart("nosql-injection", "/?name=ann", |visit, is_vulnerable| match visit.get("name[$regex]") {
        pattern if is_vulnerable && !pattern.is_empty() => {
            directory(Regex::new(pattern).is_ok_and(|pattern| pattern.is_match("ann")))
        }
        _ => directory(visit.get("name") == "ann"),
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_in_a_command_line_is_found_and_an_argument_is_not() {
    for line in ["echo @", "echo '@'", "echo \"@\""] {
        tells_apart("command-injection", "/?word=hello", move |visit, is_vulnerable| {
            let word = visit.get("word");
            let folder = tempfile::tempdir().unwrap();
            let script = if is_vulnerable { line.replace('@', word) } else { "echo \"$1\"".into() };
            let output = Command::new("sh").args(["-c", &script, "sh", word]).current_dir(&folder).output();
            match output.ok().filter(|output| output.status.success()) {
                Some(output) => html(format!("<pre>{}", escape(&String::from_utf8_lossy(&output.stdout)))),
                None => html("<p>That went wrong"),
            }
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_form_is_found_whose_command_prints_nothing_for_a_made_up_value() {
    tells_apart("command-injection", "/", |visit, is_vulnerable| {
        let form = "<form method=post><input name=folder><button>Go</button></form>";
        let name = visit.get("folder");
        if name.is_empty() {
            return html(format!("{form}<p>Please name a folder"));
        }
        let script = if is_vulnerable { format!("ls {name}") } else { "ls -- \"$1\"".into() };
        let empty = tempfile::tempdir().unwrap();
        let output = Command::new("sh").args(["-c", &script, "sh", name]).current_dir(&empty).output();
        html(format!("{form}<pre>{}</pre>", escape(&String::from_utf8_lossy(&output.unwrap().stdout))))
    })
    .await;
}

/// Evaluates a product of integers. With `is_javascript` it also understands `Math.imul`.
fn evaluate(expression: &str, is_javascript: bool) -> Option<u64> {
    let call = expression.strip_prefix("Math.imul(").and_then(|rest| rest.strip_suffix(')'));
    let mut factors = call.filter(|_| is_javascript).map_or(expression.split('*'), |call| call.split(','));
    factors.try_fold(1u64, |product, factor| product.checked_mul(factor.trim().parse().ok()?))
}

#[tokio::test]
async fn a_value_in_a_templates_source_is_found_and_one_in_its_data_is_not() {
    for notation in [r"\{\{(.*?)\}\}", r"\$\{(.*?)\}", "<%=(.*?)%>"] {
        let notation = Regex::new(notation).unwrap();
        tells_apart("template-injection", "/?name=ann", move |visit, is_vulnerable| {
            let render = |source: &str| {
                let value = |found: &Captures<'_>| evaluate(&found[1], false).unwrap_or(0).to_string();
                notation.replace_all(source, value).into_owned()
            };
            let name = visit.get("name");
            html(escape(&if is_vulnerable {
                render(&format!("Hello {name}"))
            } else {
                render("Hello ") + name
            }))
        })
        .await;
    }
}

#[tokio::test]
async fn a_language_that_runs_the_value_is_found_and_a_calculator_is_not() {
    tells_apart("code-injection", "/?sum=2", |visit, is_vulnerable| {
        match evaluate(visit.get("sum"), is_vulnerable) {
            Some(result) => html(format!("<p>That makes {result}")),
            None => html("<p>Unreadable expression"),
        }
    })
    .await;
}

/// Evaluates comparisons and `starts-with`, joined by `and`, for a node whose name is "ann".
pub fn xpath(predicate: &str) -> Option<bool> {
    let text = |operand: &str| match operand.trim() {
        "name" => Some("ann".to_owned()),
        literal => {
            let inner = literal.strip_prefix('\'')?.strip_suffix('\'')?;
            (!inner.contains('\'')).then(|| inner.to_owned())
        }
    };
    predicate.split(" and ").try_fold(true, |so_far, term| {
        let holds = if let Some(arguments) = term.strip_prefix("starts-with(") {
            let (whole, start) = arguments.strip_suffix(')')?.split_once(',')?;
            text(whole)?.starts_with(&text(start)?)
        } else {
            let (left, right) = term.split_once('=')?;
            text(left)? == text(right)?
        };
        Some(so_far && holds)
    })
}

#[tokio::test]
async fn a_value_in_an_xpath_expression_is_found() {
    tells_apart("xpath-injection", "/?name=ann", |visit, is_vulnerable| {
        let name = visit.get("name");
        directory(if is_vulnerable { xpath(&format!("name='{name}'")) == Some(true) } else { name == "ann" })
    })
    .await;
}

#[tokio::test]
async fn a_value_in_an_ldap_filter_is_found() {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\([0-9a-f]{2})").unwrap());
    tells_apart("ldap-injection", "/?uid=ann", |visit, is_vulnerable| {
        let filter = visit.get("uid").replace('\\', if is_vulnerable { "\\" } else { "\\5c" });
        let byte = |found: &Captures<'_>| char::from(u8::from_str_radix(&found[1], 16).unwrap()).to_string();
        directory(ESCAPE.replace_all(&filter, byte).eq_ignore_ascii_case("ann"))
    })
    .await;
}

#[tokio::test]
async fn a_header_of_the_applications_own_is_probed_as_a_parameter_is() {
    tells_apart("code-injection", "/", |visit, is_vulnerable| {
        static PRODUCT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(?:intval\()?(\d+)\)?\*(\d+)$").unwrap());
        let product =
            |found: Captures<'_>| found[1].parse::<u64>().unwrap() * found[2].parse::<u64>().unwrap();
        let given = visit.header("x-quantity");
        let amount = given.parse().ok().or(PRODUCT.captures(given).filter(|_| is_vulnerable).map(product));
        let amount = if given.is_empty() { Some(1) } else { amount };
        let page = html(amount.map_or("<p>No such amount".into(), |it| format!("<p>Pieces: {it}")));
        with(page, &[("vary", "X-Quantity")])
    })
    .await;
}

#[tokio::test]
async fn a_line_break_that_starts_a_header_is_found() {
    for is_vulnerable in [true, false] {
        let listener = bind().await;
        let url = format!("http://{}/?lang=en", listener.local_addr().unwrap());
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let mut head = String::new();
                let mut reader = BufReader::new(&mut stream);
                while reader.read_line(&mut head).await.is_ok_and(|length| length > 2) {}
                let query = head.split(' ').nth(1).and_then(|target| target.split_once("?lang="));
                let query = format!("lang={}", query.map_or("", |(_, value)| value));
                let value = url::form_urlencoded::parse(query.as_bytes()).next().unwrap().1.into_owned();
                let value = if is_vulnerable { value } else { value.replace(['\r', '\n'], "") };
                let raw_response = format!(
                    "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nconnection: close\r\n\
                     content-language: {value}\r\ncontent-length: 5\r\n\r\nHello"
                );
                stream.write_all(raw_response.as_bytes()).await.ok();
            }
        });
        assert_verdict(&scan(only("header-injection", &url)).await, "header-injection", is_vulnerable);
    }
}

#[tokio::test]
async fn a_parser_that_reads_files_for_entities_is_found_and_the_file_is_not_kept() {
    static ENTITY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"<!ENTITY (\w+) SYSTEM ["']([^"']*)"#).unwrap());
    let report = tells_apart("xml-entities", "/", |visit, is_vulnerable| {
        if visit.method != "POST" {
            return html(
                "<script>x.open('POST', '/stock/check'); x.send('<a><b>' + id + '</b></a>');</script>",
            );
        }
        let mut text = visit.body.split("<b>").nth(1).unwrap_or_default().replace("</b></a>", "");
        for entity in ENTITY.captures_iter(&visit.body).filter(|_| is_vulnerable) {
            let file = if &entity[2] == "file:///etc/passwd" { "root:x:0:0:\nannabel:x:7:7:" } else { "" };
            text = text.replace(&format!("&{};", &entity[1]), file);
        }
        html(format!("<p>No stock of {}", escape(&text)))
    })
    .await;
    assert!(!report.json().contains("annabel"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_fetches_an_input_is_found_and_a_gateway_that_fetches_everything_is_not() {
    const CHECK: &str = "server-side-request";
    let calls = Arc::new(CallLog::start().await);
    for (fetched, is_vulnerable) in [("image", true), ("nothing", false), ("*", false)] {
        let server = calls.clone();
        let app = App::start(move |visit| {
            let values = visit.values.iter().filter(|(name, _)| fetched == "*" || name == fetched);
            values.for_each(|(_, address)| server.fetch(address));
            html("<p>Saved")
        })
        .await;
        let plan = Plan { callbacks: Some(calls.clone()), ..in_full(CHECK, &app.url("/?image=cat")) };
        assert_verdict(&scan(plan).await, CHECK, is_vulnerable);
    }
}

#[tokio::test]
async fn without_a_callback_url_the_ledger_says_skipped() {
    const CHECK: &str = "server-side-request";
    let app = App::start(|_| html("<p>Saved")).await;
    let report = scan(in_full(CHECK, &app.url("/?image=cat"))).await;
    assert!(report.has_entry(CHECK, CoverageStatus::Skipped) && report.explains("", "no URL"));
    assert!(!report.has_entry(CHECK, CoverageStatus::Tested));
}

#[tokio::test]
async fn an_echo_on_the_not_found_page_is_found() {
    tells_apart("reflected-xss", "/?q=1", |visit, is_vulnerable| match visit.path.as_str() {
        "/" => html("<p>Welcome"),
        path => status(404, format!("<p>There is no {}", shown(path, is_vulnerable))),
    })
    .await;
}

#[tokio::test]
async fn an_echo_of_a_multipart_field_is_found() {
    tells_apart("reflected-xss", "/", |visit, is_vulnerable| {
        match visit.body.split_once("name=\"title\"\r\n\r\n").and_then(|(_, rest)| rest.split_once("\r\n--"))
        {
            Some((title, _)) => html(format!("<p>{}", shown(title, is_vulnerable))),
            None => {
                html("<form method=post action=/note enctype=multipart/form-data><input name=title></form>")
            }
        }
    })
    .await;
}

#[tokio::test]
async fn an_echo_of_a_nested_json_value_is_found() {
    tells_apart("reflected-xss", "/", |visit, is_vulnerable| {
        let document: serde_json::Value = serde_json::from_str(&visit.body).unwrap_or_default();
        match document["card"]["text"].as_str() {
            Some(text) => html(format!("<p>{}", shown(text, is_vulnerable))),
            None => html("<script>axios.post('/preview', {card: {text: box.value}});</script>"),
        }
    })
    .await;
}

#[tokio::test]
async fn a_script_that_sends_the_browser_wherever_it_is_told_is_found() {
    tells_apart("open-redirect", "/?next=/home", |visit, is_vulnerable| {
        let start = if is_vulnerable { "" } else { "/leaving?to=" };
        match visit.path.as_str() {
            "/" => {
                html(format!("<script>location.href = \"{start}{}\";</script>", escape(visit.get("next"))))
            }
            _ => status(404, "<p>No such page"),
        }
    })
    .await;
}
