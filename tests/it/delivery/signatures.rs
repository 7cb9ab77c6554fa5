//! Secrets, their rotation, and the signatures they make.

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::{Signature, VerifyingKey};

use crate::support::*;

fn signatures(request: &Request) -> Vec<&str> {
    request.header("webhook-signature").split(' ').collect()
}

async fn rotate(app: &TestApp, endpoint: &Endpoint, body: Value) -> String {
    app.post(&format!("{}/secret/rotate", endpoint.path), body).await.expect(200).text("secret")
}

async fn next_request(app: &TestApp, receiver: &Receiver) -> Request {
    let before = receiver.count();
    app.publish("acme", "order.placed", r#"{"order":42}"#).await;
    receiver.requests(before + 1).await.remove(before)
}

#[tokio::test]
async fn a_given_secret_signs_with_its_decoded_bytes() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let secret = format!("whsec_{}", STANDARD.encode([0xff; 25]));
    let endpoint = app.endpoint("acme", &receiver).set("secret", &secret).create().await;

    let request = next_request(&app, &receiver).await;

    assert_eq!(endpoint.secret, secret);
    assert!(request.is_signed_by(&secret));
    assert!(!request.is_signed_by(&format!("whsec_{}", STANDARD.encode([0xfe; 25]))));
}

#[tokio::test]
async fn both_secrets_sign_until_the_overlap_ends() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let endpoint = app.endpoint("acme", &receiver).create().await;

    let second = rotate(&app, &endpoint, json!({})).await;
    let request = next_request(&app, &receiver).await;
    assert_ne!(second, endpoint.secret);
    assert!(request.is_signed_by(&endpoint.secret) && request.is_signed_by(&second));
    assert_eq!(app.get(&format!("{}/secret", endpoint.path)).await.expect(200)["secret"], second);

    let third = format!("whsec_{}", STANDARD.encode([3; 64]));
    assert_eq!(rotate(&app, &endpoint, json!({"secret": third, "overlap_seconds": 1})).await, third);
    eventually("the old secret stops signing", async || {
        let request = next_request(&app, &receiver).await;
        assert!(request.is_signed_by(&third));
        !request.is_signed_by(&second)
    })
    .await;
}

#[tokio::test]
async fn a_leaked_secret_can_be_ended_at_once() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let endpoint = app.endpoint("acme", &receiver).create().await;
    next_request(&app, &receiver).await;

    let secret = rotate(&app, &endpoint, json!({"overlap_seconds": 0})).await;

    let request = next_request(&app, &receiver).await;
    assert!(request.is_signed_by(&secret));
    assert_eq!(signatures(&request).len(), 1);
}

#[tokio::test]
async fn an_ed25519_secret_is_verified_with_the_public_key_that_is_shown() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    // The first test vector of RFC 8032.
    let seed = hex::decode("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60").unwrap();
    let public = hex::decode("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a").unwrap();
    let secret = format!("whsk_{}", STANDARD.encode(seed));
    let endpoint = app.endpoint("acme", &receiver).set("secret", secret).create().await;

    let request = next_request(&app, &receiver).await;

    let shown = app.get(&endpoint.path).await.expect(200);
    assert_eq!(shown["public_key"], format!("whpk_{}", STANDARD.encode(&public)));
    let signature = STANDARD.decode(signatures(&request)[0].strip_prefix("v1a,").unwrap()).unwrap();
    let signed = format!("{}.{}.{}", request.id(), request.header("webhook-timestamp"), request.body);
    let key = VerifyingKey::try_from(&public[..]).unwrap();
    key.verify_strict(signed.as_bytes(), &Signature::from_slice(&signature).unwrap()).unwrap();
}

#[tokio::test]
async fn a_legacy_signature_is_sent_beside_the_standard_one() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let headers = json!({"X-Signature": "sha256={signature}", "X-Event": "{type}"});
    let legacy = json!({"secret": "Jefe", "signed": "what do ya want {body}", "encoding": "hex", "headers": headers});
    let endpoint = app.endpoint("acme", &receiver).set("legacy_signature", legacy).create().await;

    let request = next_request(&app, &receiver).await;

    // printf 'what do ya want {"order":42}' | openssl dgst -sha256 -hmac Jefe
    assert_eq!(
        request.header("x-signature"),
        "sha256=7fb7c5eac2b934926377dee75fca06c470d06733eb14cab6215154b18f16336f"
    );
    assert_eq!(request.header("x-event"), "order.placed");
    assert!(request.is_signed_by(&endpoint.secret));
    assert!(!app.get(&endpoint.path).await.text.contains("Jefe"));
}
