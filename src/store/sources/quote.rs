//! Names and values as SQL. Statements on other people's tables are planned afresh each time, and
//! so are sent as text, with no parameters.

pub fn name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A table as it was typed, with or without a schema, with or without quotes.
pub fn table(typed: &str) -> String {
    let mut quoted = false;
    let parts = typed.split(|c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    });
    let requote = |part: &str| match part.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => name(&inner.replace("\"\"", "\"")),
        None => name(part),
    };
    parts.map(requote).collect::<Vec<_>>().join(".")
}

/// An untyped literal, as `quote_literal` writes it. It takes the type of what it is compared with.
pub fn literal(value: &str) -> String {
    let escaped = value.replace('\'', "''");
    match escaped.contains('\\') {
        true => format!("E'{}'", escaped.replace('\\', r"\\")),
        false => format!("'{escaped}'"),
    }
}

pub fn literals<'a>(values: impl Iterator<Item = &'a str>) -> String {
    values.map(literal).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_may_be_typed_with_or_without_quotes() {
        assert_eq!(table("Shop.OutboxEvents"), r#""Shop"."OutboxEvents""#);
        assert_eq!(table(r#"shop."a.""b""#), r#""shop"."a.""b""#);
        assert_eq!(table(r#"a"; drop"#), r#""a""; drop""#);
    }
}
