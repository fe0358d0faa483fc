package io.afterword.webhook;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The user's rules for replies, of which the first that matches counts.
 *
 * @param awaitsCallback whether the result comes later, so that rules with no status judge only
 *     that
 */
record ReplyRules(List<Rule> rules, boolean awaitsCallback) {
  ReplyRules {
    for (Rule rule : rules) {
      if (awaitsCallback && !rule.match().namesStatus() && !rule.match().readsBody()) {
        throw new InvalidSettingException(
            "replies",
            rule
                + " reads a header, which a callback lacks; add a status, such as 2xx, to judge the call's own reply");
      }
    }
  }

  /**
   * @param number counts from 1
   * @param forItem whether it reads each item of a batch's reply, and not the whole
   */
  record Rule(int number, ReplyMatch match, ReplyAction action, boolean forItem) {
    /** In a batch, a path alone would not say whether it starts at the reply or at an item. */
    void check(boolean batch) {
      if (forItem && !(batch && match.needsBodyAlone())) {
        throw new InvalidSettingException(
            "replies", this + " is for an item, so it needs a batch, a path and no status");
      } else if (batch && !forItem && match.needsBodyAlone()) {
        throw new InvalidSettingException(
            "replies",
            this
                + " must say what it reads in a batch; add status = 2xx for the whole reply, or item = true (in Java, itemReply) for each row's item");
      }
    }

    /** Whether it would end a change for good without having asked for the reply's status. */
    boolean endsAtAnyStatus() {
      return !match.namesStatus() && (action == ReplyAction.FAIL || action == ReplyAction.DONE);
    }

    /** Whether it would take a fault for done without having looked at it. */
    boolean hidesFaults() {
      return action == ReplyAction.DONE && !match.readsBody();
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

  boolean anyForItems() {
    return rules.stream().anyMatch(Rule::forItem);
  }

  /**
   * @param fault whether the reply is a SOAP fault
   * @param temporary whether the status says that the call should be made again
   */
  Optional<Rule> forReply(Reply reply, ReplyContent content, boolean fault, boolean temporary) {
    boolean success = !fault && reply.succeeded();
    Predicate<ReplyMatch> expects = match -> match.namesStatus() || success;
    return first(
        rule ->
            !rule.forItem()
                && (!awaitsCallback || rule.match().namesStatus())
                && !(fault && rule.hidesFaults())
                && rule.match().matchesHead(reply, expects.test(rule.match()))
                && !(temporary && rule.endsAtAnyStatus()),
        match -> match.matchesBody(content, expects.test(match)),
        success && !content.isEmpty());
  }

  /** Throws the outcome of a rule that matches. */
  void checkCallback(ReplyContent body) {
    check("The callback", body, !body.isEmpty());
  }

  /** Throws the outcome of a rule that matches. */
  void checkItem(ReplyContent item) {
    check("The row's item in the reply", item, false);
  }

  private void check(String subject, ReplyContent content, boolean mustBeReadable) {
    Optional<Rule> rule =
        first(
            each -> each.match().needsBodyAlone(),
            match -> match.matchesBody(content, true),
            mustBeReadable);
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
      Predicate<Rule> applies, Predicate<ReplyMatch> matchesBody, boolean mustBeReadable) {
    EarlyOutcome unreadable = null;
    boolean read = false;
    for (Rule rule : rules) {
      if (applies.test(rule)) {
        try {
          if (matchesBody.test(rule.match())) {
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
