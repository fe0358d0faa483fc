<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level %logger{0} %msg %mdc%n</pattern>
    </encoder>
  </appender>
  <logger name="io.afterword" level="${AFTERWORD_LOG:-INFO}"/>
  <!-- The driver logs every SQL error, also those that the engine expects and handles. -->
  <logger name="org.mariadb.jdbc" level="ERROR"/>
  <!-- A benchmarked peer, which warns about its own metrics. -->
  <logger name="io.debezium" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
