-- SPDX-License-Identifier: GPL-2.0
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, total REAL);
CREATE INDEX by_customer ON orders(customer);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < @rows)
INSERT INTO orders SELECT i, printf('c%d', i * 7919 % 1009), i % 97 FROM n;
SELECT customer, sum(total) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 1;
SELECT count(DISTINCT customer || total) FROM orders WHERE customer LIKE '%7%';
