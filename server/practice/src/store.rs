//! The shop's database: real SQLite, in memory and read-only.

use std::sync::Mutex;

use rusqlite::{Connection, Params, Result};

use crate::locked;

const STOCK: &str = "
    CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, category TEXT, cents INTEGER, blurb TEXT);
    INSERT INTO products VALUES
        (1, 'Harbour mug', 'cups', 1800, 'Slate blue, with room for a long morning.'),
        (2, 'Ash tea bowl', 'cups', 2400, 'Wood-fired, so no two are alike.'),
        (3, 'Small espresso pair', 'cups', 2100, 'Thick walls keep a short drink warm.'),
        (4, 'Meadow teapot', 'pots', 5600, 'Pours four cups without a drip.'),
        (5, 'Cast kettle', 'pots', 7200, 'Heavy, slow and worth the wait.'),
        (6, 'Oat storage jar', 'pots', 2900, 'A snug lid for loose leaves.');
    CREATE TABLE orders (code TEXT PRIMARY KEY, state TEXT);
    INSERT INTO orders VALUES ('KK-1001', 'on its way'), ('KK-1002', 'still in the kiln');
    PRAGMA query_only = ON;
";

pub struct Product {
    pub id: i64,
    pub name: String,
    pub cents: i64,
    pub blurb: String,
}

pub struct Store(Mutex<Connection>);

impl Store {
    pub fn stocked() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(STOCK)?;
        Ok(Self(Mutex::new(connection)))
    }

    /// The products that meet a SQL condition.
    pub fn products(&self, condition: &str, values: impl Params) -> Result<Vec<Product>> {
        let connection = locked(&self.0);
        let mut query =
            connection.prepare(&format!("SELECT id, name, cents, blurb FROM products WHERE {condition}"))?;
        let product = |row: &rusqlite::Row<'_>| {
            Ok(Product { id: row.get(0)?, name: row.get(1)?, cents: row.get(2)?, blurb: row.get(3)? })
        };
        query.query_map(values, product)?.take(100).collect()
    }

    /// The state of the first order that meets a SQL condition.
    pub fn order_state(&self, condition: &str, values: impl Params) -> Result<Option<String>> {
        let connection = locked(&self.0);
        let mut query = connection.prepare(&format!("SELECT state FROM orders WHERE {condition}"))?;
        query.query_map(values, |row| row.get(0))?.next().transpose()
    }
}
