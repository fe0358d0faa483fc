package io.afterword.core.internal.delivery;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One service's calls that were given up, but whose handler has not returned. Their threads outlast
 * an engine, so this does too.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The callbacks cannot fail.
public final class HungCalls {
  private final Set<CompletableFuture<Boolean>> returns = ConcurrentHashMap.newKeySet();

  /** The call keeps its slot until it returns. */
  void add(Call call) {
    returns.add(call.returned);
    call.returned.thenRun(
        () -> {
          returns.remove(call.returned);
          call.slot.release();
        });
  }

  /** Has the calls that earlier engines left take slots of a new one. */
  void occupy(Budget.Account slots) {
    returns.forEach(returned -> slots.claim(1, slot -> returned.thenRun(slot::release)));
  }

  int size() {
    return returns.size();
  }
}
