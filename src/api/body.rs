//! JSON request bodies: read within limits, and refused with the field and the cause.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    extract::{FromRequest, Request},
};
use http_body_util::BodyExt;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{
    app::App,
    domain::Invalid,
    error::{Error, Result},
};

const READ_WITHIN: Duration = Duration::from_secs(30);
const SMALL_BODY: usize = 128 * 1024;
pub const BATCH_BODY: usize = 16 << 20;

/// The bytes of all bodies that this process is reading or working on.
static ROOM: Semaphore = Semaphore::const_new(4 * BATCH_BODY);

/// A JSON object, whatever the content type says. No body at all counts as `{}`.
pub struct Input<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Input<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &App) -> Result<Self> {
        let received = read(request.into_body(), SMALL_BODY, "128 KiB").await?;
        parse(if received.bytes.is_empty() { b"{}" } else { &received.bytes }).map(Self)
    }
}

pub struct Received {
    pub bytes: Vec<u8>,
    /// Hold it for as long as the bytes, or what was made of them.
    pub room: Option<SemaphorePermit<'static>>,
}

/// Room is taken as bytes arrive, so a slow client holds only as much as it has sent.
pub async fn read(mut body: Body, limit: usize, limit_in_words: &str) -> Result<Received> {
    let too_large =
        || Invalid::new("body", format!("is larger than the limit of {limit_in_words}")).with_code(Invalid::TOO_LARGE);
    let declared = body.size_hint().lower() as usize;
    if declared > limit {
        return Err(too_large().into());
    }

    let reading = async {
        let mut received = Received { bytes: Vec::with_capacity(declared.min(SMALL_BODY)), room: None };
        while let Some(frame) = body.frame().await {
            let Ok(chunk) = frame.map_err(|_| Error::NotJson("it was cut off".into()))?.into_data() else {
                continue;
            };
            if received.bytes.len() + chunk.len() > limit {
                return Err(too_large().into());
            }
            let more = ROOM.try_acquire_many(chunk.len() as u32).map_err(|_| Error::Overloaded)?;
            match &mut received.room {
                Some(room) => room.merge(more),
                None => received.room = Some(more),
            }
            received.bytes.extend_from_slice(&chunk);
        }
        Ok(received)
    };
    tokio::time::timeout(READ_WITHIN, reading).await.map_err(|_| Error::TooSlow)?
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = str::from_utf8(bytes).map_err(|error| Error::NotJson(error.to_string()))?;
    let text = text.trim_start_matches('\u{feff}');
    // serde would also fill a struct from an array.
    let is_object = text.trim_start().starts_with('{');
    if is_object && let Ok(value) = serde_json::from_str(text) {
        return Ok(value);
    }

    serde_json::from_str::<IgnoredAny>(text).map_err(|error| Error::NotJson(error.to_string()))?;
    Invalid::unless(is_object, "body", "must be a JSON object")?;
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(|error| {
        let message = error.inner().to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        invalid(error.path(), "body", cause).into()
    })
}

pub fn invalid(path: &serde_path_to_error::Path, whole: &str, cause: &str) -> Invalid {
    let shortened = |text: &str| text.chars().take(500).collect::<String>();
    let field = if path.iter().len() == 0 { whole.into() } else { shortened(&path.to_string()) };
    let why = Invalid::new(field, shortened(cause));
    if cause.starts_with("unknown field") { why.with_code("unknown_field") } else { why }
}
