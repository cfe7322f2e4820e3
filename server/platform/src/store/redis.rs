//! The connection to Redis, which fails fast while Redis is away and comes back by itself.

use std::time::Duration;

use redis::{
    Client, Cmd, FromRedisValue, RedisResult,
    aio::{ConnectionManager, ConnectionManagerConfig, PubSub},
};
use secrecy::{ExposeSecret, SecretString};

const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Redis {
    client: Client,
    connection: ConnectionManager,
}

impl Redis {
    pub async fn open(url: &SecretString) -> RedisResult<Self> {
        let client = Client::open(url.expose_secret())?;
        let config = ConnectionManagerConfig::new()
            .set_number_of_retries(0)
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        Ok(Self { connection: client.get_connection_manager_with_config(config).await?, client })
    }

    /// The first command after Redis is back finds the old connection dead, so it is sent once more.
    pub async fn run<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        let mut connection = self.connection.clone();
        match command.query_async(&mut connection).await {
            Err(error) if error.is_io_error() && !error.is_timeout() => {
                command.query_async(&mut connection).await
            }
            answer => answer,
        }
    }

    pub async fn subscribe(&self, channel: &str) -> RedisResult<PubSub> {
        let mut subscription = self.client.get_async_pubsub().await?;
        subscription.subscribe(channel).await?;
        Ok(subscription)
    }
}
