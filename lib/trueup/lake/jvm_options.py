"""The options that trueup's JVMs start with. A running JVM cannot take them."""

import sys

# spark-submit adds these to the options of the JVM that it starts, where a setting would replace the cluster's.
SUBMIT_VARIABLE = "SPARK_SUBMIT_OPTS"

# Without this the JVM interprets a method of over 8,000 bytes, at a tenth of the speed.
COMPILE_LONG_METHODS = "-XX:-DontCompileHugeMethods"

# Code that runs for each query and not for each row. Optimising it would take half of the optimising compiler's time.
_PLANNING_CODE = [
    "java/io/Object",
    "jdk/internal/loader/",
    "org/antlr/",
    "org/apache/spark/util/SizeEstimator",
    *(f"org/apache/spark/sql/catalyst/{part}/" for part in ("analysis", "optimizer", "plans", "rules", "trees")),
    "org/apache/xbean/",
    "org/codehaus/",
]

# These suit any JVM, since they cannot clash with a cluster's own choice of collector.
PORTABLE_OPTIONS = " ".join(
    [
        # Loading Spark's classes would otherwise set off several full collections.
        "-XX:MetaspaceSize=512m",
        # The JVM's symbol table would otherwise grow too late for Spark's classes, and slow their loading.
        "-XX:+UnlockExperimentalVMOptions -XX:SymbolTableSize=1048576",
        COMPILE_LONG_METHODS,
        "-XX:Tier4InvocationThreshold=60000 -XX:Tier4MinInvocationThreshold=20000",
        "-XX:Tier4CompileThreshold=100000 -XX:Tier4BackEdgeThreshold=150000",
        # A method over its node limit stays with the quick compiler. `exclude` would leave it to the interpreter.
        "-XX:CompileCommand=quiet",
        *(f"-XX:CompileCommand=MaxNodeLimit,{prefix}*.*,1" for prefix in _PLANNING_CODE),
    ]
)

JAVA_OPTIONS = " ".join(
    [
        # Memory that is used again costs less than fresh memory, so the young generation is kept small.
        "-XX:+UseParallelGC -XX:NewRatio=7",
        *["-XX:+UseTransparentHugePages"] * (sys.platform == "linux"),
        PORTABLE_OPTIONS,
    ]
)
