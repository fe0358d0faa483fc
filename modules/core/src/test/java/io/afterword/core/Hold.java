package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Handler;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Keeps a handler's first call waiting until the test releases it. */
public final class Hold {
  private final CountDownLatch entered = new CountDownLatch(1);
  private final CountDownLatch released = new CountDownLatch(1);
  private final AtomicBoolean used = new AtomicBoolean();

  public <T> Handler<T> around(Handler<T> handler) {
    return change -> {
      if (!used.getAndSet(true)) {
        entered.countDown();
        released.await();
      }
      return handler.handle(change);
    };
  }

  public void awaitCall() throws InterruptedException {
    assertThat(entered.await(60, TimeUnit.SECONDS)).as("the handler was called").isTrue();
  }

  public void release() {
    released.countDown();
  }
}
