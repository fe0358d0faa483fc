package io.afterword.core.internal.admin;

import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Declaration;
import java.text.Collator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Set;

/** Finds how runs spell a row's key when the journal, which has the key's hash, has lost them. */
record KeySpellings(Desk desk, Declaration declaration) {
  private static final int PAGE = 10_000;

  Set<String> of(RowRef rowRef) {
    Set<String> alike = new HashSet<>();
    if (desk.fittingPart(declaration).table().key().stream()
        .noneMatch(column -> column.kind() == ColumnKind.TEXT)) {
      return alike;
    }
    // It ignores letter case, accents and spaces. The database has the last word.
    Collator lenient = Collator.getInstance(Locale.ROOT);
    lenient.setStrength(Collator.PRIMARY);
    String wanted = rowRef.key().text().toLowerCase(Locale.ROOT);
    for (long mailboxId : rowRef.mailboxIds(declaration)) {
      for (NavigableMap<Long, String> page = page(mailboxId, 0);
          !page.isEmpty();
          page = page(mailboxId, page.lastKey())) {
        page.values().stream()
            .filter(key -> lenient.equals(key.toLowerCase(Locale.ROOT), wanted))
            .forEach(alike::add);
      }
    }
    alike.removeIf(key -> RowRef.find(desk, declaration, List.of(key)).hash() != rowRef.hash());
    return alike;
  }

  private NavigableMap<Long, String> page(long mailboxId, long after) {
    return desk.administer(
        session -> desk.stores().runs().keysWithoutEvent(session, mailboxId, after, PAGE));
  }
}
