//! Compares JSON for a type that has no `==`.

use serde_json::Value;

/// The order of an object's members never matters. That of an array's matters unless it is a set,
/// and JSON does not say which it is.
pub fn same_value(a: &[u8], b: &[u8]) -> Option<bool> {
    if a == b {
        return Some(true);
    }
    let parse = |bytes| serde_json::from_slice::<Value>(bytes).ok();
    let (mut a, mut b) = (parse(a)?, parse(b)?);
    if a == b {
        return (!may_be_rounded(&a)).then_some(true);
    }
    sort(&mut a);
    sort(&mut b);
    (a != b).then_some(false)
}

/// A `Value` holds an integer of more than 64 bits as a float.
fn may_be_rounded(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            number.is_f64() && number.as_f64().is_some_and(|size| size.abs() >= i64::MAX as f64)
        }
        Value::Array(members) => members.iter().any(may_be_rounded),
        Value::Object(members) => members.values().any(may_be_rounded),
        _ => false,
    }
}

fn sort(value: &mut Value) {
    match value {
        Value::Array(members) => {
            members.iter_mut().for_each(sort);
            members.sort_by_cached_key(Value::to_string);
        }
        Value::Object(members) => {
            members.sort_keys();
            members.values_mut().for_each(sort);
        }
        _ => {}
    }
}
