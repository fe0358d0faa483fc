package io.afterword.webhook;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Describes a webhook that makes several calls in turn for each change. A step that has succeeded
 * is stored and never repeated, and all the steps' write-backs commit together at the end.
 *
 * <pre>{@code
 * Webhook.steps()
 *     .step("tax", Webhook.to(taxUrl).writeBack("tax", "/total"))
 *     .step("pay", Webhook.to(payUrl).formField("amount", "{{step.tax:/total}}"))
 *     .build();
 * }</pre>
 */
public final class StepsBuilder {
  private final Map<String, Endpoint> endpoints = new LinkedHashMap<>();
  private final Map<String, Template> queries = new HashMap<>();

  StepsBuilder() {}

  /**
   * Adds a call as it is described now. Its templates can use {@code {{step.earlier:/pointer}}}.
   */
  public StepsBuilder step(String name, WebhookBuilder call) {
    if (endpoints.keySet().stream().anyMatch(Names.checked("name", name)::equalsIgnoreCase)) {
      throw new InvalidSettingException(
          "name", "expected each step to have its own name, found " + name + " twice");
    }
    Endpoint endpoint = call.endpoint(false, endpoints.keySet());
    for (Lookup lookup : endpoint.lookups()) {
      Template query = lookup.query().template();
      if (!queries.computeIfAbsent(lookup.name(), first -> query).equals(query)) {
        throw new InvalidSettingException(
            "lookups." + lookup.name(),
            "steps share a lookup's rows, so one name must have one query");
      }
    }
    endpoints.put(name, endpoint);
    return this;
  }

  public Webhook build() {
    if (endpoints.isEmpty()) {
      throw new InvalidSettingException("steps", "expected at least one step, found none");
    }
    List<Template> templates = endpoints.values().stream().flatMap(Endpoint::templates).toList();
    List<WebhookStep> steps = new ArrayList<>();
    endpoints.forEach(
        (name, endpoint) ->
            steps.add(
                WebhookStep.among(endpoints.values(), name, endpoint.withLookupsFor(templates))));
    return new Webhook(List.copyOf(steps));
  }
}
