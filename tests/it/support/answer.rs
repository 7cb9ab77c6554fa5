//! What a receiver does with a request.

use std::{io, time::Duration};

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

/// Holds answers back until the test opens it.
#[derive(Clone, Default)]
pub struct Gate(CancellationToken);

impl Gate {
    pub fn open(&self) {
        self.0.cancel();
    }
}

/// A bare status converts into one.
#[derive(Clone)]
pub struct Answer {
    reply: Reply,
    headers: String,
    body: Vec<u8>,
    delay: Duration,
    gate: Option<Gate>,
}

#[derive(Clone)]
enum Reply {
    Status(u16),
    Endless(u16),
    Raw,
}

impl From<u16> for Answer {
    fn from(status: u16) -> Self {
        Self::status(status)
    }
}

impl Answer {
    pub fn status(status: u16) -> Self {
        Self {
            reply: Reply::Status(status),
            headers: String::new(),
            body: Vec::new(),
            delay: Duration::ZERO,
            gate: None,
        }
    }

    /// Never answers.
    pub fn stall() -> Self {
        Self::status(200).behind(&Gate::default())
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self::raw("")
    }

    /// Writes these bytes, and closes the connection.
    pub fn raw(bytes: impl AsRef<[u8]>) -> Self {
        Self { reply: Reply::Raw, ..Self::status(0).body(bytes) }
    }

    /// Repeats its body until the sender hangs up. With no body, it falls silent after the headers.
    pub fn endless(status: u16) -> Self {
        Self { reply: Reply::Endless(status), ..Self::status(0) }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn body(self, body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().into(), ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn behind(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Whether the receiver means to take the webhook.
    pub(super) fn accepts(&self) -> bool {
        matches!(self.reply, Reply::Status(200..300) | Reply::Endless(200..300))
    }

    pub(super) async fn due(&self) {
        if let Some(gate) = &self.gate {
            gate.0.cancelled().await;
        }
        if !self.delay.is_zero() {
            tokio::time::sleep(self.delay).await;
        }
    }

    /// Fails if the connection is of no further use.
    pub(super) async fn write(&self, stream: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        let Self { headers, body, .. } = self;
        match self.reply {
            Reply::Status(status) => {
                let head = format!("HTTP/1.1 {status} Scripted\r\n{headers}content-length: {}\r\n\r\n", body.len());
                stream.write_all(&[head.as_bytes(), body].concat()).await?;
                stream.flush().await
            }
            Reply::Endless(status) => {
                stream.write_all(format!("HTTP/1.1 {status} Scripted\r\n{headers}\r\n").as_bytes()).await?;
                while !body.is_empty() {
                    stream.write_all(body).await?;
                }
                Ok(())
            }
            Reply::Raw => {
                stream.write_all(body).await?;
                Err(io::ErrorKind::ConnectionAborted.into())
            }
        }
    }
}
