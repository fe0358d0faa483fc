<!-- Tests provoke failures on purpose, so their log goes to a file. -->
<configuration>
  <appender name="file" class="ch.qos.logback.core.FileAppender">
    <file>target/test.log</file>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{0} %msg %mdc%n</pattern>
    </encoder>
  </appender>
  <logger name="io.afterword" level="INFO"/>
  <logger name="org.mariadb.jdbc" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="file"/>
  </root>
</configuration>
