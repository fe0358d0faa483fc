package io.afterword.spring.test;

import io.afterword.testkit.AfterwordKit;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.test.context.junit.jupiter.SpringExtension;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Starts and stops the context's kit around each test. */
final class KitExtension implements BeforeEachCallback, AfterEachCallback {
  @Override
  public void beforeEach(ExtensionContext context) {
    if (TransactionSynchronizationManager.isActualTransactionActive()) {
      throw new IllegalStateException(
          "Only committed changes fire triggers, and this test runs in a transaction; remove @Transactional");
    }
    kit(context).beforeEach(context);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    kit(context).afterEach(context);
  }

  private static AfterwordKit kit(ExtensionContext context) {
    return SpringExtension.getApplicationContext(context).getBean(AfterwordKit.class);
  }
}
