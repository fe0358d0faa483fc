package io.afterword.acceptance;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The application's processes, and their health. */
final class Instances implements AutoCloseable {
  private final List<String> urls;
  private final Evidence evidence;
  private final List<Instance> started = new ArrayList<>();
  private final List<Instance> running = new CopyOnWriteArrayList<>();
  private List<String> lastReports = List.of();

  /** The URLs are the database's, the service's and the bank's. */
  Instances(List<String> urls, Evidence evidence) {
    this.urls = urls;
    this.evidence = evidence;
  }

  Instance start(int release) {
    Instance instance = Instance.start(release, urls);
    started.add(instance);
    evidence.note("starting instance " + started.size() + ", of release " + release);
    instance.awaitReady();
    running.add(instance);
    return instance;
  }

  /** The one instance that runs between deployments. */
  Instance only() {
    return running.get(0);
  }

  void kill(Instance instance) {
    running.remove(instance);
    instance.process().close();
  }

  void stop(Instance instance) {
    running.remove(instance);
    instance.process().signal("TERM");
    instance.process().awaitExit();
    evidence.note("stopped instance " + (started.indexOf(instance) + 1));
  }

  boolean anyDied() {
    return running.stream().anyMatch(instance -> !instance.process().isAlive());
  }

  /** Those of all instances. Each change of them goes into the evidence. */
  synchronized List<String> reports() {
    List<String> reports =
        running.isEmpty()
            ? List.of("no instance runs")
            : running.stream().flatMap(instance -> instance.reports().stream()).toList();
    if (!reports.equals(lastReports)) {
      evidence.note("health: " + (reports.isEmpty() ? "up" : reports));
      lastReports = reports;
    }
    return reports;
  }

  /** Whether health says that this trigger, or a whole engine, is held up. */
  boolean reportsOn(String trigger) {
    return reports().stream()
        .anyMatch(
            report ->
                !Instance.namesATrigger(report) || report.startsWith("trigger " + trigger + ":"));
  }

  /** What each has printed, in the order of their starts. */
  List<String> logs() {
    return started.stream().map(instance -> instance.process().output()).toList();
  }

  @Override
  public void close() {
    started.forEach(this::kill);
  }
}
