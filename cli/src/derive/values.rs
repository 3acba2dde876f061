//! What all the values of a column have in common, and so which type it gets.

use super::form::Form;

/// Parts of a name that tell a time from another large number.
const TIME_WORDS: [&str; 10] =
    ["_at", "_ts", "time", "date", "expir", "created", "updated", "modified", "seen", "last"];

#[derive(Clone, Copy, Default)]
pub struct Values {
    /// A bit for each [`Form`] that some value does not fit.
    ruled_out: u32,
    has_nonzero: bool,
}

impl Values {
    pub fn see(&mut self, bytes: &[u8]) {
        for form in Form::ALL {
            if self.fit(form) && !form.fits(bytes) {
                self.ruled_out |= 1 << form as u32;
            }
        }
        self.has_nonzero = self.has_nonzero || bytes.iter().any(|&byte| byte != 0);
    }

    pub fn merge(&mut self, other: Self) {
        self.ruled_out |= other.ruled_out;
        self.has_nonzero |= other.has_nonzero;
    }

    fn fit(self, form: Form) -> bool {
        self.ruled_out & 1 << form as u32 == 0
    }

    /// `name` is the field's, in snake case.
    pub fn form(self, name: &str) -> Form {
        let is_plausible = |form| match form {
            Form::UnixSeconds => self.has_nonzero && is_named_as_time(name),
            Form::UnixMicros | Form::UnixMillis | Form::F64 | Form::F32 => self.has_nonzero,
            _ => true,
        };
        Form::ALL
            .into_iter()
            .find(|&form| self.fit(form) && is_plausible(form))
            .unwrap_or(Form::Bytes)
    }

    /// What else the bytes could mean.
    pub fn doubt(self, form: Form) -> Option<&'static str> {
        let also = |other| self.fit(other);
        Some(match form {
            Form::Empty => "Every value is empty, so the type is a guess.",
            Form::TextI64 if also(Form::OtherBool) => {
                "Only 0 and 1, so this may be a `bool`; that would save `true` and `false`."
            }
            Form::TextI64 if also(Form::TextMillis) => "May be a time in Unix milliseconds.",
            Form::TextI64 if also(Form::I64) => {
                "Always 8 digits. Without the codec, the same bytes would load as a huge `i64`."
            }
            Form::Json => "Your own serde type can take the place of `JsonValue`.",
            Form::Text if also(Form::OtherBool) => {
                "A `bool` with `codec = Text` would load this, but save it in another spelling."
            }
            Form::Text if also(Form::OtherNumber) => {
                "Numbers, but some are empty or padded, or have more digits than a number would save."
            }
            Form::Text if also(Form::OtherTime) => {
                "A time with `codec = Rfc3339` would load this, but save it in another spelling."
            }
            Form::Text if also(Form::OtherJson) => {
                "JSON: `codec = Json` would load it, but save it with other spacing or order."
            }
            Form::Text if also(Form::I64) => {
                "Always 8 bytes, so this could also be a big-endian `i64`."
            }
            Form::Bool => "Only the bytes 0 and 1, so this could also be a `u8`.",
            Form::UnixMicros | Form::UnixMillis | Form::UnixSeconds => {
                "Every value is a likely time, but this could also be a plain `i64`."
            }
            Form::F64 => "Could also be a very large `i64`.",
            Form::F32 => "Could also be a large `i32`.",
            Form::I64 | Form::I32 if !self.has_nonzero => {
                "Always 0, so this could also be a float or a time."
            }
            Form::I64 if also(Form::UnixSeconds) => "May be a time, with `codec = UnixSeconds`.",
            Form::Bytes if also(Form::SixteenBytes) => {
                "Always 16 bytes, so this may be a `Uuid` or an `i128`."
            }
            _ => return None,
        })
    }
}

fn is_named_as_time(name: &str) -> bool {
    TIME_WORDS.iter().any(|word| format!("_{name}").contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of<T: AsRef<[u8]>>(cells: impl IntoIterator<Item = T>) -> Values {
        let mut values = Values::default();
        cells.into_iter().for_each(|cell| values.see(cell.as_ref()));
        values
    }

    #[test]
    fn text_gets_a_codec_only_if_it_would_be_saved_the_same() {
        let cases: [(&[&str], Form); 17] = [
            (&["true", "false"], Form::TextBool),
            (&["True", "False"], Form::Text),
            (&["12345678", "-1234567"], Form::TextI64),
            (&["007", "8"], Form::Text),
            (&["+7"], Form::Text),
            (&["7", ""], Form::Text),
            (&["7", "null"], Form::Text),
            (&["18446744073709551615"], Form::TextU64),
            (&["1.5", "2"], Form::TextF64),
            (&["1.5", "2.0"], Form::JsonF64),
            (&["1.50"], Form::Text),
            (&["NaN", "inf"], Form::Text),
            (&["2024-05-01T12:00:00Z"], Form::Rfc3339),
            (&["2024-05-01T12:00:00+00:00"], Form::Text),
            (&[r#"{"a":1,"b":[]}"#, "[]"], Form::Json),
            (&[r#"{"b":1,"a":2}"#], Form::Text),
            (&[r#"{"a": 1}"#], Form::Text),
        ];
        for (cells, form) in cases {
            assert_eq!(of(cells).form("x"), form, "{cells:?}");
        }
    }

    #[test]
    fn eight_bytes_are_told_apart_by_their_range() {
        let form = |name, numbers: [i64; 2]| of(numbers.map(i64::to_be_bytes)).form(name);
        assert_eq!(form("x", [7, -7]), Form::I64);
        assert_eq!(form("x", [0, 0]), Form::I64);
        assert_eq!(form("x", [0, 1_700_000_000_000_000]), Form::UnixMicros);
        assert_eq!(form("x", [0, 1_700_000_000_000]), Form::UnixMillis);
        assert_eq!(form("x", [7, 1_700_000_000_000]), Form::I64);
        assert_eq!(form("paid_at", [0, 1_700_000_000]), Form::UnixSeconds);
        assert_eq!(form("cents", [0, 1_700_000_000]), Form::I64);
        assert_eq!(of([0.0, -1.5].map(f64::to_be_bytes)).form("x"), Form::F64);
        assert_eq!(of([&[0_u8; 8][..], &[0; 4]]).form("x"), Form::Bytes);
    }

    #[test]
    fn only_bytes_with_several_meanings_get_a_comment() {
        let doubt = |cells: &[&str]| of(cells).doubt(of(cells).form("x")).unwrap_or_default();
        assert!(doubt(&["20240501"]).contains("huge `i64`"));
        assert!(doubt(&["1700000000000"]).contains("milliseconds"));
        assert!(doubt(&["True"]).contains("`bool`"));
        assert!(doubt(&[r#"{"a": 1}"#]).contains("JSON"));
        assert_eq!([doubt(&["7", "42"]), doubt(&["ada", "grace"])], ["", ""]);
    }
}
