//! A certificate authority of one test's own.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, CertifiedKey, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, crypto::CryptoProvider, pki_types::PrivatePkcs8KeyDer};

use crate::support::*;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn named(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn issue(&self, host: &str) -> CertifiedKey<KeyPair> {
        self.issue_for_days(host, -1..30)
    }

    /// Valid between these days, counted from now.
    pub fn issue_for_days(&self, host: &str, days: std::ops::Range<i64>) -> CertifiedKey<KeyPair> {
        let day = |offset: i64| {
            let seconds = chrono::Utc::now().timestamp() + offset * 86_400;
            rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(seconds.cast_unsigned())
        };
        let mut params = CertificateParams::new([host.to_owned()]).unwrap();
        (params.not_before, params.not_after) = (day(days.start), day(days.end));
        params.insert_extended_key_usage(rcgen::ExtendedKeyUsagePurpose::ServerAuth);
        let signing_key = KeyPair::generate().unwrap();
        let cert = params.signed_by(&signing_key, &self.0).unwrap();
        CertifiedKey { cert, signing_key }
    }

    /// outhook's settings, with this authority in `OUTHOOK_CA_FILE`.
    pub fn trusted(&self) -> Settings {
        TestApp::builder().file("ca.pem", self.pem()).env("OUTHOOK_CA_FILE", "ca.pem")
    }
}

pub async fn https_receiver(identity: CertifiedKey<KeyPair>) -> Receiver {
    // Making a client installs the process's cryptography.
    http_client();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let config = ServerConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key.into());
    Receiver::over_tls(Arc::new(config.unwrap()).into()).await
}
