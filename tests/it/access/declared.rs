//! The table has exactly the routes that the server has.

use std::{
    collections::BTreeSet,
    fmt::Debug,
    fs,
    path::{Path, PathBuf},
};

use super::{front_end::FrontEnd, table};
use crate::support::*;

const HTTP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/http");
const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

/// A route without its query string and the names of its parameters, as `GET /v1/keys/{}`.
fn shape(method: &str, path: &str) -> String {
    let segments = path.split('?').next().unwrap().split('/');
    let segments: Vec<_> = segments.map(|segment| if segment.starts_with('{') { "{}" } else { segment }).collect();
    format!("{} {}", method.to_uppercase(), segments.join("/"))
}

#[track_caller]
fn assert_same<T: Clone + Debug + Ord>(listed: &BTreeSet<T>, served: &BTreeSet<T>) {
    assert!(listed == served, "missing from table.rs: {:?}\nonly in table.rs: {:?}", served - listed, listed - served);
}

/// A file of `src/http`, without its comments.
fn source(file: impl AsRef<Path>) -> String {
    let text = fs::read_to_string(Path::new(HTTP).join(file)).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The name and the arguments of each call in a chain such as `a(…).b(…)`, without white space.
fn chain(mut code: &str) -> Vec<(&str, String)> {
    let mut calls = Vec::new();
    while let Some((name, rest)) = code.split_once('(') {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            break;
        }
        let mut depth = 1;
        let end = rest.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        });
        let (arguments, rest) = rest.split_at(end.unwrap());
        calls.push((name, arguments.split_whitespace().collect()));
        code = rest[1..].trim_start().strip_prefix('.').unwrap_or_default();
    }
    calls
}

/// Reads the routes out of the dashboard's router, and panics at whatever else might add one.
fn page_routes(source: &str) -> BTreeSet<String> {
    let mut routes = BTreeSet::new();
    let mut mounts = Vec::new();
    for function in source.split("fn ").skip(1) {
        let bases: &[&str] = match function.split_once('(').unwrap().0 {
            "router" | "operator_pages" | "single_sign_on" => &[""],
            "portal" => &["/portal"],
            "area" | "tenant_pages" => &["", "/portal"],
            other => panic!("cannot tell where the routes of `{other}` are served"),
        };
        for (dot, _) in function.match_indices('.') {
            let Some((name, arguments)) = chain(&function[dot + 1..]).into_iter().next() else {
                continue;
            };
            match name {
                "route" => {
                    let (path, handlers) = arguments.split_once(',').unwrap();
                    let path = match path.split('"').collect::<Vec<_>>()[..] {
                        ["base"] => String::new(),
                        ["", path, ""] => path.to_owned(),
                        ["&at(", path, ")"] => format!("/{path}"),
                        _ => panic!("cannot tell which path `{path}` is"),
                    };
                    let handlers = chain(handlers);
                    let understood = !handlers.is_empty() && handlers.iter().all(|(name, _)| METHODS.contains(name));
                    assert!(understood, "cannot tell which methods `{arguments}` has");
                    for (method, _) in handlers {
                        routes.extend(bases.iter().map(|base| shape(method, &format!("{base}{path}"))));
                    }
                }
                "merge" | "nest" => mounts.push(format!("{name}({arguments})")),
                "route_layer" | "clone" => {}
                _ => assert!(METHODS.contains(&name), "cannot tell whether `.{name}(…)` adds a route"),
            }
        }
    }
    let understood = [
        "merge(operator_pages())",
        r#"merge(area(app,"",operator))"#,
        "merge(single_sign_on(app))",
        r#"merge(portal(app,"/portal"))"#,
        // The same routes as the line above, twice, so the table has no rows for them.
        r#"merge(portal(app,"/portal/for/{holder}"))"#,
        r#"merge(portal(app,"/portal/frame/{frame}"))"#,
        "nest(base,tenant_pages())",
    ];
    assert_eq!(mounts, understood, "cannot tell where the routes are served");
    routes
}

