import re
import runpy

from project import ROOT
from trueup.config import load_config, settings, sources


def test_the_tables_page_follows_the_contracts():
    render = runpy.run_path(ROOT / "docs" / "render_tables.py")["render"]
    assert (ROOT / "docs" / "tables.md").read_text() == render(), "run docs/render_tables.py"


def test_every_setting_is_documented():
    page = "".join((ROOT / "docs" / f"{name}.md").read_text() for name in ("configuration", "checks", "operations"))
    sections = [each for each in (vars(settings) | vars(sources)).values() if isinstance(each, type(settings.Section))]
    keys = [field.alias or name for each in sections for name, field in each.model_fields.items()]
    assert [key for key in keys if not re.search(rf"[`.]{key}[`.]", page)] == []


def test_the_readmes_configuration_loads(tmp_path):
    (tmp_path / "trueup.yaml").write_text(re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    assert load_config(tmp_path / "trueup.yaml").logs.columns.position
