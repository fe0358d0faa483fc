package io.afterword.core.internal.delivery;

import io.afterword.core.internal.limit.Budget;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One service's calls that were given up, but whose handler has not returned. Their threads outlast
 * an engine, so this does too.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The callbacks cannot fail.
public final class HungCalls {
  private final Set<Call> calls = ConcurrentHashMap.newKeySet();

  /** The call keeps its slot until it returns. */
  void add(Call call) {
    calls.add(call);
    call.returned.thenRun(
        () -> {
          calls.remove(call);
          call.slot.release();
        });
  }

  /** Has the calls that earlier engines left take slots of a new one. */
  void occupy(Budget.Account slots) {
    calls.forEach(call -> slots.claim(1, slot -> call.returned.thenRun(slot::release)));
  }

  int size() {
    return calls.size();
  }
}
