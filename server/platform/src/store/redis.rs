//! The connection to Redis, which fails fast while Redis is unavailable and reconnects automatically.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use pem::Pem;
use redis::{
    Client, Cmd, ErrorKind, FromRedisValue, RedisResult, ServerErrorKind, TlsCertificates,
    aio::{ConnectionManager, ConnectionManagerConfig, PubSub},
};
use secrecy::{ExposeSecret, SecretString};

/// Short, because callers can continue without Redis.
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Redis {
    client: Client,
    connection: Arc<Mutex<ConnectionManager>>,
}

impl Redis {
    pub async fn open(url: &SecretString, ca_file: Option<&Path>) -> RedisResult<Self> {
        let url = url.expose_secret();
        let client = match ca_file.filter(|_| url.starts_with("rediss:")) {
            Some(file) => Client::build_with_tls(
                url,
                TlsCertificates { client_tls: None, root_cert: Some(roots_with(file)?) },
            )?,
            None => Client::open(url)?,
        };
        let connection = client.get_connection_manager_with_config(config()).await?;
        Ok(Self { client, connection: Arc::new(Mutex::new(connection)) })
    }

    /// Runs a command, and retries it once on a new connection where that can help.
    pub async fn run<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        let mut connection = self.connection().clone();
        match command.query_async(&mut connection).await {
            // The first command after an outage finds the old connection dead.
            Err(error) if error.is_io_error() && !error.is_timeout() => {}
            // After a failover, the old connection stays open to a server that is now a replica.
            Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::ReadOnly) => {
                connection = self.client.get_connection_manager_lazy(config())?;
                *self.connection() = connection.clone();
            }
            result => return result,
        }
        command.query_async(&mut connection).await
    }

    /// Whether Redis takes writes. A replica, or a server that is out of memory, still answers `PING`.
    pub async fn is_writable(&self) -> bool {
        // With `XX`, a key that does not exist is not created.
        self.run::<()>(redis::cmd("SET").arg("parapet:ready").arg(1).arg("XX")).await.is_ok()
    }

    fn connection(&self) -> MutexGuard<'_, ConnectionManager> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn subscribe(&self, channel: &str) -> RedisResult<PubSub> {
        let mut subscription = self.client.get_async_pubsub().await?;
        subscription.subscribe(channel).await?;
        Ok(subscription)
    }
}

/// The file's certificates and the system's, as PEM. The library trusts only what it is given.
fn roots_with(file: &Path) -> std::io::Result<Vec<u8>> {
    let system = rustls_native_certs::load_native_certs().certs.into_iter();
    let system: Vec<_> = system.map(|root| Pem::new("CERTIFICATE", root.to_vec())).collect();
    Ok([pem::encode_many(&system).into_bytes(), std::fs::read(file)?].concat())
}

fn config() -> ConnectionManagerConfig {
    ConnectionManagerConfig::new()
        .set_number_of_retries(0)
        .set_connection_timeout(Some(TIMEOUT))
        .set_response_timeout(Some(TIMEOUT))
}
