//! Who may call each route. Written from the documented roles, not derived from the code.

pub struct Route {
    pub method: &'static str,
    /// `T` stands for `/v1/tenants/{tenant}`, and `{}` for an id.
    pub path: &'static str,
    pub roles: &'static [&'static str],
}

pub const PUBLIC: [&str; 4] = ["/healthz", "/readyz", "/openapi.json", "/docs"];

const ADMIN: &[&str] = &["admin"];
const OPERATORS: &[&str] = &["admin", "manager"];
const OWNERS: &[&str] = &["admin", "manager", "tenant"];
const INSPECTORS: &[&str] = &["admin", "manager", "viewer"];
const READERS: &[&str] = &["admin", "manager", "viewer", "tenant"];
const PUBLISHERS: &[&str] = &["admin", "manager", "publisher"];
const MONITORS: &[&str] = &["admin", "manager", "viewer", "metrics"];

const TABLE: &[(&str, &[&str])] = &[
    ("GET /v1/tenants", INSPECTORS),
    ("GET T", INSPECTORS),
    ("PUT T", OPERATORS),
    ("DELETE T", ADMIN),
    ("GET /v1/endpoints", READERS),
    ("GET T/endpoints", READERS),
    ("POST T/endpoints", OWNERS),
    ("GET T/endpoints/{}", READERS),
    ("PUT T/endpoints/{}", OWNERS),
    ("PATCH T/endpoints/{}", OWNERS),
    ("DELETE T/endpoints/{}", OWNERS),
    ("GET T/endpoints/{}/secret", OWNERS),
    ("POST T/endpoints/{}/secret/rotate", OWNERS),
    ("POST T/endpoints/{}/test", OWNERS),
    ("POST /v1/events", PUBLISHERS),
    ("POST T/events", PUBLISHERS),
    ("GET /v1/events", READERS),
    ("GET T/events", READERS),
    ("GET T/events/{}", READERS),
    ("DELETE T/events/{}", OPERATORS),
    ("GET /v1/deliveries", READERS),
    ("GET T/deliveries", READERS),
    ("GET T/deliveries/{}", READERS),
    ("GET T/deliveries/{}/attempts", READERS),
    ("POST T/deliveries/{}/replay", OWNERS),
    ("POST T/deliveries/{}/discard", OWNERS),
    ("POST T/replays", OWNERS),
    ("GET T/replays/{}", READERS),
    ("POST T/discards", OWNERS),
    ("GET T/discards/{}", READERS),
    ("GET /v1/keys", ADMIN),
    ("POST /v1/keys", ADMIN),
    ("DELETE /v1/keys/{}", ADMIN),
    ("POST T/portal-links", OPERATORS),
    ("GET /v1/sources", INSPECTORS),
    ("GET /v1/rejections", INSPECTORS),
    ("GET /v1/rejections/{}", INSPECTORS),
    ("POST /v1/rejections/retry", OPERATORS),
    ("POST /v1/rejections/{}/retry", OPERATORS),
    ("POST /v1/rejections/{}/discard", OPERATORS),
    ("GET /v1/jobs", INSPECTORS),
    ("GET /v1/stats", READERS),
    ("GET T/stats", READERS),
    ("GET /metrics", MONITORS),
];

pub fn all() -> impl Iterator<Item = Route> {
    TABLE.iter().map(|(route, roles)| {
        let (method, path) = route.split_once(' ').unwrap();
        Route { method, path, roles }
    })
}

/// A path of the OpenAPI document, as the table writes it.
pub fn abbreviate(path: &str) -> String {
    let path = path.replace("/v1/tenants/{tenant}", "T");
    let segments = path.split('/').map(|segment| if segment.starts_with('{') { "{}" } else { segment });
    segments.collect::<Vec<_>>().join("/")
}
