package io.afterword.webhook;

import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.Destinations;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a statement assigns a value to, as its text names it.
 *
 * @param owners the procedure, or each table that may have the column
 * @param column null if the statement goes by position
 */
record SqlTarget(List<Owner> owners, @Nullable String column, int position) {
  /** A table or a procedure. */
  record Owner(@Nullable String schema, String name, boolean procedure) {}

  private record Member(Owner owner, Destination destination) {}

  static SqlTarget named(List<Owner> tables, String column) {
    return new SqlTarget(tables, column, 0);
  }

  static SqlTarget at(Owner owner, int position) {
    return new SqlTarget(List.of(owner), null, position);
  }

  /** Finds targets for one run of a statement, asking about each owner once. */
  static final class Lookup {
    private final Destinations destinations;
    private final Map<Owner, List<Destination>> known = new HashMap<>();

    Lookup(Destinations destinations) {
      this.destinations = destinations;
    }

    /** Empty if there is no such column, which the statement itself will then say. */
    Optional<Destination> find(SqlTarget target) throws SQLException {
      return locate(target).map(Member::destination);
    }

    /** Why the database would refuse a converted value. It is not asked about a parameter. */
    Optional<String> refusal(SqlTarget target, Object value) throws SQLException {
      Member found = locate(target).orElse(null);
      return found == null || found.owner().procedure()
          ? Optional.empty()
          : destinations.refusal(
              found.owner().schema(), found.owner().name(), found.destination(), value);
    }

    private Optional<Member> locate(SqlTarget target) throws SQLException {
      String column = target.column();
      for (Owner owner : target.owners()) {
        Optional<Destination> found =
            members(owner).stream()
                .filter(
                    each ->
                        column == null ? !each.isInvisible() : each.name().equalsIgnoreCase(column))
                .skip(target.position())
                .findFirst();
        if (found.isPresent()) {
          return Optional.of(new Member(owner, found.get()));
        }
      }
      return Optional.empty();
    }

    private List<Destination> members(Owner owner) throws SQLException {
      List<Destination> members = known.get(owner);
      if (members == null) {
        members =
            owner.procedure()
                ? destinations.parameters(owner.schema(), owner.name())
                : destinations.columns(owner.schema(), owner.name());
        known.put(owner, members);
      }
      return members;
    }
  }
}
