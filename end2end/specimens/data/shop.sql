CREATE TABLE products (id INTEGER, name VARCHAR(80), category VARCHAR(40), price INTEGER);
INSERT INTO products VALUES (1, 'Copper kettle', 'kitchen', 48), (2, 'Bread knife', 'kitchen', 22);
INSERT INTO products VALUES (3, 'Watering can', 'garden', 17), (4, 'Pruning shears', 'garden', 26);
INSERT INTO products VALUES (5, 'Reading lamp', 'study', 39), (6, 'Fountain pen', 'study', 54);
CREATE TABLE orders (reference VARCHAR(20), city VARCHAR(40), status VARCHAR(20));
INSERT INTO orders VALUES ('KT-2041', 'Ghent', 'packed'), ('KT-2077', 'Porto', 'on its way'), ('KT-2102', 'Turku', 'delivered');
CREATE TABLE visits (source TEXT);
