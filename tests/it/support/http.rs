//! Requests to a node, and their answers.

use std::sync::Once;

use reqwest::{Client, Method, RequestBuilder, header::HeaderMap, redirect::Policy};
use serde_json::Value;

use super::{Text, wait::PATIENCE};

/// A client that follows no redirect and trusts no certificate.
#[expect(deprecated, reason = "ring is the provider that outhook itself is built with")]
pub fn http_client() -> Client {
    static CRYPTO: Once = Once::new();
    CRYPTO.call_once(|| drop(rustls::crypto::ring::default_provider().install_default()));
    let builder = Client::builder().no_proxy().redirect(Policy::none()).timeout(PATIENCE);
    builder.tls_certs_only([]).build().unwrap()
}

/// A node's address and a key.
#[derive(Clone)]
pub struct Api {
    /// As `http://127.0.0.1:1234`.
    pub url: String,
    key: Option<String>,
    client: Client,
}

impl Api {
    pub fn new(url: &str) -> Self {
        Self { url: url.into(), key: None, client: http_client() }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self.clone() }
    }

    pub fn anonymous(&self) -> Self {
        Self { key: None, ..self.clone() }
    }

    /// As `127.0.0.1:1234`.
    pub fn addr(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// For what the shorthands below cannot say. Send it with [`Response::of`].
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    pub async fn get(&self, path: &str) -> Response {
        Response::of(self.request(Method::GET, path)).await
    }

    pub async fn delete(&self, path: &str) -> Response {
        Response::of(self.request(Method::DELETE, path)).await
    }

    /// The body is a `json!` value, or text that is sent as it is.
    pub async fn post(&self, path: &str, body: impl ToString) -> Response {
        self.send(Method::POST, path, body).await
    }

    pub async fn put(&self, path: &str, body: impl ToString) -> Response {
        self.send(Method::PUT, path, body).await
    }

    pub async fn patch(&self, path: &str, body: impl ToString) -> Response {
        self.send(Method::PATCH, path, body).await
    }

    pub async fn send(&self, method: Method, path: &str, body: impl ToString) -> Response {
        let request = self.request(method, path).header("content-type", "application/json");
        Response::of(request.body(body.to_string())).await
    }

    /// Every item of a list, over all its pages.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        let mut items = Vec::new();
        let mut request = path.to_owned();
        loop {
            let page = self.get(&request).await.expect(200);
            items.extend_from_slice(page["data"].as_array().unwrap());
            let Some(cursor) = page["next_cursor"].as_str() else {
                return items;
            };
            let cursor: String = form_urlencoded::byte_serialize(cursor.as_bytes()).collect();
            request = format!("{path}{}cursor={cursor}", if path.contains('?') { '&' } else { '?' });
        }
    }
}

#[derive(Debug)]
pub struct Response {
    pub url: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Response {
    pub async fn of(request: RequestBuilder) -> Self {
        Self::try_of(request).await.unwrap()
    }

    /// For a node that may be gone.
    pub async fn try_of(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (url, status, headers) =
            (response.url().to_string(), response.status().as_u16(), response.headers().clone());
        Ok(Self { url, status, headers, text: response.text().await? })
    }

    /// Empty if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.text) {
            Ok(value) => value,
            Err(error) => panic!("{}: {error}: {}", self.url, self.text),
        }
    }

    /// Expects this status, and returns the JSON body, or `null` if there is none.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}: {}", self.url, self.text);
        if self.text.is_empty() { Value::Null } else { self.json() }
    }

    /// Expects an RFC 9457 problem with this status, and returns its `detail`.
    #[track_caller]
    pub fn problem(&self, status: u16) -> String {
        let problem = self.expect(status);
        assert_eq!(self.header("content-type"), "application/problem+json", "{}", self.url);
        assert_eq!(problem["status"], status);
        assert_ne!(problem.text("code"), "");
        problem.text("detail")
    }
}
