package io.afterword.core.internal.mapping;

import io.afterword.core.spi.shared.Texts;
import java.io.StringWriter;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/**
 * Values of one declared type as JSON: simple values, records, lists, and maps with text keys. A
 * type that would not come back as it was is refused at once. Every method throws {@link
 * IllegalArgumentException} with a cause that quotes no value.
 */
public final class ValueCodec {
  private static final JsonFactory FACTORY = new JsonFactory();
  private static final Pattern BARE =
      Pattern.compile("true|false|-?(0|[1-9]\\d{0,99})(\\.\\d{1,99})?");
  private static final Pattern HALF_A_PAIR = Pattern.compile("\\p{Cs}");
  private static final ClassValue<ValueCodec> BY_TYPE =
      new ClassValue<>() {
        @Override
        protected ValueCodec computeValue(Class<?> type) {
          return new ValueCodec(shape(type, new HashMap<>()));
        }
      };

  private final Shape shape;

  private sealed interface Shape {}

  private record Scalar(Class<?> type) implements Shape {}

  private record ListOf(Shape element) implements Shape {}

  private record MapOf(Shape value) implements Shape {}

  private record RecordOf(Constructor<?> constructor, Map<String, Component> components)
      implements Shape {}

  private record Component(Method accessor, Shape shape) {}

  private ValueCodec(Shape shape) {
    this.shape = shape;
  }

  public static ValueCodec of(Class<?> type) {
    return BY_TYPE.get(type);
  }

  /** The codec for lists of this one's values. */
  public ValueCodec list() {
    return new ValueCodec(new ListOf(shape));
  }

  public String write(@Nullable Object value) {
    StringWriter json = new StringWriter();
    try (JsonGenerator out = FACTORY.createGenerator(ObjectWriteContext.empty(), json)) {
      write(out, shape, value);
    } catch (JacksonException | ReflectiveOperationException | ClassCastException e) {
      throw new IllegalArgumentException("it cannot be written: " + Texts.describe(e), e);
    }
    // UTF-8 cannot hold these, and an escape can.
    return HALF_A_PAIR
        .matcher(json.toString())
        .replaceAll(half -> "\\\\u%04x".formatted((int) half.group().charAt(0)));
  }

  public @Nullable Object read(String json) {
    try (JsonParser in = FACTORY.createParser(ObjectReadContext.empty(), json)) {
      in.nextToken();
      return read(in, shape);
    } catch (JacksonException e) {
      throw new IllegalArgumentException("it cannot be read as JSON", e);
    }
  }

  /** The records that are under way let a type refer to itself. */
  private static Shape shape(Type type, Map<Class<?>, Shape> records) {
    if (type instanceof ParameterizedType generic) {
      Type[] arguments = generic.getActualTypeArguments();
      if (generic.getRawType() == List.class) {
        return new ListOf(shape(arguments[0], records));
      } else if (generic.getRawType() == Map.class && arguments[0] == String.class) {
        return new MapOf(shape(arguments[1], records));
      }
    } else if (type instanceof Class<?> plain) {
      Class<?> boxed = MethodType.methodType(plain).wrap().returnType();
      if (boxed == Void.class || ScalarText.supports(boxed)) {
        return new Scalar(boxed);
      } else if (plain.isRecord()) {
        Shape known = records.get(plain);
        return known == null ? recordShape(plain, records) : known;
      }
    }
    throw new IllegalArgumentException(
        type.getTypeName()
            + " cannot be stored; use a simple value or a record, or listStep for a list");
  }

