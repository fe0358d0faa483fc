package io.afterword.core.internal.delivery;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Asks the database about changes on their way to a call, many at a time. */
abstract class Checkpoint {
  final Pipeline<?> pipeline;
  final Definition definition;
  final Stores stores;
  private final Consumer<List<Delivery>> onward;
  private final String trouble;
  private final Batcher<Delivery> batcher;

  /** The trouble begins the reason of a change whose check has failed. */
  Checkpoint(Pipeline<?> pipeline, Consumer<List<Delivery>> onward, String trouble) {
    this.pipeline = pipeline;
    this.definition = pipeline.definition();
    this.stores = pipeline.stores();
    this.onward = onward;
    this.trouble = trouble;
    this.batcher = new Batcher<>(pipeline.jdbc(), Delivery::resultBytes, this::pass);
  }

  /** What to do with those changes of a batch that are not to go on. */
  abstract Map<Delivery, Runnable> diversions(Session session, List<Delivery> batch)
      throws SQLException;

  void add(Delivery delivery) {
    batcher.add(delivery);
  }

  private void pass(List<Delivery> batch) {
    Map<Delivery, Runnable> diversions;
    try {
      diversions = stores.database().transaction(session -> diversions(session, batch));
    } catch (SQLException | RuntimeException e) {
      batch.forEach(delivery -> pipeline.blocked(delivery, trouble + ": " + Texts.describe(e)));
      return;
    }
    onward.accept(batch.stream().filter(each -> !diversions.containsKey(each)).toList());
    batch.stream().map(diversions::get).filter(Objects::nonNull).forEach(Runnable::run);
  }
}
