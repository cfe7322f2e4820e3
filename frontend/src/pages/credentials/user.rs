//! The inputs for one user's credentials, of every kind. Their names start with `user`, as `auth.token` does.

use leptos::prelude::*;

use crate::{
    api::credentials::{LoginType, TargetAuthInput},
    ui::{Field, FormValues, Submission},
};

/// The value, label and explanation of each way to sign in.
pub const METHODS: [(&str, &str, &str); 8] = [
    ("token", "Token", "A bearer token"),
    ("header", "Header", "A key or a cookie"),
    ("form", "Login form", "As a test user"),
    ("json", "JSON login", "Posted to an API"),
    ("browser", "Browser login", "Typed into a page with scripts"),
    ("basic", "Basic", "HTTP Basic authentication"),
    ("digest", "Digest", "HTTP Digest authentication"),
    ("oauth", "OAuth client", "Client credentials"),
];
const DETECTED: &str = "Leave it empty to detect it automatically.";

/// The style sheet shows the inputs of the chosen method, so the others keep what was typed in them.
pub fn panels(user: &str, submission: Submission) -> AnyView {
    let name = |field: &str| format!("{user}.{field}");
    let field =
        |methods: &'static str, field: AnyView| view! { <div data-method=methods>{field}</div> }.into_any();
    let plain =
        |methods, it, label| field(methods, view! { <Field name=name(it) label submission /> }.into_any());
    let secret = |methods, it, label| {
        field(methods, view! { <Field name=name(it) label secret=true submission /> }.into_any())
    };
    let hinted = |methods, it, label, hint| {
        field(methods, view! { <Field name=name(it) label hint submission /> }.into_any())
    };
    let logins = "form json browser";
    let named = "form json browser basic digest";
    let needed = vec![
        secret("token", "token", "Bearer token"),
        hinted("header", "header_name", "Header name", "Such as X-Api-Key or Cookie."),
        secret("header", "header_value", "Header value"),
        plain(named, "username", "Username"),
        secret(named, "password", "Password"),
        hinted(logins, "login_url", "Login page", "Its URL or path. For JSON, where the login is posted."),
        plain("oauth", "client_id", "Client ID"),
        secret("oauth", "client_secret", "Client secret"),
        hinted("oauth", "token_url", "Token endpoint", "Its URL, or its path on the target."),
        hinted("oauth", "scope", "Scopes", "Optional. Separated by spaces."),
        hinted("oauth", "audience", "Audience", "Only if the provider requires one."),
        hinted(
            "token header form json browser basic digest oauth",
            "role",
            "Role",
            "Optional, such as admin. Access checks use it to rank users by privilege.",
        ),
    ];
    let totp = view! {
        <Field
            name=name("totp_secret")
            label="One-time code secret"
            hint="The Base32 secret or the otpauth:// URL, for TOTP."
            secret=true
            submission
        />
    };
    let further = vec![
        field(logins, totp.into_any()),
        hinted(logins, "totp_field", "One-time code field", DETECTED),
        hinted(logins, "username_field", "Username field", DETECTED),
        hinted(logins, "password_field", "Password field", DETECTED),
        hinted("form json", "login_fields", "Further fields", "Such as client_id=web&grant_type=password."),
        hinted(
            "browser",
            "login_recording",
            "Recording",
            "Paste the JSON that Chrome's DevTools Recorder exports.",
        ),
        hinted(
            "json",
            "token_field",
            "Token field",
            "Its path in the response, such as data.jwt. Leave it empty to detect it.",
        ),
    ];
    view! {
        <div class="fields">{needed}</div>
        <details class="fold" data-method=logins>
            <summary>"One-time codes, field names and more"</summary>
            <div class="fields">{further}</div>
        </details>
    }
    .into_any()
}

/// The credentials of the chosen method, and nothing that was typed for another.
pub fn read(entries: &FormValues, user: &str) -> TargetAuthInput {
    let get = |field: &str| entries.get(&format!("{user}.{field}"));
    let require = |field: &str, message| Some(entries.require(&format!("{user}.{field}"), message));
    let named = |login_type| TargetAuthInput {
        login_type,
        username: require("username", "Enter the username."),
        password: require("password", "Enter the password."),
        ..Default::default()
    };
    let login = |login_type| {
        let named = named(login_type);
        TargetAuthInput {
            login_url: require("login_url", "Enter the URL of the login page."),
            username_field: get("username_field"),
            password_field: get("password_field"),
            totp_secret: get("totp_secret"),
            totp_field: get("totp_field"),
            ..named
        }
    };
    let credentials = match entries.get(&format!("{user}-method")).as_deref() {
        Some("token") => {
            TargetAuthInput { token: require("token", "Enter the token."), ..Default::default() }
        }
        Some("header") => TargetAuthInput {
            header_name: require("header_name", "Enter the header's name."),
            header_value: require("header_value", "Enter the header's value."),
            ..Default::default()
        },
        // With no type, the scanner detects the kind of login from the login page.
        Some("form") => TargetAuthInput { login_fields: get("login_fields"), ..login(None) },
        Some("json") => TargetAuthInput {
            token_field: get("token_field"),
            login_fields: get("login_fields"),
            ..login(Some(LoginType::Json))
        },
        Some("browser") => {
            TargetAuthInput { login_recording: get("login_recording"), ..login(Some(LoginType::Browser)) }
        }
        Some("digest") => named(Some(LoginType::Digest)),
        Some("basic") => named(Some(LoginType::Basic)),
        Some("oauth") => TargetAuthInput {
            client_id: require("client_id", "Enter the client's ID."),
            client_secret: require("client_secret", "Enter the client's secret."),
            token_url: require("token_url", "Enter the URL of the token endpoint."),
            scope: get("scope"),
            audience: get("audience"),
            ..Default::default()
        },
        _ => return TargetAuthInput::default(),
    };
    TargetAuthInput { role: get("role"), ..credentials }
}
