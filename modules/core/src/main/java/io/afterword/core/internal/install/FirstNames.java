package io.afterword.core.internal.install;

import io.afterword.core.Trigger;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.TriggerStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Finds out which installed trigger each defined one is, through whatever renames. */
final class FirstNames {
  private final List<Declaration> installed;
  private final Map<Integer, String> taken = new HashMap<>();

  FirstNames(Survey survey) {
    this.installed =
        survey.installed().values().stream().map(TriggerStore.Installed::declaration).toList();
  }

  /** In a new database it is the former name too, so that printed DDL fits an old one. */
  String of(Trigger<?> trigger, Consumer<String> problems) {
    Optional<String> present = find(trigger.name());
    Optional<String> former = find(trigger.formerName());
    if (present.isPresent() && former.isPresent() && !present.equals(former)) {
      problems.accept(
          "it was formerly %1$s, but both are installed, each with its own changes; drain and uninstall one of them, or remove formerly"
              .formatted(trigger.formerName()));
    }
    String first =
        present
            .or(() -> former)
            .orElse(trigger.formerName().isEmpty() ? trigger.name() : trigger.formerName());
    String other = taken.putIfAbsent(MailboxIds.triggerId(first), trigger.name());
    if (other != null && !other.equalsIgnoreCase(trigger.name())) {
      problems.accept(
          "it and trigger %s both have or had the name %s, which cannot be used again; choose another"
              .formatted(other, first));
    }
    return first;
  }

  private Optional<String> find(String name) {
    return installed.stream()
        .filter(each -> each.isKnownAs(name))
        .map(Declaration::firstName)
        .findFirst();
  }
}
