package io.afterword.spring.plain;

import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;

@AsyncTrigger(name = "greet_1", writes = "text", handler = Greeting.Greeter.class)
public record Greeting(int id, String name) {
  public static class Greeter implements Handler<Greeting> {
    @Override
    public Outcome handle(Change<Greeting> change) throws Exception {
      return Outcome.update("text", "Hello, " + change.row().name());
    }
  }
}
