//! When a clean scan or retest shows an open finding to be fixed, and when it only looks so.

mod breakage;
mod custom;
mod disguises;
mod property;
mod repairs;
mod scanned;
mod server;
mod settings;
mod sites;
