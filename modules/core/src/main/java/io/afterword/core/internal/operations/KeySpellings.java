package io.afterword.core.internal.operations;

import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Kind;
import java.text.Collator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Set;

/** Finds how runs spell a row's key when the journal, which has the key's hash, has lost them. */
record KeySpellings(Desk desk, Declaration declaration) {
  private static final int PAGE = 10_000;

  Set<String> of(Subject subject) {
    Set<String> alike = new HashSet<>();
    if (desk.fittingPart(declaration).table().key().stream()
        .noneMatch(column -> column.kind() == Kind.TEXT)) {
      return alike;
    }
    // It ignores letter case, accents and spaces. The database has the last word.
    Collator lenient = Collator.getInstance(Locale.ROOT);
    lenient.setStrength(Collator.PRIMARY);
    String wanted = subject.key().text().toLowerCase(Locale.ROOT);
    for (long lane : subject.lanes(declaration)) {
      for (NavigableMap<Long, String> page = page(lane, 0);
          !page.isEmpty();
          page = page(lane, page.lastKey())) {
        page.values().stream()
            .filter(key -> lenient.equals(key.toLowerCase(Locale.ROOT), wanted))
            .forEach(alike::add);
      }
    }
    alike.removeIf(key -> Subject.find(desk, declaration, List.of(key)).hash() != subject.hash());
    return alike;
  }

  private NavigableMap<Long, String> page(long lane, long after) {
    return desk.administer(
        session -> desk.stores().runs().keysWithoutEvent(session, lane, after, PAGE));
  }
}
