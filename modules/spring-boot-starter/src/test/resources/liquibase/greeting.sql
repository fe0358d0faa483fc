--liquibase formatted sql
--changeset afterword:1
CREATE TABLE greeting (id INT PRIMARY KEY, name VARCHAR(20), text VARCHAR(40));
