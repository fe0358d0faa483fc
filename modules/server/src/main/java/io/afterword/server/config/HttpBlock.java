package io.afterword.server.config;

import io.afterword.dashboard.Dashboard;
import io.afterword.dashboard.DashboardBuilder;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;

/** The keys of {@link DashboardBuilder}. */
final class HttpBlock {
  private final Section section;
  private final boolean enabled;
  private final Steps<DashboardBuilder> steps = new Steps<>();

  HttpBlock(Section root) {
    section = root.section("http");
    enabled = section.flag("enabled").orElse(root.has("http"));
    steps.add(section.text("host"), DashboardBuilder::host);
    steps.add(section.port("port"), DashboardBuilder::port);
    steps.add(SecretKeys.changing(section, "token"), DashboardBuilder::tokenFrom);
    steps.add(section.flag("read-only"), DashboardBuilder::readOnly);
    steps.add(section.duration("stall-after"), DashboardBuilder::stallAfter);
    steps.add(Optional.of(section.texts("allowed-hosts")), DashboardBuilder::allowedHosts);
  }

  /** Empty if the file has no such block. */
  Optional<DashboardBuilder> builder(DataSource pool) {
    return enabled ? Optional.of(steps.applyTo(Dashboard.builder(pool))) : Optional.empty();
  }

  BadFileException refusal(List<String> problems) {
    return new BadFileException(problems.stream().map(section::locate).toList());
  }
}
