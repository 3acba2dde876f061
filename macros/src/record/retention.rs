//! One `gc(…)` rule.

use syn::{Ident, LitStr};

use super::attributes::{RuleArgs, StructArgs};
use crate::errors::Errors;

const UNITS: [(&str, i64); 5] =
    [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
/// The 10,000 years that a protobuf duration can hold.
const LONGEST_MILLIS: i64 = 315_576_000_000_000;

pub struct Rule {
    pub token: Ident,
    pub family: Option<LitStr>,
    pub max_versions: Option<i32>,
    pub max_age_millis: Option<i64>,
}

impl Rule {
    pub fn new(
        token: &Ident,
        args: &RuleArgs,
        of_struct: &StructArgs,
        errors: &mut Errors,
    ) -> Self {
        let family = if args.family.is_attempted() { &args.family } else { &of_struct.family };
        if !family.is_attempted() {
            errors.at(token, "this rule names no family; add `family = \"…\"`");
        } else if !args.max_versions.is_attempted() && !args.max_age.is_attempted() {
            errors.at(
                token,
                "this rule sets no limit; add `max_versions = 5` or `max_age = \"30d\"`",
            );
        }
        let max_versions = args.max_versions.value().and_then(|number| {
            let versions = number.base10_parse().ok().filter(|&versions: &i32| versions > 0);
            if versions.is_none() {
                errors.at(
                    number,
                    format!(
                        "`max_versions` must be from 1 to {}; with 0 nothing would be kept",
                        i32::MAX
                    ),
                );
            }
            versions
        });
        let max_age_millis = args.max_age.value().and_then(|text| {
            let age = parse_age(&text.value());
            if age.is_none() {
                errors.at(text, "`max_age` is a whole number above 0 and one of `ms`, `s`, `m`, `h` and `d`; write it like `\"30d\"`");
            }
            age
        });
        Self { token: token.clone(), family: family.value().cloned(), max_versions, max_age_millis }
    }
}

fn parse_age(text: &str) -> Option<i64> {
    let (count, unit) =
        text.trim().split_at(text.trim().find(|digit: char| !digit.is_ascii_digit())?);
    let (_, millis) = UNITS.iter().find(|(name, _)| *name == unit.trim())?;
    count.parse::<i64>().ok()?.checked_mul(*millis).filter(|age| (1..=LONGEST_MILLIS).contains(age))
}
