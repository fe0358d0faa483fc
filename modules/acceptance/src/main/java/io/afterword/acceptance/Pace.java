package io.afterword.acceptance;

import java.time.Duration;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** Gives each fault its share of the changes, and waits for what the engine must do by itself. */
final class Pace {
  static final Duration PATIENCE = Duration.ofSeconds(90);

  private final Scene scene;
  private final Instances instances;
  private final Random random;
  private final long share;
  private long budget;

  /** The engine has not done what it must do by itself. */
  static final class Stuck extends RuntimeException {
    private static final long serialVersionUID = 1;

    Stuck(String message) {
      super(message);
    }
  }

  Pace(Scene scene, Instances instances, long share, long seed) {
    this.scene = scene;
    this.instances = instances;
    this.share = Math.max(2, share);
    this.random = new Random(seed);
  }

  /** Goes on to the next fault's share. */
  void advance() {
    budget += share;
  }

  /** Lets the writers have half of the share. */
  void writeHalf() {
    scene.writers().allow(Math.max(budget - share, scene.writers().committed()) + share / 2);
  }

  /** Lets them have the rest of it, or half if they are ahead. */
  void writeRest() {
    scene.writers().allow(Math.max(budget, scene.writers().committed() + share / 2));
  }

  /** Returns at a random point of what has been allowed, while the engine is making calls. */
  void awaitCalls() throws InterruptedException {
    long calls = scene.service().callCount() + 1 + random.nextLong(share / 2);
    await("calls", () -> scene.service().callCount() >= calls);
  }

  /** Waits for a call about a change that has yet to be written. */
  void awaitNewCall() throws InterruptedException {
    int stamp = scene.writers().stamp();
    await("a call for a new change", () -> scene.service().latestStamp() > stamp);
  }

  /** Keeps a trickle of changes going, so that there is always something to strike. */
  void await(String what, BooleanSupplier condition) throws InterruptedException {
    poll(what, condition, true);
  }

  /** Waits while nothing is written that might nudge the engine. */
  void awaitQuietly(String what, BooleanSupplier condition) throws InterruptedException {
    scene.writers().halt();
    poll(what, condition, false);
  }

  /** The same until nothing is owed, for as long as the backlog shrinks. */
  void awaitWriteBacks(String what) throws InterruptedException {
    scene.writers().halt();
    while (scene.isOwed()) {
      long progress = scene.progress();
      awaitQuietly(what, () -> scene.progress() != progress || !scene.isOwed());
      Thread.sleep(200);
    }
  }

  private void poll(String what, BooleanSupplier condition, boolean trickle)
      throws InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (int polls = 0; !condition.getAsBoolean(); polls++) {
      if (instances.anyDied()) {
        throw new Stuck("An instance has died");
      } else if (System.nanoTime() - deadline > 0) {
        throw new Stuck("Waited " + PATIENCE.toSeconds() + " s for " + what);
      } else if (trickle && polls % 10 == 0) {
        scene.writers().allowMore(1);
      }
      Thread.sleep(trickle ? 20 : 200);
    }
  }
}
