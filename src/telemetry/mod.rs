use crate::domain::Traceparent;
use std::time::Duration;
use tracing::Span;
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}
pub struct Guard;
pub fn init(_: LogFormat) -> anyhow::Result<Guard> {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .init();
    Ok(Guard)
}
#[derive(Clone)]
pub struct Metrics;
impl Metrics {
    pub fn new() -> Self {
        Self
    }
    pub fn attempt(&self, _succeeded: bool, _: Duration) {}
    pub fn lag(&self, _: Duration) {}
    pub fn published(&self, _: usize) {}
}
pub fn publish_span(_: Option<&Traceparent>) -> Span {
    Span::none()
}
pub fn attempt_span(_: Option<&Traceparent>) -> Span {
    Span::none()
}
pub fn traceparent(_: &Span) -> Option<Traceparent> {
    None
}
