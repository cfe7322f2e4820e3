//! Parapet as an operator runs it: several processes, faults, backups, limits and monitoring.

mod backups;
mod clients;
mod crashes;
pub mod fixture;
mod fixture_writer;
#[cfg(target_os = "linux")]
mod full_disk;
mod monitoring;
mod proxy;
mod retention;
mod scale;
mod store_connections;
