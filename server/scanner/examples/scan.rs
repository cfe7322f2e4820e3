//! Uses the engine as a library: scans a URL, or an edition of the practice shop, and prints each event as JSON.
//!
//! `cargo run -p parapet-scanner --example scan -- URL|vulnerable|repaired [DEPTH [USERS_JSON [DESCRIPTION_FILE]]]`

use std::{error::Error, pin::pin};

use futures::StreamExt;
use parapet_practice::{Edition, Shop};
use parapet_scanner::{
    AuthFields, Description, Egress, EgressSettings, Event, Plan, Target, find_browser, scan,
};
use tokio_util::sync::CancellationToken;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let subject = arguments.next().ok_or("give a URL, `vulnerable` or `repaired`")?;
    let shop = match subject.as_str() {
        "vulnerable" => Some(Shop::start(Edition::Vulnerable).await?),
        "repaired" => Some(Shop::start(Edition::Repaired).await?),
        _ => None,
    };
    let target = Target::parse(&shop.as_ref().map_or(subject, Shop::url))?;

    #[expect(clippy::disallowed_methods, reason = "a program's entry point is where the clock is read")]
    let mut plan = Plan::new(target, chrono::Utc::now());
    if let Some(depth) = arguments.next() {
        plan.depth = depth.parse()?;
    }
    if let Some(list) = arguments.next() {
        let mut users = serde_json::from_str::<Vec<AuthFields>>(&list)?.into_iter();
        plan.act_as(users.next().unwrap_or_default(), users.collect())?;
    }
    if let Some(file) = arguments.next() {
        plan.description = Some(Description::read_file(file.as_ref(), None)?.into());
    }
    plan.browser = find_browser(None)?;

    let egress = Egress::new(EgressSettings { allow_private: true, ..EgressSettings::default() })?;
    let mut events = pin!(scan(egress, plan, None, CancellationToken::new()));
    while let Some(event) = events.next().await {
        if !matches!(event, Event::Checkpoint(_)) {
            println!("{}", serde_json::to_string(&event)?);
        }
    }
    Ok(())
}
