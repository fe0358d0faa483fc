package io.afterword.core.internal.admin;

import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.Stores;
import java.text.Collator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Set;

/** Finds how runs spell a row's key when the journal, which has the key's hash, has lost them. */
record KeySpellings(Stores stores, Sessions sessions, InstalledTrigger trigger) {
  private static final int PAGE = 10_000;

  Set<String> of(RowRef rowRef) {
    Set<String> alike = new HashSet<>();
    if (trigger.fittingPart().table().key().stream()
        .noneMatch(column -> column.kind() == ColumnKind.TEXT)) {
      return alike;
    }
    // It ignores letter case, accents and spaces. The database has the last word.
    Collator lenient = Collator.getInstance(Locale.ROOT);
    lenient.setStrength(Collator.PRIMARY);
    String wanted = rowRef.key().text().toLowerCase(Locale.ROOT);
    PendingScope row = PendingScope.ALL.ofRow(trigger.declaration(), rowRef.hash());
    for (long mailboxId : row.among(trigger.mailboxIds())) {
      for (NavigableMap<Long, String> page = page(mailboxId, 0);
          !page.isEmpty();
          page = page(mailboxId, page.lastKey())) {
        page.values().stream()
            .filter(key -> lenient.equals(key.toLowerCase(Locale.ROOT), wanted))
            .forEach(alike::add);
      }
    }
    alike.removeIf(key -> RowRef.find(trigger, List.of(key)).hash() != rowRef.hash());
    return alike;
  }

  private NavigableMap<Long, String> page(long mailboxId, long after) {
    return sessions.administer(
        session -> stores.runs().keysWithoutEvent(session, mailboxId, after, PAGE));
  }
}
