//! Reading and comparing JSON answers.

use chrono::{DateTime, Utc};
use serde_json::Value;

pub trait Text {
    /// A field that must be a string.
    fn text(&self, field: &str) -> String;

    /// A field that must be an RFC 3339 time.
    #[track_caller]
    fn time(&self, field: &str) -> DateTime<Utc> {
        DateTime::parse_from_rfc3339(&self.text(field)).unwrap().into()
    }
}

impl Text for Value {
    #[track_caller]
    fn text(&self, field: &str) -> String {
        match self[field].as_str() {
            Some(text) => text.into(),
            None => panic!("no text {field:?} in {self}"),
        }
    }
}

/// One field of each item, as an array.
pub fn field(items: &[Value], name: &str) -> Value {
    items.iter().map(|item| item[name].clone()).collect()
}

/// Compares only the fields that `expected` has.
#[track_caller]
pub fn assert_fields(actual: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(name), Some(value), "{name} of {actual}");
    }
}
