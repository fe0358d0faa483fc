<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.afterword</groupId>
    <artifactId>afterword-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>afterword-example-steps</artifactId>
  <description>A process is killed between two steps; not published</description>

  <dependencies>
    <dependency>
      <groupId>io.afterword</groupId>
      <artifactId>afterword-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.afterword</groupId>
      <artifactId>afterword-fixtures</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
