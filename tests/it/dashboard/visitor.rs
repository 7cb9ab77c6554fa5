//! Someone who uses the dashboard without a browser: it keeps cookies and follows redirects.

use std::collections::BTreeMap;

use reqwest::{Method, RequestBuilder};

use crate::support::*;

#[derive(Clone)]
pub struct Visitor {
    pub api: Api,
    cookies: BTreeMap<String, String>,
    /// From the last page that had a form.
    pub csrf: String,
}

impl Visitor {
    pub fn new(api: &Api) -> Self {
        Self { api: api.anonymous(), cookies: BTreeMap::new(), csrf: String::new() }
    }

    pub async fn with_key(api: &Api, key: &str) -> Self {
        let mut visitor = Self::new(api);
        visitor.post("/sign-in", &[("key", key)]).await.shows("Skip to content");
        visitor
    }

    pub async fn admin(api: &Api) -> Self {
        Self::with_key(api, ADMIN_KEY).await
    }

    pub async fn get(&mut self, path: &str) -> Response {
        self.send(self.api.request(Method::GET, path)).await
    }

    pub async fn post(&mut self, path: &str, fields: &[(&str, &str)]) -> Response {
        self.send(self.form(path, fields)).await
    }

    pub async fn is_signed_in(&mut self, path: &str) -> bool {
        let page = self.get(path).await;
        assert_eq!(page.status, 200, "{}", page.text);
        !page.url.contains("/sign-in")
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let body = form_urlencoded::Serializer::new(String::new())
            .append_pair("csrf", &self.csrf)
            .extend_pairs(fields)
            .finish();
        self.api.request(Method::POST, path).header("content-type", "application/x-www-form-urlencoded").body(body)
    }

    pub async fn send(&mut self, mut request: RequestBuilder) -> Response {
        loop {
            let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let response = Response::of(request.header("cookie", cookies.join("; "))).await;
            for cookie in response.headers.get_all("set-cookie") {
                let (name, rest) = cookie.to_str().unwrap().split_once('=').unwrap();
                self.cookies.insert(name.into(), rest.split(';').next().unwrap().into());
            }
            if let Some(csrf) = response.between(r#"name="csrf" value=""#, "\"") {
                self.csrf = csrf;
            }
            match response.header("location") {
                "" => return response,
                path => request = self.api.request(Method::GET, path),
            }
        }
    }
}

impl Response {
    /// What a reader sees: no markup, and single spaces.
    pub fn words(&self) -> String {
        let text: String = self.text.split(['<', '>']).step_by(2).collect();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn shows(&self, words: &str) -> &Self {
        assert!(self.words().contains(words), "{} lacks {words:?}: {}", self.url, self.words());
        self
    }

    #[track_caller]
    pub fn hides(&self, text: &str) -> &Self {
        assert!(!self.text.contains(text), "{} has {text:?}: {}", self.url, self.words());
        self
    }

    pub fn between(&self, before: &str, after: &str) -> Option<String> {
        Some(self.text.split_once(before)?.1.split_once(after)?.0.to_owned())
    }
}

/// The page of what the API has at this path.
pub fn page_of(api_path: &str) -> &str {
    api_path.trim_start_matches("/v1")
}

/// An endpoint with one parked delivery of this event type, and that delivery.
pub async fn park(app: &TestApp, tenant: &str, event_type: &str, receiver: &Receiver) -> (Endpoint, Value) {
    let endpoint = app.endpoint(tenant, receiver).max_attempts(1).create().await;
    app.publish(tenant, event_type, "{}").await;
    (endpoint, app.parked(tenant).await)
}

pub async fn portal_link(app: &TestApp, tenant: &str, seconds: u32) -> Value {
    app.post(&format!("/v1/tenants/{tenant}/portal-links"), json!({"expires_in_seconds": seconds})).await.expect(201)
}
