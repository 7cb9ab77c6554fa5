//! Every route with every role, another tenant's key and no key.

use std::collections::{BTreeMap, BTreeSet};

use super::routes::{self, Route};
use crate::support::*;

const ROLES: [&str; 6] = ["admin", "manager", "viewer", "metrics", "publisher", "tenant"];
const CONFINABLE: [&str; 4] = ["manager", "viewer", "publisher", "tenant"];

/// A tenant with one of everything, so that a refusal is never for want of something to act on.
struct Victim {
    tenant: String,
    url: String,
    ids: BTreeMap<&'static str, String>,
}

impl Victim {
    async fn create(app: &TestApp, receiver: &Receiver) -> Self {
        let tenant = format!("victim-{}", rand::random::<u32>());
        let endpoint = app.endpoint(&tenant, receiver).set("status", "paused").create().await;
        let event = app.publish(&tenant, "order.placed", "{}").await;
        let delivery = app.deliveries(&tenant, "pending", 1).await.remove(0);
        let ids = [("endpoints", endpoint.id), ("events", event.id), ("deliveries", delivery.text("id"))];
        Self { tenant, url: receiver.url.clone(), ids: ids.into() }
    }

    /// Makes a request that succeeds for whoever may make it.
    async fn call(&self, app: &TestApp, caller: &Api, route: &Route) -> Response {
        let path = route.path.replacen('T', &format!("/v1/tenants/{}", self.tenant), 1);
        let path = match path.split_once("/{}") {
            Some((collection, rest)) => {
                format!("{collection}/{}{rest}", self.id_in(app, collection).await)
            }
            None => path,
        };
        let event = json!({"tenant": self.tenant, "type": "a", "payload": 1});
        let body = match (route.method, route.path) {
            ("GET" | "DELETE", _) => {
                return Response::of(caller.request(route.method.parse().unwrap(), &path)).await;
            }
            (_, "T/endpoints" | "T/endpoints/{}") => json!({"url": self.url}),
            (_, "T/events") => json!({"type": "a", "payload": 1}),
            (_, "/v1/events") => json!({"events": [event]}),
            (_, "/v1/keys") => json!({"role": "viewer"}),
            _ => json!({}),
        };
        caller.send(route.method.parse().unwrap(), &path, body).await
    }

    async fn id_in(&self, app: &TestApp, collection: &str) -> String {
        match collection.rsplit('/').next().unwrap() {
            "keys" => {
                app.post(collection, json!({"role": "tenant", "tenant": self.tenant})).await.expect(201).text("id")
            }
            "replays" | "discards" => app.post(collection, json!({})).await.expect(202).text("id"),
            "rejections" => self.rejection(app).await,
            name => self.ids[name].clone(),
        }
    }

    /// Of a row that reused an event's id. That event is then erased, so a retry would succeed.
    async fn rejection(&self, app: &TestApp) -> String {
        let (tenant, id) = (&self.tenant, format!("twice-{}", rand::random::<u32>()));
        let publish = |n| format!("SELECT outhook.publish('{tenant}', 'a', '{n}', id => '{id}');");
        app.db.execute(&(publish(1) + &publish(2))).await;
        let rejection = eventually("the second row is rejected", async || {
            let rejections = app.list("/v1/rejections").await;
            rejections.into_iter().find(|rejection| rejection.to_string().contains(&id))
        })
        .await;
        app.delete(&format!("/v1/tenants/{tenant}/events/{id}")).await.expect(204);
        rejection.text("id")
    }
}

/// Gathers what is wrong, so that one run shows all of it.
#[derive(Default)]
struct Findings(Vec<String>);

impl Findings {
    fn check(&mut self, right: bool, who: &str, route: &Route, response: &Response) {
        let is_problem = response.header("content-type") == "application/problem+json";
        if !right || is_problem != (response.status >= 400) {
            self.0.push(format!("{who}: {} {}: {} {:.200}", route.method, route.path, response.status, response.text));
        }
    }

    fn assert_none(self) {
        assert!(self.0.is_empty(), "{}", self.0.join("\n"));
    }
}

