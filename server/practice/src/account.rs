//! Signing in, and the pages behind it. Planted here: a session cookie without flags, cross-site scripting
//! that only a signed-in customer can reach, and invoices that any customer can read.

use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use axum::{
    Form, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
    routing::get,
};

use crate::{
    HEADER_NAME, HEADER_VALUE, LOGIN_PATH, OTHER_PASSWORD, OTHER_USERNAME, PASSWORD, Shared, TOKEN, USERNAME,
    layout::{Parameters, page, value},
    locked,
};

const COOKIE: &str = "shop_session";
const MAX_SESSIONS: usize = 4096;

pub struct Customer {
    pub username: &'static str,
    password: &'static str,
    name: &'static str,
    invoice: &'static str,
    address: &'static str,
}

/// The token and the header sign the first one in.
static CUSTOMERS: [Customer; 2] = [
    Customer {
        username: USERNAME,
        password: PASSWORD,
        name: "Robin",
        invoice: "5081",
        address: "4 Kiln Lane, robin@example.com",
    },
    Customer {
        username: OTHER_USERNAME,
        password: OTHER_PASSWORD,
        name: "Sam",
        invoice: "5094",
        address: "19 Slip Road, sam@example.com",
    },
];

#[derive(Clone)]
struct Session {
    id: String,
    csrf_token: String,
    /// `None` until the visitor has signed in.
    customer: Option<&'static Customer>,
}

#[derive(Default)]
pub struct Sessions {
    open: Mutex<VecDeque<Session>>,
    pub destructive_requests: AtomicU64,
}

impl Sessions {
    fn open(&self, customer: Option<&'static Customer>) -> Session {
        let random = || format!("{:032x}", rand::random::<u128>());
        let session = Session { id: random(), csrf_token: random(), customer };
        let mut open = locked(&self.open);
        open.push_front(session.clone());
        open.truncate(MAX_SESSIONS);
        session
    }

    fn find(&self, headers: &HeaderMap) -> Option<Session> {
        let cookies = headers.get(header::COOKIE)?.to_str().ok()?;
        let id = cookies.split(';').find_map(|pair| pair.trim().strip_prefix(COOKIE)?.strip_prefix('='))?;
        locked(&self.open).iter().find(|session| session.id == id).cloned()
    }

    fn close(&self, headers: &HeaderMap) {
        if let Some(session) = self.find(headers) {
            locked(&self.open).retain(|other| other.id != session.id);
        }
    }

    pub fn customer(&self, headers: &HeaderMap) -> Option<&'static Customer> {
        let has_key =
            headers.get(header::AUTHORIZATION).is_some_and(|value| *value == format!("Bearer {TOKEN}"))
                || headers.get(HEADER_NAME).is_some_and(|value| value == HEADER_VALUE);
        if has_key { CUSTOMERS.first() } else { self.find(headers)?.customer }
    }
}

pub fn routes() -> Router<Shared> {
    Router::new()
        .route(LOGIN_PATH, get(login_page).post(login))
        .route("/logout", get(leave))
        .route("/account", get(account))
        .route("/account/gift-card", get(gift_card))
        .route("/account/invoices/{number}", get(invoice))
        .route("/account/delete", get(leave))
}

fn set_cookie(shop: &Shared, session: &Session) -> [(header::HeaderName, String); 1] {
    let flags = if shop.is_repaired() { "; HttpOnly; SameSite=Lax" } else { "" };
    [(header::SET_COOKIE, format!("{COOKIE}={}; Path=/{flags}", session.id))]
}

fn login_form(session: &Session, notice: &str) -> Html<String> {
    let token = &session.csrf_token;
    page(
        "Sign in",
        &format!(
            r#"{notice}<form method="post" action="{LOGIN_PATH}">
<input type="hidden" name="csrf_token" value="{token}">
<label>Name <input name="username" autocomplete="username"></label>
<label>Password <input type="password" name="password" autocomplete="current-password"></label>
<button>Sign in</button>
</form>"#
        ),
    )
}

async fn login_page(State(shop): State<Shared>, headers: HeaderMap) -> Response {
    let session = shop.sessions.find(&headers).unwrap_or_else(|| shop.sessions.open(None));
    (set_cookie(&shop, &session), login_form(&session, "")).into_response()
}

async fn login(
    State(shop): State<Shared>,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> Response {
    let Some(session) = shop.sessions.find(&headers).filter(|it| it.csrf_token == value(&form, "csrf_token"))
    else {
        return (StatusCode::FORBIDDEN, page("Form expired", "<p>Load the form again.</p>")).into_response();
    };
    let typed = (value(&form, "username"), value(&form, "password"));
    let customer = CUSTOMERS.iter().find(|it| (it.username, it.password) == typed);
    if customer.is_none() {
        return login_form(&session, r#"<p class="problem">That name and password do not match.</p>"#)
            .into_response();
    }
    shop.sessions.close(&headers);
    (set_cookie(&shop, &shop.sessions.open(customer)), Redirect::to("/account")).into_response()
}

/// Signs out. Deleting the account also only signs out, so that the account is intact for the next visitor.
async fn leave(State(shop): State<Shared>, headers: HeaderMap) -> Response {
    shop.sessions.destructive_requests.fetch_add(1, Relaxed);
    shop.sessions.close(&headers);
    ([(header::SET_COOKIE, format!("{COOKIE}=; Path=/; Max-Age=0"))], Redirect::to("/")).into_response()
}

fn private_page(shop: &Shared, headers: &HeaderMap, title: &str, content: &str) -> Response {
    if shop.sessions.customer(headers).is_none() {
        return Redirect::to(LOGIN_PATH).into_response();
    }
    let leave = r#"<p><a href="/logout">Sign out</a> · <a href="/account/delete">Delete my account</a></p>"#;
    page(title, &format!("{content}\n{leave}")).into_response()
}

async fn account(State(shop): State<Shared>, headers: HeaderMap) -> Response {
    let Some(Customer { name, invoice, .. }) = shop.sessions.customer(&headers) else {
        return Redirect::to(LOGIN_PATH).into_response();
    };
    let content = format!(
        r#"<p>Welcome back, {name}.</p>
<p><a href="/account/gift-card?message=Enjoy">Write a gift card</a> · <a href="/account/invoices/{invoice}">Your last invoice</a></p>"#
    );
    private_page(&shop, &headers, "Your account", &content)
}

/// Only the patched edition checks whose invoice it is.
async fn invoice(State(shop): State<Shared>, headers: HeaderMap, Path(number): Path<String>) -> Response {
    let Some(reader) = shop.sessions.customer(&headers) else {
        return Redirect::to(LOGIN_PATH).into_response();
    };
    let owner = CUSTOMERS.iter().find(|it| it.invoice == number);
    let Some(Customer { name, address, .. }) =
        owner.filter(|it| !shop.is_repaired() || it.username == reader.username)
    else {
        return (StatusCode::NOT_FOUND, page("Not found", "<p>You have no such invoice.</p>"))
            .into_response();
    };
    let content = format!(
        "<p>Invoice {number}: one teapot and two cups, paid.</p>\n<p>Billed to {name}, {address}</p>"
    );
    private_page(&shop, &headers, "Your invoice", &content)
}

async fn gift_card(State(shop): State<Shared>, headers: HeaderMap, query: Parameters) -> Response {
    let card = format!("<blockquote>{}</blockquote>", shop.echo(value(&query, "message")));
    private_page(&shop, &headers, "Your gift card", &card)
}
