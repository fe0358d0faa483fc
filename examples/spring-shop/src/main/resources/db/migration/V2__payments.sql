ALTER TABLE orders ADD payment_reference VARCHAR(40), ADD payment VARCHAR(10);

-- What the bank has told the shop, for its books.
CREATE TABLE bank_notices (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  reference VARCHAR(40) NOT NULL,
  paid BOOLEAN NOT NULL
);
