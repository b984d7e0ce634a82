"""The JVM, the Spark session, the sources and the Delta tables."""
