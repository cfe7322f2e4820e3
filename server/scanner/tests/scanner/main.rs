//! The engine from outside: every test scans a server that it started on loopback.
#![cfg(test)]

mod app;
mod bounds;
mod checks;
mod crawling;
mod credentials;
mod endings;
mod fixes;
mod guard;
mod logins;
mod lost_logins;
mod network;
mod origins;
mod reach;
mod redirects;
mod report;
mod shop;
mod wording;
