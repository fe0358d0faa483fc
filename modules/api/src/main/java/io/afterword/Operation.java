package io.afterword;

/** What a statement did to a row. */
public enum Operation {
  INSERT,
  UPDATE,
  DELETE
}
