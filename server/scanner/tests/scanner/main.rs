//! The engine from outside: every test scans a server that it started on loopback.
#![cfg(test)]

mod acceptance;
mod access;
mod access_proxy;
mod api;
mod app;
mod bounds;
mod browser;
mod certificates;
mod checks;
mod crawling;
mod credentials;
mod endings;
mod expectations;
mod fixes;
mod form_filling;
mod forms;
mod grouping;
mod guard;
mod history;
mod ledger;
mod login_kinds;
mod logins;
mod lost_logins;
mod narrowing;
mod network;
mod origins;
mod protocols;
mod reach;
mod redirects;
mod report;
mod shop;
mod token_logins;
mod wording;
mod writes;
