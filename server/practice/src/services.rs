//! Customer services. Planted here: SQL injection with visible errors, cross-site scripting in an attribute,
//! an open redirect, and CORS that trusts every origin.

use std::collections::HashMap;

use axum::{
    Form, Json, Router,
    extract::State,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};

use crate::{
    Shared,
    layout::{Parameters, escape, page, value},
};

const CAMPAIGN_PAGES: &[&str] = &["/", "/catalog?category=cups", "/catalog?category=pots"];

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/help", get(help))
        .route("/track", get(track))
        .route("/newsletter", post(newsletter))
        .route("/go", get(campaign))
        .route("/api/basket", get(basket))
}

async fn help() -> Html<String> {
    page(
        "Help",
        r#"<ul>
<li><a href="/track?order=KK-1001">Track an order</a></li>
<li><a href="/download?file=returns.txt">Our returns policy</a></li>
<li><a href="/go?to=/catalog%3Fcategory%3Dpots">This month's offer</a></li>
</ul>"#,
    )
}

async fn track(State(shop): State<Shared>, query: Parameters) -> Response {
    let code = value(&query, "order");
    let state = match shop.is_repaired() {
        true => shop.store.order_state("code = ?1", [code]),
        false => shop.store.order_state(&format!("code = '{code}'"), []),
    };
    let (status, message) = match state {
        Ok(Some(state)) => (StatusCode::OK, format!("<p>Your order is {}.</p>", escape(&state))),
        Ok(None) => (StatusCode::OK, "<p>We know no such order.</p>".into()),
        Err(error) => (
            StatusCode::INTERNAL_SERVER_ERROR,
            format!(r#"<p class="problem">{}</p>"#, escape(&error.to_string())),
        ),
    };
    let form =
        r#"<form action="/track"><label>Order <input name="order"></label> <button>Track</button></form>"#;
    (status, page("Track an order", &format!("{message}\n{form}"))).into_response()
}

async fn newsletter(State(shop): State<Shared>, Form(form): Form<HashMap<String, String>>) -> Html<String> {
    let address = shop.echo(value(&form, "email"));
    page("Thank you", &format!(r#"<label>We would write to <input readonly value="{address}"></label>"#))
}

async fn campaign(State(shop): State<Shared>, query: Parameters) -> Response {
    let wanted = value(&query, "to");
    let is_allowed = !shop.is_repaired() || CAMPAIGN_PAGES.contains(&wanted);
    let location = HeaderValue::from_str(wanted).ok().filter(|_| is_allowed);
    (StatusCode::FOUND, [(header::LOCATION, location.unwrap_or(HeaderValue::from_static("/")))])
        .into_response()
}

async fn basket(State(shop): State<Shared>, headers: HeaderMap) -> Response {
    let customer = shop.sessions.customer(&headers).map(|it| it.username);
    let mut response =
        Json(serde_json::json!({ "customer": customer, "items": ["Harbour mug"] })).into_response();
    if let Some(origin) = headers.get(header::ORIGIN).filter(|_| !shop.is_repaired()) {
        response.headers_mut().extend([
            (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone()),
            (header::ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true")),
        ]);
    }
    response
}
