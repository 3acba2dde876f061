//! Conditions.

mod algebra;
mod by_value;
mod existence;
mod requests;
