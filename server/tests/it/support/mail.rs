//! An SMTP server on loopback that accepts every message, and keeps it.

use std::sync::{Arc, Mutex};

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

pub struct MailServer {
    pub url: String,
    messages: Arc<Mutex<Vec<String>>>,
}

impl MailServer {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server =
            Self { url: format!("smtp://{}", listener.local_addr().unwrap()), messages: Arc::default() };
        let messages = server.messages.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(converse(stream, messages.clone()));
            }
        });
        server
    }

    pub fn messages(&self) -> Vec<String> {
        self.messages.lock().unwrap().clone()
    }
}

async fn converse(mut stream: TcpStream, messages: Arc<Mutex<Vec<String>>>) -> std::io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut lines = BufReader::new(reader).lines();
    writer.write_all(b"220 Ready\r\n").await?;
    while let Some(command) = lines.next_line().await? {
        if command == "DATA" {
            writer.write_all(b"354 Go on\r\n").await?;
            let mut message = String::new();
            while let Some(line) = lines.next_line().await?.filter(|line| line != ".") {
                message.extend([&line, "\n"]);
            }
            messages.lock().unwrap().push(message);
        }
        writer.write_all(b"250 OK\r\n").await?;
    }
    Ok(())
}
