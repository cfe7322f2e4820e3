//! Hosts the dashboard.

use crate::state::AppState;

pub fn router(_state: AppState) -> axum::Router {
    axum::Router::new()
}
