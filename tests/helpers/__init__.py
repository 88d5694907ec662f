import subprocess
import sys


def osnbench(*arguments, check=True, **options):
    """Run the command as a user does."""
    command = [sys.executable, "-m", "osnbench", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
