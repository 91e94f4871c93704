CREATE TABLE customer(id INT PRIMARY KEY, name VARCHAR) AS SELECT X, 'c' || MOD(X * 7919, 1000) FROM SYSTEM_RANGE(1, 500);
CREATE TABLE orders(id INT PRIMARY KEY, customer INT REFERENCES customer, total DECIMAL(9, 2));
INSERT INTO orders SELECT X, MOD(X * X, 500) + 1, MOD(X * 31, 9973) / 7.0 FROM SYSTEM_RANGE(1, 10000);
CREATE INDEX by_total ON orders(total);
UPDATE orders SET total = total * 2 WHERE MOD(id, 3) = 0;
DELETE FROM orders WHERE total BETWEEN 100 AND 200;
SELECT name, COUNT(*), SUM(total), RANK() OVER (ORDER BY SUM(total) DESC)
FROM orders JOIN customer ON customer = customer.id GROUP BY name ORDER BY 3 DESC, 1 LIMIT 10;
