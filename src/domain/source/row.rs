//! A row of an outbox table, whole, with every value as text.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use serde::{Serialize, Serializer};

pub struct Column {
    pub name: String,
    /// Whether its text is JSON, as that of `jsonb`, a number or an array is.
    pub is_json: bool,
}

pub struct Row {
    pub columns: Arc<[Column]>,
    pub values: Vec<Option<String>>,
}

impl Row {
    /// Rebuilds a row from what it was serialized to, and from its [`Self::json_columns`].
    pub fn restore(content: &str, json_columns: &[String]) -> serde_json::Result<Self> {
        let cells: BTreeMap<String, Option<String>> = serde_json::from_str(content)?;
        let column = |name: &String| Column { name: name.clone(), is_json: json_columns.contains(name) };
        Ok(Self { columns: cells.keys().map(column).collect(), values: cells.into_values().collect() })
    }

    pub fn json_columns(&self) -> Vec<&str> {
        self.columns.iter().filter(|column| column.is_json).map(|column| column.name.as_str()).collect()
    }

    /// A value as PostgreSQL printed it. `None` for NULL, and for a column that the table lacks.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.cell(name).map(|(_, value)| value)
    }

    /// A value as a name or a key, for which an empty one is as good as none.
    pub fn text(&self, name: &str) -> Option<Cow<'_, str>> {
        match self.cell(name)? {
            (column, json) if column.is_json => json_as_text(json),
            (_, text) => (!text.is_empty()).then_some(text.into()),
        }
    }

    pub fn json(&self, name: &str) -> Option<Cow<'_, str>> {
        Some(match self.cell(name)? {
            (column, json) if column.is_json => json.into(),
            (_, text) => serde_json::Value::from(text).to_string().into(),
        })
    }

    fn cell(&self, name: &str) -> Option<(&Column, &str)> {
        let index = self.columns.iter().position(|column| column.name == name)?;
        Some((&self.columns[index], self.values[index].as_deref()?))
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.columns.iter().map(|column| &column.name).zip(&self.values))
    }
}

/// A JSON string without its quotes, or any other value as it is written.
pub(super) fn json_as_text(json: &str) -> Option<Cow<'_, str>> {
    match json {
        "null" | "\"\"" => None,
        _ if json.starts_with('"') => Some(serde_json::from_str(json).map_or(json.into(), Cow::Owned)),
        _ => Some(json.into()),
    }
}
