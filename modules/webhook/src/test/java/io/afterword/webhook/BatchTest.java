package io.afterword.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class BatchTest extends WebhookFixture {
  private final List<Change<Row>> two = List.of(insert("v", 1L), insert("v", 2L));

  @Test
  void theDefaultBodyIsAnArrayOfChangesMatchedByPosition() throws Exception {
    BatchWebhook echo =
        closing(
            Webhook.to(serve(r -> r.reply(200, r.body()))).writeBack("w", "/new/v").buildBatch(""));
    assertThat(echo.handle(two)).containsExactly(Outcome.update("w", 1L), Outcome.update("w", 2L));
    assertThat(echo.handle(two.subList(1, 2))).containsExactly(Outcome.update("w", 2L));
  }

  @Test
  void aReplyWithNoItemsDoesNotPassTheRulesForItems() throws Exception {
    String url = answering(200, "{\"error\": \"quota\"}");
    ReplyMatch notOk = ReplyMatch.pointer("/ok").equalTo(false);
    assertThat(
            closing(Webhook.to(url).reply(notOk, ReplyAction.FAIL).buildBatch("/data")).handle(two))
        .hasSize(2)
        .allSatisfy(outcome -> assertFails(outcome, "no array of items"));
    assertThat(
            closing(Webhook.to(url).reply(notOk.withStatus(200), ReplyAction.FAIL).buildBatch(""))
                .handle(two))
        .containsExactly(Outcome.done(), Outcome.done());
  }

  @Test
  void theIdempotencyKeyFollowsTheBatchsChanges() throws Exception {
    BatchWebhook webhook = closing(Webhook.to(answering(202, "")).buildBatch(""));
    assertThat(webhook.handle(two)).containsExactly(Outcome.done(), Outcome.done());
    webhook.handle(two);
    webhook.handle(List.of(two.get(1), two.get(0)));
    List<String> keys = seen.stream().map(r -> r.headers().get("Idempotency-Key")).toList();
    assertThat(keys.get(0)).isEqualTo(keys.get(1)).isNotEqualTo(keys.get(2));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void shuffledItemsFindTheirRowsAndABadRowFailsAlone(long seed) {
    Random random = new Random(seed);
    String url =
        serve(
            r -> {
              JsonNode input = Json.MAPPER.readTree(r.body()).get("input");
              List<String> items = new ArrayList<>();
              for (int i = 0; i < input.size(); i++) {
                items.add("{\"index\": %d, \"embedding\": [%s]}".formatted(i, input.get(i)));
              }
              Collections.shuffle(items, new Random(seed));
              r.reply(200, "{\"data\": " + items + "}");
            });
    List<Change<Row>> changes =
        IntStream.range(0, 50)
            .mapToObj(i -> insert(random.nextInt(5) == 0 ? "other" : "v", i))
            .toList();

    List<Outcome> outcomes =
        closing(
                Webhook.to(url)
                    .jsonBody("{\"model\": \"m\", \"tags\": [1, 2], \"input\": [\"{{v}}\"]}")
                    .writeBack("vector", "/embedding")
                    .buildBatch("/data", "/index"))
            .handleAsync(changes)
            .join();

    assertThat(last().body()).startsWith("{\"model\":\"m\",\"tags\":[1,2],\"input\":[");
    assertThat(outcomes).hasSize(50);
    for (int i = 0; i < 50; i++) {
      if (changes.get(i).row().has("v")) {
        assertThat(outcomes.get(i)).isEqualTo(Outcome.update("vector", "[" + i + "]"));
      } else {
        assertFails(outcomes.get(i), "v was not captured");
      }
    }
  }

  @Test
  void aRowWithNoItemOrNoValueFailsAlone() throws Exception {
    List<Outcome> noItem = indexed("[{\"i\": 1, \"w\": 5}]");
    assertFails(noItem.get(0), "no item whose \"/i\" is 0");
    assertThat(noItem.get(1)).isEqualTo(Outcome.update("w", 5L));
    List<Outcome> noValue = indexed("[{\"i\": 1}, {\"i\": 0, \"w\": 5}]");
    assertThat(noValue.get(0)).isEqualTo(Outcome.update("w", 5L));
    assertFails(noValue.get(1), "column w");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "2", "-1", "1.5", "null", "4294967297"})
  void aDoubtfulIndexWritesNothing(String index) throws Exception {
    assertThat(indexed("[{\"i\": 0, \"w\": 5}, {\"i\": " + index + ", \"w\": 6}]"))
        .hasSize(2)
        .allSatisfy(outcome -> assertFails(outcome, "its own number from 0 to 1"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"[1] | 1 items for 2 rows", "[1,2,3] | 3 items for 2 rows", "{} | no array"})
  void itemsThatDoNotLineUpWriteNothing(String reply, String cause) throws Exception {
    assertThat(
            closing(Webhook.to(answering(200, reply)).writeBack("w", "").buildBatch(""))
                .handle(two))
        .hasSize(2)
        .allSatisfy(outcome -> assertFails(outcome, cause));
  }

  @Test
  void aStatusAppliesToEveryRow() throws Exception {
    assertThat(closing(Webhook.to(answering(503, "")).buildBatch("")).handle(two))
        .hasSize(2)
        .allSatisfy(outcome -> assertUnavailable(outcome, "503"));
    assertThat(closing(Webhook.to(answering(500, "")).buildBatch("")).handle(two))
        .hasSize(2)
        .hasOnlyElementsOfType(Outcome.Retry.class);
  }

  @ParameterizedTest
  @ValueSource(ints = {400, 413, 422})
  void aRefusedBatchIsSplitAndARefusedRowFails(int status) throws Exception {
    BatchWebhook webhook = closing(Webhook.to(answering(status, "")).buildBatch(""));
    assertThat(webhook.handle(two)).hasSize(2).hasOnlyElementsOfType(Outcome.SplitBatch.class);
    assertFails(webhook.handle(two.subList(0, 1)).get(0), "HTTP " + status);
  }

  @Test
  void aRuleJudgesEachItem() throws Exception {
    List<Outcome> outcomes =
        closing(
                Webhook.to(answering(200, "[{\"ok\": true}, {\"ok\": false}]"))
                    .reply(ReplyMatch.pointer("/ok").equalTo(false), ReplyAction.FAIL)
                    .buildBatch(""))
            .handle(two);
    assertThat(outcomes.get(0)).isEqualTo(Outcome.done());
    assertFails(outcomes.get(1), "item", "reply rule 1");
  }

  @Test
  void aBodyHasAsManyRowsAsFitItsLimitInBytes() throws Exception {
    Random random = new Random(19);
    String url = answering(202, "");
    for (int round = 0; round < 40; round++) {
      int limit = 20 + random.nextInt(200);
      List<String> texts = Stream.generate(() -> awkwardText(random)).limit(12).toList();
      List<Outcome> outcomes =
          closing(
                  Webhook.to(url)
                      .jsonBody("{\"in\": [\"{{v}}\"]}")
                      .maxBatchBytes(limit)
                      .buildBatch(""))
              .handle(texts.stream().map(text -> insert("v", text)).toList());
      List<String> sent = new ArrayList<>();
      boolean full = false;
      for (int i = 0; i < texts.size(); i++) {
        if (size(List.of(texts.get(i))) > limit) {
          assertFails(outcomes.get(i), "max-bytes is " + limit);
          continue;
        }
        full |= size(Stream.concat(sent.stream(), Stream.of(texts.get(i))).toList()) > limit;
        assertThat(outcomes.get(i))
            .isInstanceOf(full ? Outcome.SplitBatch.class : Outcome.Done.class);
        if (!full) {
          sent.add(texts.get(i));
        }
      }
      if (!sent.isEmpty()) {
        assertThat(last().headers().get("Content-Length")).isEqualTo("" + size(sent));
      }
    }
  }

  private static int size(List<String> texts) {
    return Json.MAPPER.writeValueAsBytes(Map.of("in", texts)).length;
  }

  private List<Outcome> indexed(String reply) throws Exception {
    return closing(Webhook.to(answering(200, reply)).writeBack("w", "/w").buildBatch("", "/i"))
        .handle(two);
  }
}
