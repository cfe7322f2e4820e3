//! Asks again for pages that opened earlier, to tell whether the same application is still answering.

use url::Url;

use super::Session;
use crate::model::{Identity, Request};

impl Session {
    /// Halts the scan if none of these pages, which all opened in the crawl, opens any more.
    pub async fn confirm_open(&self, pages: &[Url]) {
        let mut trouble = None;
        for url in pages {
            let request = Request::read(url.clone());
            let mut outcome = self.fetch(&request).await;
            if !outcome.as_ref().is_ok_and(|response| response.status.is_success()) {
                // A cookie that the scan picked up on its way may be all that changed the response.
                let identity = if self.plan.auth.is_some() { Identity::User } else { Identity::Anonymous };
                outcome = self.fetch(&request.by(identity)).await;
            }
            trouble = Some(match outcome {
                Ok(response) if response.status.is_success() => return,
                Ok(response) => format!("{} opened at first and now answers {}", url.path(), response.status),
                Err(error) => error.to_string(),
            });
        }
        if let Some(trouble) = trouble {
            let or_login = if self.plan.auth.is_some() { ", or the login was lost" } else { "" };
            self.client
                .halt_as_broken(&format!("The target went down during the scan{or_login}: {trouble}."));
        }
    }

    /// Whether one of these pages, which all opened with the credentials, does not open without them.
    pub async fn needs_credentials(&self, pages: &[Url]) -> bool {
        for url in pages {
            let outside = self.client.send(&Request::read(url.clone()).by(Identity::Anonymous)).await;
            if outside.is_ok_and(|response| !response.status.is_success()) {
                return true;
            }
        }
        false
    }
}