#[tokio::test]
async fn the_openapi_document_has_exactly_these_routes_and_roles() {
    let document: Value = serde_json::from_str(&outhook(["openapi"]).run().await.success()).unwrap();
    let mut documented = BTreeSet::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap().iter().filter(|_| !routes::PUBLIC.contains(&&**path))
        {
            let schemes = operation["security"]
                .as_array()
                .into_iter()
                .flatten()
                .flat_map(|way| way.as_object().unwrap().values());
            let roles: BTreeSet<_> =
                schemes.flat_map(|scopes| scopes.as_array().unwrap()).filter_map(Value::as_str).collect();
            documented.insert((method.to_uppercase(), routes::abbreviate(path), roles));
        }
    }

    let expected: BTreeSet<_> = routes::all()
        .map(|route| (route.method.into(), route.path.into(), route.roles.iter().copied().collect()))
        .collect();
    let (missing, unexpected) = (&expected - &documented, &documented - &expected);
    assert!(
        missing.is_empty() && unexpected.is_empty(),
        "only in routes.rs: {missing:?}\nonly in the document: {unexpected:?}"
    );
}

#[tokio::test]
async fn without_a_valid_key_only_the_public_routes_answer() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let victim = Victim::create(&app, &receiver).await;
    let strangers = [
        ("no key", app.anonymous()),
        ("a wrong key", app.with_key(&ADMIN_KEY[1..])),
        ("an empty key", app.with_key("")),
    ];

    let mut findings = Findings::default();
    for route in routes::all() {
        for (who, caller) in &strangers {
            let response = victim.call(&app, caller, &route).await;
            findings.check(response.status == 401, who, &route, &response);
        }
    }
    findings.assert_none();
    for path in routes::PUBLIC {
        assert!(app.anonymous().get(path).await.status < 400, "{path}");
    }
}

#[tokio::test]
async fn each_role_may_do_what_is_documented_and_nothing_else() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;

    let mut findings = Findings::default();
    for role in ROLES {
        let mut victim = Victim::create(&app, &receiver).await;
        for route in routes::all() {
            let caller = app.with_key(&app.key(role, (role == "tenant").then_some(&victim.tenant)).await);
            let response = victim.call(&app, &caller, &route).await;
            let expected = if route.roles.contains(&role) { 200..=204 } else { 403..=403 };
            findings.check(expected.contains(&response.status), role, &route, &response);
            if route.method == "DELETE" && response.status < 300 {
                victim = Victim::create(&app, &receiver).await;
            }
        }
    }
    findings.assert_none();
}

#[tokio::test]
async fn a_key_of_one_tenant_can_neither_read_nor_change_anothers() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let victim = Victim::create(&app, &receiver).await;

    let mut findings = Findings::default();
    for role in CONFINABLE {
        let caller = app.with_key(&app.key(role, Some("intruder")).await);
        for route in routes::all() {
            let response = victim.call(&app, &caller, &route).await;
            let refused = matches!(response.status, 403 | 404);
            let right = match route.path {
                _ if !route.roles.contains(&role) => refused,
                path if path.starts_with('T') => response.status == 404,
                // These tell of all tenants at once.
                "/metrics" | "/v1/sources" | "/v1/jobs" => refused,
                _ if route.method == "GET" => {
                    refused || (response.status == 200 && !response.text.contains(&victim.tenant))
                }
                _ => refused,
            };
            findings.check(right, role, &route, &response);
        }
    }
    findings.assert_none();
}

#[tokio::test]
async fn anothers_ids_are_unknown_under_ones_own_path() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let victim = Victim::create(&app, &receiver).await;
    let caller = app.with_key(&app.key("manager", Some("intruder")).await);

    let mut findings = Findings::default();
    // A PUT would make an endpoint of the intruder's own.
    for route in routes::all().filter(|route| route.method != "PUT") {
        let Some((collection, rest)) = route.path.strip_prefix('T').and_then(|path| path.split_once("/{}")) else {
            continue;
        };
        let id = victim.id_in(&app, &format!("/v1/tenants/{}{collection}", victim.tenant)).await;
        let path = format!("/v1/tenants/intruder{collection}/{id}{rest}");
        let response = caller.send(route.method.parse().unwrap(), &path, "{}").await;
        findings.check(response.status == 404, "intruder", &route, &response);
    }
    findings.assert_none();
    for filter in [format!("endpoint_id={}", victim.ids["endpoints"]), format!("event_id={}", victim.ids["events"])] {
        assert!(caller.list(&format!("/v1/deliveries?{filter}")).await.is_empty(), "{filter}");
    }
    app.deliveries(&victim.tenant, "pending", 1).await;
}
