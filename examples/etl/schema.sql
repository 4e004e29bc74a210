-- The tables of job.sql, as they were on its first night.
SET client_min_messages = warning;

CREATE TABLE IF NOT EXISTS loads (day date PRIMARY KEY);

CREATE TABLE IF NOT EXISTS customers (
    id bigint PRIMARY KEY, name text NOT NULL, country text, zip text, tags text[], changed timestamp NOT NULL);

CREATE TABLE IF NOT EXISTS orders (
    id bigint PRIMARY KEY, customer bigint REFERENCES customers, ordered date NOT NULL, status text NOT NULL,
    amount numeric(12, 2), changed timestamp NOT NULL);

CREATE TABLE IF NOT EXISTS quarantine (day date, file text, line bigint, content text, reason text);
