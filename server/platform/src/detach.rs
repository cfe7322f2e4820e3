//! Runs work on another thread or task than the caller's.

use futures::{Stream, StreamExt, stream::BoxStream};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::{Error, Result, as_request};

/// Runs blocking work that can take seconds, so that it does not delay other requests.
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)
}

/// Drives a stream in its own task, one item ahead of the reader, until the returned stream is dropped.
///
/// A reader that stalls then stalls the stream between items, and never in the middle of a query while
/// it holds a connection that others need.
pub fn detach<T: Send + 'static>(stream: impl Stream<Item = T> + Send + 'static) -> BoxStream<'static, T> {
    let (sender, receiver) = mpsc::channel(1);
    let task = AbortOnDropHandle::new(tokio::spawn(as_request(async move {
        let mut stream = std::pin::pin!(stream);
        while let Ok(permit) = sender.reserve().await
            && let Some(item) = stream.next().await
        {
            permit.send(item);
        }
    })));
    futures::stream::unfold((receiver, task), async |(mut receiver, task)| {
        receiver.recv().await.map(|item| (item, (receiver, task)))
    })
    .boxed()
}
