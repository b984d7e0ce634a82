"""Delta Lake's two JARs: from the user's folder, or fetched once from Maven Central."""

import os
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import pyspark
from pyspark.find_spark_home import _find_spark_home

from trueup.errors import UsageError
from trueup.lake.java import find_java

FOLDER_VARIABLE = "TRUEUP_JARS"


def delta_jars() -> list[Path]:
    named_folder = os.environ.get(FOLDER_VARIABLE)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "trueup", "jars")
    folder = Path(named_folder).resolve() if named_folder else cache
    spark_series = ".".join(pyspark.__version__.split(".")[:2])
    release = version("delta-spark")
    jars = {name: folder / f"{name}-{release}.jar" for name in (f"delta-spark_{spark_series}_2.13", "delta-storage")}
    for artifact, jar in jars.items():
        if jar.exists():
            continue
        if named_folder:
            raise UsageError(
                f"{FOLDER_VARIABLE} names {folder}, which lacks {jar.name}. "
                "Run `trueup jars` on a machine that reaches Maven Central, and copy the files that it lists."
            )
        _fetch(artifact, release, jar)
    return list(jars.values())


def _fetch(artifact: str, release: str, jar: Path) -> None:
    """Spark's own Ivy verifies the checksum. `--packages` would bring 30 more JARs that trueup never loads."""
    ivy = next(Path(_find_spark_home(), "jars").glob("ivy-*.jar"))
    jar.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jar.parent) as scratch:
        request = ["-dependency", "io.delta", artifact, release, "-notransitive", "-confs", "master"]
        places = ["-cache", "cache", "-retrieve", "[artifact]-[revision].[ext]"]
        fetch = subprocess.run(
            [find_java(), "-jar", ivy, *request, *places], cwd=scratch, capture_output=True, check=False
        )
        if fetch.returncode != 0:
            raise UsageError(
                f"Could not fetch io.delta:{artifact}:{release} from Maven Central. On a closed network, put the files "
                f"that `trueup jars` lists elsewhere into a folder, and name it in {FOLDER_VARIABLE}."
            )
        Path(scratch, jar.name).replace(jar)
