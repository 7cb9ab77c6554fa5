//! One signed, guarded HTTP attempt.

mod failure;
mod resolver;
mod sockets;
mod target;

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use chrono::Utc;
use reqwest::{Certificate, Client, Proxy, Response, header};
pub use target::Target;
use tokio::time::{Instant, timeout_at};
use url::{Host, Url};

use self::{resolver::Resolver, sockets::Sockets};
use crate::{
    domain::{
        Attempt,
        address::{Guard, NotAllowed},
    },
    store::lanes::Message,
    telemetry,
};

const KEEP_BYTES: usize = 4 * 1024;
const READ_BYTES: usize = 64 * 1024;
/// The status has decided the attempt by then, so a body that trickles is not waited for.
const READ_FOR: Duration = Duration::from_secs(2);

pub struct Options {
    pub guard: Guard,
    pub extra_roots: Vec<Certificate>,
    pub proxy: Option<Url>,
    pub max_idle_sockets: usize,
}

pub struct Sender {
    client: Client,
    resolver: Resolver,
    behind_proxy: bool,
    sockets: Arc<Sockets>,
}

impl Sender {
    pub fn new(options: Options) -> reqwest::Result<Self> {
        let resolver = Resolver::new(options.guard);
        let client = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .pool_idle_timeout(sockets::IDLE_FOR)
            .tls_certs_merge(options.extra_roots);
        let client = match &options.proxy {
            Some(proxy) => client.proxy(Proxy::all(proxy.clone())?),
            None => client.dns_resolver(resolver.clone()),
        };
        let sockets = Arc::new(Sockets::new(options.max_idle_sockets));
        Ok(Self { client: client.build()?, resolver, behind_proxy: options.proxy.is_some(), sockets })
    }

    /// Refuses a URL that leads where it may not, as far as can be told now. A name that does not
    /// resolve passes: it may yet, and it is checked again on connecting.
    pub async fn check(&self, url: &Url) -> Result<(), NotAllowed> {
        match url.host() {
            Some(Host::Domain(name)) => self.resolver.check(name).await,
            _ => self.check_literal(url),
        }
    }

    /// The client connects to an IP address without asking the resolver.
    fn check_literal(&self, url: &Url) -> Result<(), NotAllowed> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.resolver.guard().check(address.into()),
            Some(Host::Ipv6(address)) => self.resolver.guard().check(address.into()),
            _ => Ok(()),
        }
    }

    pub async fn send(&self, target: &Target, message: &Message, number: i32) -> Attempt {
        let (started, started_at) = (Instant::now(), Utc::now());
        let deadline = started + target.timeout;
        let span = telemetry::attempt_span(message.traceparent.as_ref());
        let traceparent =
            telemetry::traceparent(&span).or_else(|| Some(message.traceparent.as_ref()?.with_span(rand::random())));

        let socket = self.sockets.open(&target.origin);
        let mut request = target.request(message, number, started_at, traceparent);
        if !socket.may_stay {
            request.headers_mut().insert(header::CONNECTION, header::HeaderValue::from_static("close"));
        }
        let answer = timeout_at(deadline, self.execute(request)).await;

        let mut attempt = Attempt {
            number,
            url: target.shown_url.clone(),
            started_at,
            duration_ms: 0,
            status_code: None,
            error: None,
            response_body: None,
            retry_after: None,
        };
        match answer {
            Ok(Ok(response)) => {
                attempt.status_code = Some(response.status().as_u16().into());
                attempt.retry_after = retry_after(&response);
                attempt.response_body = Some(read_body(response, deadline.min(Instant::now() + READ_FOR)).await);
            }
            Ok(Err(error)) => attempt.error = Some(error),
            Err(_) => attempt.error = Some(format!("no answer in {} s", target.timeout.as_secs())),
        }
        attempt.duration_ms = started.elapsed().as_millis() as i32;
        telemetry::describe_attempt(&span, &target.tenant, &message.id, &attempt);
        attempt
    }

    async fn execute(&self, request: reqwest::Request) -> Result<Response, String> {
        let checked =
            if self.behind_proxy { self.check(request.url()).await } else { self.check_literal(request.url()) };
        checked.map_err(|refusal| refusal.to_string())?;
        self.client.execute(request).await.map_err(|error| match failure::in_plain_words(&error) {
            words if self.behind_proxy => format!("{words} (through the proxy)"),
            words => words,
        })
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    let date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(date)
}

/// Reads on past what is kept, because only a connection that is read to the end can be used again.
async fn read_body(mut response: Response, deadline: Instant) -> Vec<u8> {
    let (mut kept, mut read) = (Vec::new(), 0);
    while read < READ_BYTES
        && let Ok(Ok(Some(chunk))) = timeout_at(deadline, response.chunk()).await
    {
        kept.extend_from_slice(&chunk[..chunk.len().min(KEEP_BYTES - kept.len())]);
        read += chunk.len();
    }
    kept
}
