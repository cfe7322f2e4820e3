//! Where a target can call back to, which is how a request that it makes by itself is seen.

use std::fmt::Debug;

use futures::future::BoxFuture;
use url::Url;

/// A listener of Parapet's own. The program that runs the scan provides it.
///
/// It must not count a request whose User-Agent starts with `Parapet/`, which is the scan following a redirect.
pub trait Callbacks: Debug + Send + Sync {
    /// An address that was never given out before and cannot be guessed.
    fn issue(&self) -> Url;

    /// Whether it has been asked for. `None` when that cannot be found out.
    fn was_called<'a>(&'a self, address: &'a Url) -> BoxFuture<'a, Option<bool>>;

    /// Whether a request from this machine to one of its addresses is known to arrive.
    fn hears_this_machine(&self) -> bool {
        true
    }
}
