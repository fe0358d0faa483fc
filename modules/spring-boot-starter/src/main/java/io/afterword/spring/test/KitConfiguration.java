package io.afterword.spring.test;

import io.afterword.spring.AfterwordEngine;
import io.afterword.testkit.AfterwordKit;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;

/** Not a component, so that no scan brings it into an application. */
final class KitConfiguration {
  @Bean
  AfterwordKit afterwordKit(DataSource dataSource, AfterwordEngine engine) {
    return AfterwordKit.on(dataSource, same -> engine.builder());
  }
}
