package io.afterword.webhook;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The user's rules for replies, of which the first that matches counts. */
record ReplyRules(List<Rule> rules) {
  /** The number counts from 1. */
  record Rule(int number, ReplyMatch match, ReplyAction action) {
    /** Whether it would end a change for good without having asked for the reply's status. */
    boolean endsAtAnyStatus() {
      return !match.namesStatus() && (action == ReplyAction.FAIL || action == ReplyAction.DONE);
    }

    @Override
    public String toString() {
      String condition = match.toString();
      return "reply rule " + number + (condition.isEmpty() ? "" : " (" + condition + ")");
    }
  }

  Stream<ReplyPath> paths() {
    return rules.stream().flatMap(rule -> rule.match().paths());
  }

  boolean anyNeedsBodyAlone() {
    return rules.stream().anyMatch(rule -> rule.match().needsBodyAlone());
  }

  /**
   * @param temporary whether the status says that the call should be made again
   */
  Optional<Rule> forReply(Reply reply, ReplyContent content, boolean temporary) {
    return first(
        rule -> rule.match().matchesHead(reply) && !(temporary && rule.endsAtAnyStatus()),
        content,
        reply.succeeded() && !reply.isEmpty());
  }

  /** Throws the outcome of a rule that matches a callback or a batch's item. */
  void checkBody(String subject, ReplyContent content, boolean mustBeReadable) {
    Optional<Rule> rule = first(each -> each.match().needsBodyAlone(), content, mustBeReadable);
    if (rule.isPresent()) {
      throw new EarlyOutcome(
          rule.get().action().outcome(subject + " matches " + rule.get(), Duration.ZERO));
    }
  }

  /**
   * A body in another format matches no rule. If it would otherwise be a success, and no rule could
   * look into it, it may hide the very error that the rules are for, so that is thrown.
   */
  private Optional<Rule> first(
      Predicate<Rule> applies, ReplyContent content, boolean mustBeReadable) {
    EarlyOutcome unreadable = null;
    boolean read = false;
    for (Rule rule : rules) {
      if (applies.test(rule)) {
        try {
          if (rule.match().matchesBody(content)) {
            return Optional.of(rule);
          }
          read = true;
        } catch (EarlyOutcome e) {
          unreadable = e;
        }
      }
    }
    if (mustBeReadable && unreadable != null && !read) {
      throw unreadable;
    }
    return Optional.empty();
  }
}
