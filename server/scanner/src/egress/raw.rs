//! A few bytes that are not HTTP, such as a TLS hello of our own making, sent to an address that the guard cleared.

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
};

use super::{Egress, TransportError, guard::Destination};

/// As much as tells a server's hello from an alert.
const ANSWER_BYTES: usize = 11;

impl Egress {
    pub(super) async fn exchange_raw(
        &self,
        destination: &Destination,
        raw: &[u8],
    ) -> Result<Vec<u8>, TransportError> {
        let mut failure = TransportError::Unresolved(destination.host.to_string());
        for address in self.guard.clear(destination).await? {
            let proxy = self
                .shared
                .proxy
                .as_ref()
                .filter(|_| !self.shared.no_proxy.covers(destination.name(), address));
            #[expect(clippy::disallowed_methods, reason = "the guard has just cleared this address")]
            match proxy {
                Some(proxy) => match proxy.tunnel(address).await? {
                    Ok(stream) => return Ok(exchange(stream, raw).await),
                    Err(status) => {
                        failure = TransportError::Proxy(format!("answered {status} for the target"))
                    }
                },
                None => match TcpStream::connect(address).await {
                    Ok(stream) => return Ok(exchange(stream, raw).await),
                    Err(error) => failure = TransportError::from_cause(&error),
                },
            }
        }
        Err(failure)
    }
}

/// Hanging up is a response too, and gives no bytes.
async fn exchange(mut stream: impl AsyncRead + AsyncWrite + Unpin, raw: &[u8]) -> Vec<u8> {
    let mut answer = Vec::new();
    if stream.write_all(raw).await.is_ok() {
        // A server may stay connected after an alert, which is shorter.
        while answer.len() < ANSWER_BYTES && answer.first().is_none_or(|kind| *kind == raw[0]) {
            let Ok(byte) = stream.read_u8().await else { break };
            answer.push(byte);
        }
    }
    answer
}
