package io.afterword.core.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LatestCommitsTest {
  @Test
  void theProofOfManyCommitsThatQueuedTogetherShrinksOnceTheyAreFound() {
    LatestCommits commits = new LatestCommits();
    long began = System.nanoTime() - 1;
    commits.add(new Commit(Commit.Kind.EVENT, "event", "event", began));
    for (int i = 0; i < 600; i++) {
      commits.add(new Commit(Commit.Kind.EPOCH, "e" + i, "e" + i, began));
    }
    assertThat(commits.proof().sql()).contains("e0 AND");

    commits.proof().found().run();

    assertThat(commits.proof().sql()).isEqualTo("(event AND e596 AND e597 AND e598 AND e599)");
  }
}
