//! Reads the statuses of a `MutateRowsResponse`, which has one for each row.

use super::protobuf::{DELIMITED, Fields, VARINT};
use super::{Malformed, decode, rpc};

/// The entries of `MutateRowsResponse`, and their fields.
const ENTRY: u64 = 1;
const INDEX: u64 = 1;
const STATUS: u64 = 2;

/// Calls `visit` with the index of each entry that has a status, and the status unless it is OK.
#[inline]
pub fn for_each_status(
    response: &[u8],
    mut visit: impl FnMut(u64, Option<rpc::Status>) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let mut entries = Fields::new(response, 0..response.len());
    while let Some((number, wire_type)) = entries.next()? {
        if (number, wire_type) != (ENTRY, DELIMITED) {
            entries.skip(wire_type)?;
            continue;
        }
        let (mut fields, mut index, mut status) =
            (Fields::new(response, entries.bytes()?), 0, None);
        while let Some(field) = fields.next()? {
            match field {
                (INDEX, VARINT) => index = fields.varint()?,
                (STATUS, DELIMITED) => status = Some(&response[fields.bytes()?]),
                (_, wire_type) => fields.skip(wire_type)?,
            }
        }
        match status {
            None => {}
            Some([]) => visit(index, None)?,
            Some(status) => {
                visit(
                    index,
                    Some(decode::<rpc::Status>(status)?).filter(|status| status.code != 0),
                )?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::wire::data::mutate_rows_response::Entry;
    use crate::wire::data::{MutateRowsResponse, RateLimitInfo};

    #[test]
    fn reads_what_googles_types_write() {
        let status = |code, message: &str| {
            Some(rpc::Status { code, message: message.into(), details: Vec::new() })
        };
        let entries =
            [(0, status(0, "")), (300, status(14, "no")), (2, None), (3, status(0, "fine"))];
        let response = MutateRowsResponse {
            entries: entries.map(|(index, status)| Entry { index, status }).into(),
            rate_limit_info: Some(RateLimitInfo { period: None, factor: 0.7 }),
        };
        let (bytes, mut seen) = (response.encode_to_vec(), Vec::new());
        let read = for_each_status(&bytes, |index, status| {
            seen.push((index, status));
            Ok(())
        });
        assert_eq!((read, seen), (Ok(()), vec![(0, None), (300, status(14, "no")), (3, None)]));
        assert!(for_each_status(&bytes[..bytes.len() - 1], |_, _| Ok(())).is_err());
    }
}
