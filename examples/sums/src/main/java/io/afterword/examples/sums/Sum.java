package io.afterword.examples.sums;

import io.afterword.AsyncTrigger;

/** A row whose total is filled in after it is saved. */
@AsyncTrigger(name = "demo_sum", table = "demo_sums", handler = Adder.class)
public record Sum(long id, int a, int b) {}