fn assert_pages_are_listed(source: &str) {
    let listed = [FrontEnd::Dashboard, FrontEnd::Portal].into_iter().flat_map(|front_end| {
        table::routes(front_end).map(move |route| shape(route.method, &format!("{}{}", front_end.base(), route.path)))
    });
    assert_same(&listed.collect(), &page_routes(source));
}

#[tokio::test]
async fn the_table_has_exactly_the_routes_and_roles_of_the_openapi_document() {
    let document: Value = serde_json::from_str(&outhook(["openapi"]).run().await.success()).unwrap();
    // The document does not describe the two routes that serve it.
    let mut documented = BTreeSet::from(["/openapi.json", "/docs"].map(|path| (shape("GET", path), BTreeSet::new())));
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let ways = operation["security"].as_array().into_iter().flatten();
            let scopes = ways.flat_map(|way| way.as_object().unwrap().values());
            let roles = scopes.flat_map(|scopes| scopes.as_array().unwrap()).filter_map(Value::as_str);
            documented.insert((shape(method, path), roles.collect()));
        }
    }

    let listed = table::routes(FrontEnd::Api)
        .map(|route| (shape(route.method, route.path), route.roles.iter().copied().collect()));
    assert_same(&listed.collect(), &documented);
}

#[test]
fn the_table_has_exactly_the_routes_of_the_dashboard_and_the_portal() {
    assert_pages_are_listed(&source("dashboard/mod.rs"));
}

#[test]
fn the_table_has_exactly_the_routes_of_svixs_api() {
    let (source, mut served) = (source("svix/mod.rs").split_whitespace().collect::<String>(), BTreeSet::new());
    for (start, _) in source.match_indices("route(\"") {
        let (_, arguments) = chain(&source[start..]).remove(0);
        let (path, handlers) = arguments.split_once(',').unwrap();
        served.extend(chain(handlers).into_iter().map(|(method, _)| shape(method, path.trim_matches('"'))));
    }
    assert_same(&table::routes(FrontEnd::Svix).map(|route| shape(route.method, route.path)).collect(), &served);
    assert_eq!(source.matches(".route(").count(), 3, "cannot tell what else is routed");
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn no_page_is_routed_where_it_would_not_be_read() {
    let dashboard = Path::new(HTTP).join("dashboard");
    for path in files_below(&dashboard).into_iter().filter(|path| *path != dashboard.join("mod.rs")) {
        assert!(!source(&path).contains("Router"), "cannot tell whether {} adds a route", path.display());
    }
}

/// The compiler keeps handlers from the connections of `App`. This keeps them from making their own.
#[test]
fn no_front_end_names_a_way_to_the_database() {
    for path in files_below(Path::new(HTTP)) {
        let source = source(&path);
        let mut words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
        assert_eq!(words.find(|word| ["Db", "Services", "sqlx"].contains(word)), None, "{}", path.display());
    }
}

#[test]
fn the_table_has_every_front_end() {
    let source = source("mod.rs");
    let words = source.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    let routers: BTreeSet<_> = words.filter_map(|word| word.strip_suffix("::router")).collect();
    assert_same(&BTreeSet::from(["dashboard", "svix", "v1"]), &routers);
    assert_eq!(source.matches(".merge(").count(), routers.len() - 1, "cannot tell what is merged");
    for call in [".route(", ".route_service(", ".nest", ".fallback"] {
        assert!(!source.contains(call), "cannot tell what `{call}` adds");
    }
}

/// The dashboard's router, with one more call before its first route.
fn router_with(call: &str) -> String {
    source("dashboard/mod.rs").replacen(".route(", &format!("{call}.route("), 1)
}

#[test]
#[should_panic(expected = r#"missing from table.rs: {"GET /more", "POST /more"}"#)]
fn a_page_without_a_row_is_noticed() {
    assert_pages_are_listed(&router_with(r#".route("/more", get(more::show).post(more::save))"#));
}

#[test]
#[should_panic(expected = "cannot tell where the routes are served")]
fn a_nested_router_is_noticed() {
    page_routes(&router_with(r#".nest("/more", more::pages())"#));
}

#[test]
#[should_panic(expected = "cannot tell whether `.fallback(…)` adds a route")]
fn an_unknown_way_to_add_a_page_is_noticed() {
    page_routes(&router_with(".fallback(more::show)"));
}
