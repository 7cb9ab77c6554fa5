//! Receivers behind TLS.

use super::authority::{Authority, https_receiver};
use crate::support::*;

#[tokio::test]
async fn a_private_authority_is_trusted_once_it_is_in_the_ca_file() {
    let authority = Authority::named("ours");
    let receiver = https_receiver(authority.issue("localhost")).await;
    let mut app = TestApp::start().await;
    let url = receiver.url.replace("127.0.0.1", "localhost");
    let endpoint = app.endpoint_at("acme", &url).max_attempts(1).create().await;

    app.publish("acme", "order.placed", "{}").await;
    let parked = app.parked("acme").await;
    assert_eq!(parked["last_error"], "certificate is not from a trusted authority");

    let bundle = format!("{}\n{}", Authority::named("another").pem(), authority.pem());
    let saved_on_windows = format!("\u{feff}{}", bundle.replace('\n', "\r\n"));
    app.settings = app.settings.clone().file("ca.pem", saved_on_windows);
    app.settings.set("OUTHOOK_CA_FILE", "ca.pem");
    app.restart().await;
    app.replay(&parked).await;

    assert!(receiver.first().await.is_signed_by(&endpoint.secret));
}

#[tokio::test]
async fn a_bad_certificate_is_retried_and_named_in_plain_words() {
    let (ours, host) = (Authority::named("ours"), "127.0.0.1");
    let app = ours.trusted().start().await;
    let cases = [
        (Authority::named("another").issue(host), "certificate is not from a trusted authority"),
        (ours.issue_for_days(host, -30..-1), "certificate expired"),
        (ours.issue_for_days(host, 1..30), "certificate not valid yet"),
        (ours.issue("localhost"), "certificate is for another host name"),
    ];

    for (number, (identity, words)) in cases.into_iter().enumerate() {
        let (tenant, receiver) = (format!("t{number}"), https_receiver(identity).await);
        app.endpoint(&tenant, &receiver).max_attempts(2).create().await;
        app.publish(&tenant, "order.placed", "{}").await;

        let parked = app.parked(&tenant).await;
        assert_eq!(parked["last_error"], words);
        assert_eq!(parked["attempt_count"], 2);
        assert_eq!(receiver.count(), 0);
    }
}
