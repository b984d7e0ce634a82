"""Finds the Java that Spark will use."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from trueup.errors import UsageError

OLDEST_JAVA = 25


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home, "bin", "java") if home else "java")
    if java is None:
        place = f"under JAVA_HOME ({home})" if home else "on the PATH"
        raise UsageError(
            f"trueup needs Java {OLDEST_JAVA} or later and found none {place}: install it, or set JAVA_HOME."
        )
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "((\d+)[^"]*)"', banner)
    if version is None or int(version[2]) < OLDEST_JAVA:
        found = f"is version {version[1]}" if version else "does not run"
        raise UsageError(f"trueup needs Java {OLDEST_JAVA} or later, and {java} {found}: install it, or set JAVA_HOME.")
    return java
