//! Who can do what, and how a session is kept.

mod operations;
mod pages;
mod sessions;
