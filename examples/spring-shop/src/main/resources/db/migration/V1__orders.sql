CREATE TABLE orders (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  item VARCHAR(100) NOT NULL,
  postcode VARCHAR(10) NOT NULL,
  tracking_number VARCHAR(40),
  shipping_price DECIMAL(8, 2)
);
