import os
import subprocess
import sys


def test_the_suites_that_use_a_database_pass_on_postgresql_too(new_postgres_database, pytestconfig):
    suites = ["annotation", "empathy_site", "generation/test_jobs.py", "evaluation/test_dashboard.py"]
    suites += ["evaluation/test_analyze.py", "evaluation/test_scoring.py", "evaluation/test_causes.py"]
    suites += [
        "evaluation/test_leaderboard.py",
        "evaluation/test_comparison.py",
        "evaluation/test_quality.py",
    ]
    suites += [
        "evaluation/test_ablation.py",
        "generation/test_training_sets.py",
        "generation/test_figurative.py",
    ]
    suites += [f"evaluation/test_{name}.py" for name in ("looks", "prelaunch", "judges")]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            *(f"tests/{suite}" for suite in suites),
        ],
        env=os.environ | {"EMPATHY_TEST_DATABASE_URL": new_postgres_database()},
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-5000:]
