package io.afterword.spring.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/**
 * On a Spring Boot test: each test gets an engine of its own with the application's triggers, which
 * it drives through the {@link AfterwordKit} bean. The test must not be {@code @Transactional},
 * since only committed changes fire triggers.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Import(KitConfiguration.class)
@ExtendWith({SpringExtension.class, KitExtension.class})
@TestPropertySource(
    properties = {
      "afterword.auto-start=false",
      "afterword.defaults.manual=true",
      "afterword.cluster.enabled=false",
      "afterword.dashboard.enabled=false"
    })
public @interface AutoConfigureAfterwordKit {}
