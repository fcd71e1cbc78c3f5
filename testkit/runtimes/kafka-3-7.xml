<?xml version="1.0" encoding="UTF-8"?>
<!-- No parent: the project's managed versions must not change what stock software runs on. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.tarn.runtimes</groupId>
  <artifactId>kafka-3-7</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>The classpath of the oldest Connect worker that Tarn runs on.</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>connect-runtime</artifactId>
      <version>3.7.2</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-reload4j</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
