# Shared by the scripts in this folder.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

# is_current FILE: whether FILE exists and no source is newer.
is_current() {
  [ -f "$1" ] && [ -z "$(find "$root/pom.xml" "$root/modules" "$root/examples" \
    -name target -prune -o -type f -newer "$1" -print -quit)" ]
}

# run_main MODULE CLASS [ARGUMENT...]: builds MODULE if need be, then becomes its JVM.
run_main() {
  local module=$1 class=$2 target=$root/$1/target
  shift 2
  if ! is_current "$target/classpath.built"; then
    echo "Building $module ..." >&2
    (cd "$root" && mvn -B -q -Pscripts -pl "$module" -am compile >&2)
    cp "$target/classpath" "$target/classpath.built"
  fi
  # shellcheck disable=SC2086
  exec "$java" ${JAVA_OPTS:-} -Dlogback.configurationFile="$root/config/logback.xml" \
    -Dafterword.root="$root" -cp "$target/classes:$(cat "$target/classpath.built")" "$class" "$@"
}

# need COMMAND PACKAGE...: installs Debian packages if COMMAND, or a file with that path, is missing.
need() {
  local command=$1 sudo=
  shift
  PATH=$PATH:/usr/sbin command -v "$command" >/dev/null && return
  [[ $command == /* && -e $command ]] && return
  [ "$(id -u)" = 0 ] || sudo="sudo -n"
  { $sudo apt-get update && $sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "$@"; } >/dev/null 2>&1 || {
    echo "$command is missing: install the packages $*, or your system's equivalents." >&2
    exit 1
  }
}

need_mariadb() {
  need mariadbd mariadb-server-core mariadb-client-core
  need mariadb mariadb-client-core
  need mariadb-dump mariadb-client
}

need_postgres() {
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || need initdb postgresql
}
