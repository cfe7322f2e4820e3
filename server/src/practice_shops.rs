//! Starts the practice shop and its patched twin, at the addresses that they had last time.

use std::{fs, path::Path};

use anyhow::Context;
use parapet_practice::{Edition, Options, Shop};

const SHOPS: [(&str, &str, Edition); 2] = [
    ("Practice shop", "practice_port", Edition::Vulnerable),
    ("Repaired twin", "twin_port", Edition::Repaired),
];

/// Returns each shop with its name. Findings and targets name a shop by its port, so that is kept in `directory`.
pub async fn start(directory: &Path) -> anyhow::Result<Vec<(&'static str, Shop)>> {
    let mut shops = Vec::new();
    for (name, file, edition) in SHOPS {
        let file = directory.join(file);
        let shop = match fs::read_to_string(&file).ok().and_then(|port| port.trim().parse().ok()) {
            Some(port) => resume(edition, port).await,
            None => {
                let shop = Shop::start(edition).await?;
                fs::write(&file, shop.address().port().to_string())
                    .with_context(|| format!("cannot write {}", file.display()))?;
                Ok(shop)
            }
        };
        shops.push((name, shop?));
    }
    Ok(shops)
}

/// If the port is taken, another one serves for this run only.
async fn resume(edition: Edition, port: u16) -> std::io::Result<Shop> {
    match Shop::start_with(edition, Options { port, ..Options::default() }).await {
        Ok(shop) => Ok(shop),
        Err(cause) => {
            tracing::warn!(%cause, port, "a practice shop cannot have its usual port, so it has another address this time");
            Shop::start(edition).await
        }
    }
}