  private static Shape recordShape(Class<?> type, Map<Class<?>, Shape> records) {
    RecordComponent[] components = type.getRecordComponents();
    Class<?>[] types =
        Arrays.stream(components).map(RecordComponent::getType).toArray(Class[]::new);
    RecordOf shape;
    try {
      shape = new RecordOf(type.getDeclaredConstructor(types), new LinkedHashMap<>());
    } catch (NoSuchMethodException e) {
      throw new IllegalArgumentException(type.getName() + " has no canonical constructor", e);
    }
    shape.constructor().setAccessible(true);
    records.put(type, shape);
    for (RecordComponent each : components) {
      Method accessor = each.getAccessor();
      accessor.setAccessible(true);
      shape
          .components()
          .put(each.getName(), new Component(accessor, shape(each.getGenericType(), records)));
    }
    return shape;
  }

  private static void write(JsonGenerator out, Shape shape, @Nullable Object value)
      throws ReflectiveOperationException {
    if (value == null) {
      out.writeNull();
    } else if (shape instanceof ListOf list) {
      out.writeStartArray();
      for (Object element : (List<?>) value) {
        write(out, list.element(), element);
      }
      out.writeEndArray();
    } else if (shape instanceof MapOf map) {
      out.writeStartObject();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        write(out.writeName((String) entry.getKey()), map.value(), entry.getValue());
      }
      out.writeEndObject();
    } else if (shape instanceof RecordOf record) {
      out.writeStartObject();
      for (Map.Entry<String, Component> each : record.components().entrySet()) {
        Component component = each.getValue();
        write(out.writeName(each.getKey()), component.shape(), component.accessor().invoke(value));
      }
      out.writeEndObject();
    } else {
      String text = ScalarText.write(((Scalar) shape).type().cast(value));
      if ((value instanceof Number || value instanceof Boolean) && BARE.matcher(text).matches()) {
        out.writeRawValue(text);
      } else {
        out.writeString(text);
      }
    }
  }

  private static @Nullable Object read(JsonParser in, Shape shape) {
    JsonToken token = in.currentToken();
    if (token == JsonToken.VALUE_NULL) {
      return null;
    } else if (shape instanceof ListOf list && token == JsonToken.START_ARRAY) {
      List<@Nullable Object> elements = new ArrayList<>();
      while (in.nextToken() != JsonToken.END_ARRAY) {
        elements.add(read(in, list.element()));
      }
      return elements;
    } else if (shape instanceof MapOf map && token == JsonToken.START_OBJECT) {
      return members(in, name -> Optional.of(map.value()));
    } else if (shape instanceof RecordOf record && token == JsonToken.START_OBJECT) {
      Map<String, Component> components = record.components();
      return construct(
          record,
          members(in, name -> Optional.ofNullable(components.get(name)).map(Component::shape)));
    } else if (shape instanceof Scalar scalar && token.isScalarValue()) {
      try {
        return ScalarText.read(scalar.type(), in.getString());
      } catch (RuntimeException e) {
        throw new IllegalArgumentException("it holds no " + scalar.type().getSimpleName());
      }
    }
    throw new IllegalArgumentException("it is of another type");
  }

  /** A member with no shape is a component that its record has lost, and is skipped. */
  private static Map<String, @Nullable Object> members(
      JsonParser in, Function<String, Optional<Shape>> shapes) {
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    for (String name = in.nextName(); name != null; name = in.nextName()) {
      in.nextToken();
      Optional<Shape> shape = shapes.apply(name);
      if (shape.isPresent()) {
        members.put(name, read(in, shape.get()));
      } else {
        in.skipChildren();
      }
    }
    return members;
  }

  private static Object construct(RecordOf record, Map<String, @Nullable Object> members) {
    String type = record.constructor().getDeclaringClass().getSimpleName();
    List<@Nullable Object> arguments = new ArrayList<>();
    for (String name : record.components().keySet()) {
      if (!members.containsKey(name)) {
        throw new IllegalArgumentException("it lacks the component %s of %s".formatted(name, type));
      }
      arguments.add(members.get(name));
    }
    try {
      return record.constructor().newInstance(arguments.toArray());
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw new IllegalArgumentException("the constructor of " + type + " refuses it", e);
    }
  }
}
