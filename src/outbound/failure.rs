//! Says why a request got no answer, in words for the endpoint's owner.

use std::{
    error::Error,
    io::{self, ErrorKind},
};

use rustls::CertificateError as Certificate;

use super::resolver::Unresolved;
use crate::domain::address::NotAllowed;

/// Never the error's own text, which has the URL in it.
pub fn in_plain_words(error: &reqwest::Error) -> String {
    let causes = || std::iter::successors(error.source(), |&error| cause_of(error));
    causes().filter_map(explain).last().unwrap_or_else(|| match causes().last() {
        Some(cause) => cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect(),
        None => "the request failed".into(),
    })
}

/// An `io::Error` skips the error that it wraps when asked for its source.
fn cause_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    }
}

fn explain(error: &(dyn Error + 'static)) -> Option<String> {
    if error.is::<NotAllowed>() || error.is::<Unresolved>() {
        return Some(error.to_string());
    }
    let words = error.downcast_ref().and_then(tls).or_else(|| error.downcast_ref().and_then(http));
    words.or_else(|| error.downcast_ref().and_then(network)).map(String::from)
}

fn tls(error: &rustls::Error) -> Option<&'static str> {
    Some(match error {
        rustls::Error::InvalidCertificate(problem) => match problem {
            Certificate::Expired | Certificate::ExpiredContext { .. } => "certificate expired",
            Certificate::NotValidYet | Certificate::NotValidYetContext { .. } => "certificate not valid yet",
            Certificate::NotValidForName | Certificate::NotValidForNameContext { .. } => {
                "certificate is for another host name"
            }
            Certificate::UnknownIssuer => "certificate is not from a trusted authority",
            Certificate::Revoked => "certificate revoked",
            _ => "certificate is not valid",
        },
        rustls::Error::InvalidMessage(_) => "the server does not speak TLS",
        _ => "TLS handshake failed",
    })
}

fn http(error: &hyper::Error) -> Option<&'static str> {
    if error.is_parse() {
        Some("the answer is not HTTP")
    } else {
        (error.is_incomplete_message() || error.is_canceled()).then_some("connection closed without an answer")
    }
}

fn network(error: &io::Error) -> Option<&'static str> {
    match error.kind() {
        ErrorKind::ConnectionRefused => Some("connection refused"),
        ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe => Some("connection reset"),
        ErrorKind::UnexpectedEof => Some("connection closed without an answer"),
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => Some("host unreachable"),
        ErrorKind::TimedOut => Some("connection timed out"),
        _ => None,
    }
}
