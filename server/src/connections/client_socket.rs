//! A client's socket, with a timeout for clients that stop reading.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use socket2::{SockRef, TcpKeepalive};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::{Sleep, sleep},
};

use super::places::Place;

/// Idle time before TCP keepalive probes start. Without them, an idle WebSocket whose client has vanished never closes.
const KEEPALIVE_IDLE_TIME: Duration = Duration::from_secs(60);

pub struct ClientSocket {
    stream: TcpStream,
    write_timeout: Duration,
    /// The write timeout, which runs while the socket's send buffer is full.
    stall: Option<Pin<Box<Sleep>>>,
    /// The slot in the connection limit. It is held here because a WebSocket outlives its HTTP connection.
    _place: Place,
}

impl ClientSocket {
    pub fn new(stream: TcpStream, write_timeout: Duration, place: Place) -> Self {
        // Disable Nagle's algorithm: events are small, and must not wait for the previous one to be acknowledged.
        stream.set_nodelay(true).ok();
        SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE_IDLE_TIME)).ok();
        Self { stream, write_timeout, stall: None, _place: place }
    }
}

impl AsyncRead for ClientSocket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}

impl AsyncWrite for ClientSocket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, write_timeout, stall, .. } = self.get_mut();
        let written = Pin::new(stream).poll_write_vectored(context, parts);
        if written.is_ready() {
            *stall = None;
            return written;
        }
        let stall = stall.get_or_insert_with(|| Box::pin(sleep(*write_timeout)));
        stall.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
