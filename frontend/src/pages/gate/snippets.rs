//! Pipelines that call the gate. They poll, so that no proxy can cut a long request, and need only curl and jq.

use leptos::prelude::*;

use crate::{
    api::account::Deployment,
    paths,
    ui::{Card, Snippet},
};

/// Prints the verdict, and fails unless it is `pass`.
const VERDICT: &str = r#"jq -r .log gate.json
[ "$(jq -r .verdict gate.json)" = pass ]"#;

pub fn card(deployment: &Deployment, is_admin: bool) -> AnyView {
    let key = match is_admin {
        true => view! { <a href=paths::API_KEYS>"API key"</a> }.into_any(),
        false => "API key from an admin".into_any(),
    };
    let server = deployment.public_url.trim_end_matches('/');
    let target =
        deployment.practice_targets.first().map_or("https://staging.example.com", |target| &target.url);
    let snippets = [
        ("GitHub Actions", github(server, target)),
        ("GitLab CI", gitlab(server, target)),
        (
            "Plain curl",
            script(server, target, ["${COMMIT:-}", "${BRANCH:-}", "$(date +%s)-$$"], &[]) + VERDICT,
        ),
        (
            "From the runner, for localhost or a VPN",
            format!(
                "parapet scan http://localhost:3000 --ready-timeout 60 \\\n  --server {server} --upload --as-target {target}"
            ),
        ),
    ];
    let snippets = snippets.map(|(label, content)| {
        view! { <details class="fold"><summary>{label}</summary><Snippet label content /></details> }
    });
    view! {
        <Card heading="Add it to a pipeline">
            <p>
                "Store an " {key} " with the scopes " <code>"scan:run"</code> " and "
                <code>"reports:read"</code> " among your CI's secrets, as " <code>"PARAPET_API_KEY"</code> "."
            </p>
            {snippets}
        </Card>
    }
    .into_any()
}

/// Scans, and leaves the verdict in `gate.json`. The array holds shell expressions for the commit, the branch and a
/// unique run id. `reports` pairs formats with file names. If a report's download is refused, its file is removed and
/// the script goes on.
fn script(server: &str, target: &str, [commit, branch, run]: [&str; 3], reports: &[(&str, &str)]) -> String {
    let downloads: String = reports
        .iter()
        .map(|(format, file)| {
            format!("(call {file} \"$api/reports/$scan/export?format={format}\") || rm -f {file}\n")
        })
        .collect();
    format!(
        r#"api={server}/api/v1
call() {{
  curl -sS --fail-with-body --retry 5 --retry-max-time 120 \
    -H "X-Svc-Key: $PARAPET_API_KEY" -o "$@" || {{ cat "$1"; echo; exit 1; }}
}}
request=$(jq -n --arg target '{target}' --arg commit "{commit}" \
  --arg branch "{branch}" '{{$target, $commit, $branch, wait: false}}')
call gate.json "$api/webhook/scan" -H "Idempotency-Key: {run}" -d "$request"
scan=$(jq -r .scan_id gate.json)
while [ "$(jq -r .verdict gate.json)" = null ]; do
  sleep 3
  call gate.json "$api/webhook/scan/$scan"
done
{downloads}"#
    )
}

fn indented(script: &str, indent: &str) -> String {
    script.lines().map(|line| format!("\n{indent}{line}")).collect()
}

fn github(server: &str, target: &str) -> String {
    let build = [
        "$GITHUB_SHA",
        "${GITHUB_HEAD_REF:-$GITHUB_REF_NAME}",
        "$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT-$GITHUB_JOB-$MATRIX_INDEX",
    ];
    let script =
        indented(&(script(server, target, build, &[("sarif", "parapet.sarif")]) + VERDICT), "          ");
    format!(
        "jobs:
  parapet:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - env:
          PARAPET_API_KEY: ${{{{ secrets.PARAPET_API_KEY }}}}
          MATRIX_INDEX: ${{{{ strategy.job-index }}}}
        run: |{script}
      - if: always() && hashFiles('parapet.sarif') != ''
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: parapet.sarif"
    )
}

/// GitLab ignores the security report of a failed job, so the verdict has a job of its own.
fn gitlab(server: &str, target: &str) -> String {
    let build = ["$CI_COMMIT_SHA", "$CI_COMMIT_REF_NAME", "$CI_JOB_ID"];
    let script = indented(
        &script(server, target, build, &[("gitlab", "dast.json"), ("junit", "junit.xml")]),
        "      ",
    );
    let verdict = indented(VERDICT, "      ");
    format!(
        "parapet:
  image: alpine:3
  before_script:
    - apk add --no-cache curl jq
  script:
    - |{script}
  artifacts:
    paths: [gate.json]
    reports:
      dast: dast.json
      junit: junit.xml

parapet-verdict:
  image: alpine:3
  needs: [parapet]
  before_script:
    - apk add --no-cache jq
  script:
    - |{verdict}"
    )
}
