package io.afterword.core.internal.engine;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.operations.Holdup.Kind;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** Reports the triggers that capture changes although no instance runs them. */
final class OrphanWatch {
  private final Holdups holdups;
  private final Set<Integer> own;
  private Set<Topic> reported = Set.of();

  OrphanWatch(Holdups holdups, List<TriggerRuntime> runtimes) {
    this.holdups = holdups;
    this.own = runtimes.stream().map(TriggerRuntime::id).collect(toSet());
  }

  void look(Collection<Control> controls) {
    Set<Topic> orphans =
        controls.stream()
            .filter(
                each -> each.ownerGroup() == null && each.capturing() && !own.contains(each.id()))
            .map(each -> new Topic(each.name(), Kind.NO_ENGINE))
            .collect(toSet());
    reported.stream().filter(each -> !orphans.contains(each)).forEach(holdups::withdraw);
    for (Topic orphan : orphans) {
      holdups.report(
          orphan,
          orphan,
          "its changes pile up; if it was removed or renamed, run: afterword uninstall "
              + orphan.trigger());
    }
    reported = orphans;
  }
}
