//! Tables that other programs made, used through the derive with their bytes unchanged.
//!
//! Google's generated client creates and fills each, and looks at it afterwards.

mod blobs;
mod blocks;
mod features;
mod objects;
mod router;
