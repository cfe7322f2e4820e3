//! Parapet's transports: REST, GraphQL, the dashboard's host and the command line.
//!
//! They only translate between the wire and `parapet_platform`, which holds all the business rules.

#![recursion_limit = "256"]

pub mod cli;
pub mod rest;
pub mod server;
pub mod settings;

mod connections;
mod credentials;
mod failure;
mod graphql;
mod monitoring;
mod perimeter;
mod practice_shops;
mod process;
mod state;
mod web;
