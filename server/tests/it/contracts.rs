//! The committed OpenAPI document and GraphQL schema are those of the code, and the server keeps to them.

use std::path::Path;

use parapet_scanner::{CHECKS, Check, Family};
use reqwest::Method;
use serde_json::Value;

use crate::support::{App, Reply, Setup, Stores};

/// `PARAPET_UPDATE_CONTRACTS=1 cargo test` rewrites the files after an intended change.
fn assert_committed(file: &str, current: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    // Rewriting a file, even with the same content, would recompile the dashboard.
    if std::fs::read_to_string(&path).is_ok_and(|committed| committed == current) {
        return;
    }
    assert!(
        std::env::var_os("PARAPET_UPDATE_CONTRACTS").is_some(),
        "{file} differs from the code; PARAPET_UPDATE_CONTRACTS=1 rewrites it"
    );
    std::fs::write(&path, current).unwrap();
}

#[test]
fn the_committed_graphql_schema_is_current() {
    assert_committed("schema.graphql", &parapet_graphql::Schema::default().sdl());
}

#[test]
fn the_committed_openapi_document_is_current() {
    assert_committed("openapi.json", &(parapet::rest::openapi().to_pretty_json().unwrap() + "\n"));
}

#[test]
fn the_committed_catalogue_of_checks_is_current() {
    let mut text = String::from(
        "# Checks\n\nWhat [scans](../concepts/scanning.md) look for. A check runs at the depth given, and at every greater one.\n\n\
         This page is generated from `server/scanner/src/checks`: `PARAPET_UPDATE_CONTRACTS=1 cargo test` rewrites it.\n",
    );
    for family in Family::ALL {
        let sections: String = CHECKS.iter().filter(|check| check.family == *family).map(section).collect();
        if !sections.is_empty() {
            let (initial, rest) = family.as_str().split_at(1);
            text.push_str(&format!("\n## {}{rest}\n{sections}", initial.to_uppercase()));
        }
    }
    assert_committed("../docs/reference/checks.md", &text);
}

fn section(check: &Check) -> String {
    let Check { id, name, depth, cwe, description, remediation, .. } = check;
    let owasp = parapet_reports::compliance::owasp_category(*cwe).unwrap();
    let example = check.example.join("\n");
    format!(
        "\n### {name}\n\n`{id}` · {depth} · CWE-{cwe} · OWASP {owasp}\n\n{description}\n\n\
         **Fix:** {remediation}\n\n```\n{example}\n```\n"
    )
}

#[test]
fn the_committed_reference_of_the_command_line_is_current() {
    let mut text = String::from(
        "# Command line\n\nEvery command and flag, as `--help` describes it. [The gate](gate.md) has the exit codes.\n\n\
         This page is generated from `server/src/cli`: `PARAPET_UPDATE_CONTRACTS=1 cargo test` rewrites it.\n",
    );
    let mut parapet = parapet::cli::command().disable_help_subcommand(true);
    parapet.build();
    describe_command(&parapet, &mut text);
    assert_committed("../docs/reference/cli.md", &text);
}

fn describe_command(command: &clap::Command, text: &mut String) {
    if command.has_subcommands() {
        return command.get_subcommands().for_each(|command| describe_command(command, text));
    }
    let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
    text.push_str(&format!(
        "\n## `{}`\n\n{}.\n",
        command.get_bin_name().unwrap(),
        about.trim_end_matches('.')
    ));
    let arguments =
        command.get_arguments().filter(|argument| argument.get_id() != "help" && !argument.is_hide_set());
    let rows: String = arguments.map(argument_row).collect();
    if !rows.is_empty() {
        text.push_str(&format!("\n| Argument | Meaning |\n|---|---|\n{rows}"));
    }
}

fn argument_row(argument: &clap::Arg) -> String {
    let help = argument.get_long_help().or(argument.get_help()).unwrap().to_string();
    let mut sentences = vec![help.trim_end_matches('.').replace('\n', " ").replace('|', "\\|")];
    if argument.get_action().takes_values() {
        let values: Vec<_> =
            argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
        sentences.extend((!values.is_empty()).then(|| format!("One of {}", values.join(", "))));
        sentences
            .extend(argument.get_default_values().iter().map(|it| format!("Default: `{}`", it.display())));
    }
    sentences.extend(argument.get_env().map(|name| format!("Variable: `{}`", name.display())));
    format!("| `{argument}` | {}. |\n", sentences.join(". "))
}

#[test]
fn every_reference_in_the_openapi_document_resolves() {
    let text = parapet::rest::openapi().to_json().unwrap();
    let document: Value = serde_json::from_str(&text).unwrap();
    let references: Vec<_> =
        text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(!references.is_empty());
    for reference in references {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
}

#[tokio::test]
async fn every_documented_operation_is_served_and_guarded_as_the_document_says() {
    let app = App::without_worker(&Stores::new(Setup::Embedded).await).await;
    let served = app.anonymous().get("//api/openapi.json").await;
    assert_eq!(served.body, serde_json::to_value(parapet::rest::openapi()).unwrap());
    for (path, item) in served.body["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let filled: Vec<_> =
                path.split('/').map(|part| if part.starts_with('{') { "1" } else { part }).collect();
            let method: Method = method.to_uppercase().parse().unwrap();
            let reply = Reply::to(app.anonymous().request(method, &format!("/{}", filled.join("/")))).await;
            assert!(operation["responses"][reply.status.to_string()].is_object(), "{path}: {}", reply.status);
            assert_eq!(reply.status == 401, operation["security"].is_array(), "{path}");
        }
    }
}

#[tokio::test]
async fn the_reference_page_needs_nothing_from_elsewhere() {
    let app = App::without_worker(&Stores::new(Setup::Embedded).await).await;
    let page = app.anonymous().get("//api/docs").await;
    assert!(page.header("content-security-policy").contains("script-src 'self';"));
    let links: Vec<_> =
        page.text.split(" src=\"").skip(1).chain(page.text.split(" href=\"").skip(1)).collect();
    assert_eq!(links.len(), 4);
    for link in links.iter().map(|rest| rest.split('"').next().unwrap()) {
        assert!(link.starts_with("/api/"), "{link}");
        app.anonymous().get(&format!("/{link}")).await.expect(200);
    }
}
