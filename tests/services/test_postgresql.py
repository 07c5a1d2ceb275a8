import os
import subprocess
import sys

SUITES = [
    *("annotation", "empathy_site"),
    *(f"generation/test_{name}.py" for name in ("jobs", "training_sets", "figurative")),
    *(f"evaluation/test_{name}.py" for name in ("dashboard", "scoring", "causes", "comparison", "quality")),
    *(f"evaluation/test_{name}.py" for name in ("ablation", "looks", "prelaunch", "judges", "large_studies")),
    "evaluation/test_importing_spans.py",
]
# These ask nothing new of a database.
LEFT_OUT = [
    *("test_reading", "test_layouts", "test_utterances", "test_marks", "test_sentences", "test_structure"),
    *("schemathesis", "trained_detector", "every_role"),
]


def test_the_suites_that_use_a_database_pass_on_postgresql_too(new_postgres_database, pytestconfig):
    options = ["-q", "-p", "no:cacheprovider", "-k", f"not ({' or '.join(LEFT_OUT)})"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *(f"tests/{suite}" for suite in SUITES)],
        env=os.environ | {"EMPATHY_TEST_DATABASE_URL": new_postgres_database()},
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-5000:]
