package io.afterword.core.internal.trigger;

import io.afterword.AsyncTrigger;
import io.afterword.TriggerHandler;
import io.afterword.core.DeadLetterAlert;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.schema.MailboxIds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The triggers that the application asked for, each with its handler and settings. */
public final class DeclaredTriggers {
  static final Pattern NAME = Pattern.compile("[A-Za-z0-9_-]{1,40}");

  private final List<Member<?>> members = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  /** One trigger, not yet bound to its table. */
  public record Member<T>(Trigger<T> trigger, TriggerSettings settings) {}

  public DeclaredTriggers(
      List<Class<?>> entities,
      List<TriggerHandler<?>> handlers,
      List<Trigger<?>> triggers,
      Map<String, TriggerSettings> settings,
      TriggerSettings defaults,
      DeadLetterAlert.@Nullable Sender alertSender) {
    List<Trigger<?>> all = new ArrayList<>();
    entities.stream().distinct().forEach(entity -> all.addAll(declaredBy(entity, handlers)));
    for (Trigger<?> trigger : triggers) {
      all.add(trigger);
      if (trigger.handler().isEmpty()) {
        report(trigger.name(), "it has no handler; call handle(...) on it");
      }
    }
    if (alertSender != null) {
      all.replaceAll(each -> each.alertSender().isEmpty() ? each.alert(alertSender) : each);
    }
    all.forEach(
        each -> members.add(new Member<>(each, settings.getOrDefault(each.name(), defaults))));
    checkNames(settings.keySet());
    SettingsCheck.check(members, problems::add);
  }

  public List<Member<?>> members() {
    return members;
  }

  public List<String> problems() {
    return problems;
  }

  private <T> List<Trigger<T>> declaredBy(Class<T> entity, List<TriggerHandler<?>> handlers) {
    if (Arrays.stream(entity.getAnnotations())
        .anyMatch(each -> each.annotationType().getName().equals("jakarta.persistence.Entity"))) {
      problems.add(
          entity.getSimpleName()
              + " is a JPA entity; add it with JpaTriggers of afterword-jpa, which knows its mapping");
    }
    if (entity.getAnnotationsByType(AsyncTrigger.class).length == 0) {
      problems.add(
          entity.getName()
              + " has no @AsyncTrigger; annotate it, or define its trigger with Trigger.named(...)");
    }
    return Trigger.declaredBy(entity, handlers, problems::add);
  }

  private void checkNames(Set<String> configured) {
    List<String> names = members.stream().map(member -> member.trigger().name()).toList();
    if (names.isEmpty()) {
      problems.add("no trigger is defined; call entity(...) or trigger(...) on the builder");
    }
    Set<Integer> ids = new HashSet<>();
    for (Member<?> member : members) {
      String name = member.trigger().name();
      String former = member.trigger().formerName();
      if (!former.isEmpty() && !NAME.matcher(former).matches()) {
        report(name, "formerly must be the one name that it had, found " + former);
      }
      if (!NAME.matcher(name).matches()) {
        report(name, "a name has 1 to 40 letters, digits, hyphens and underscores; rename it");
      } else if (!ids.add(MailboxIds.triggerId(name))) {
        report(name, "the name is taken, in this or another letter case; rename it");
      }
    }
    for (String name : configured) {
      if (!names.contains(name)) {
        problems.add("there are settings for " + name + ", but the triggers are " + names);
      }
    }
  }

  private void report(String trigger, String problem) {
    problems.add("trigger " + trigger + ": " + problem);
  }
}
