//! Runs a use case only as far as its validation, so that a form which cannot be saved learns all that is wrong with it.

use tokio_util::sync::CancellationToken;

tokio::task_local! {
    static STOP: CancellationToken;
}

/// Runs `work` up to its first commit, write or fetch, and drops it there. Returns its result if it ends before that.
/// This does not reach a task that `work` spawns.
pub async fn dry_run<F: Future>(work: F) -> Option<F::Output> {
    let stop = CancellationToken::new();
    stop.run_until_cancelled(STOP.scope(stop.clone(), work)).await
}

/// Never returns in a dry run.
pub(crate) async fn stop_if_dry_run() {
    if STOP.try_with(CancellationToken::cancel).is_ok() {
        std::future::pending().await
    }
}
