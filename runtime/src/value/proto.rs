//! Values stored as protobuf messages.

use std::any::type_name;

use super::{Codec, CodecError};

/// Stores a prost message in protobuf's binary form. It needs the `prost` feature.
///
/// Write `#[bigtable(codec = Proto)]`; the name needs no import.
#[derive(Clone, Copy, Debug)]
pub struct Proto;

#[diagnostic::do_not_recommend]
impl<T: prost::Message + Default> Codec<T> for Proto {
    fn encode(value: &T) -> Result<impl AsRef<[u8]>, CodecError> {
        let bytes = value.encode_to_vec();
        // prost writes any depth but reads only 100 levels, each of which takes two bytes or more.
        if bytes.len() >= 200 && T::decode(bytes.as_slice()).is_err() {
            return Err(CodecError::expected("a message nested at most 100 deep"));
        }
        Ok(bytes)
    }

    fn decode(bytes: &[u8]) -> Result<T, CodecError> {
        T::decode(bytes)
            .map_err(|_| CodecError::described(format!("a protobuf `{}`", type_name::<T>())))
    }
}
