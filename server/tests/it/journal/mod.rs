//! The journal of writes: how it is shown, and the cleanup that rests on it.

mod cleanup;
mod reading;
