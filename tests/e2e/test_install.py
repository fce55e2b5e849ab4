"""plumb as it is installed or packaged: the program, its man pages and its completion."""

import os
import re
from pathlib import Path

import pytest
from harness import PLUMB, TESTS, assert_true, build, descent, need, parse_stacks, plumb, run

COMMANDS = re.findall(r"^  ([a-z0-9-]+)  ", plumb("--help").stdout, re.M)
BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"


def assert_profiles(program):
    run(program, "record", "-g", "-e", "cpu-clock", build("deep.c"), 3, 0.1)
    assert_true(parse_stacks(run(program, "script", "-F", "ip,sym").stdout), descent(3))
    run(program, "flamegraph", "-o", "flame.html")
    assert "burn_left" in Path("flame.html").read_text()


def test_the_installed_program_works(prefix):
    assert_profiles(prefix / "bin/plumb")


def test_each_command_has_a_man_page_with_all_of_its_help(prefix):
    assert {"record", "buildid-list"} < set(COMMANDS)
    for words in [[], *([command] for command in COMMANDS)]:
        page = run("man", "--warnings", "-M", prefix / "share/man", "-".join(["plumb", *words]),
                   env=os.environ | {"LC_ALL": "C", "MANWIDTH": "2000"})
        assert not page.stderr
        text = " ".join(page.stdout.split())
        for line in plumb(*words, "--help").stdout.splitlines():
            assert not line.startswith("  -") or " ".join(line.split()) in text
        assert (prefix / "share/doc/plumb" / re.search(r"(\S+\.md) in the", text)[1]).exists()


def test_the_examples_use_only_options_that_exist():
    for command in COMMANDS:
        page = plumb(command, "--help=man").stdout.replace("\\-", "-")
        words = plumb(command, "--help=words").stdout
        for subcommand in re.findall(r"^\w+", words, re.M):
            words += plumb(command, subcommand, "--help=words").stdout
        known = re.findall(r"^-\S+", words, re.M)
        examples = page.split(".SH EXAMPLES")[1].split(".SH")[0]
        assert f"plumb {command}" in examples
        for example in re.findall(rf"plumb {command}\b[^;|\n]*", examples):
            assert set(re.findall(r" (--?[a-z][a-z-]*)", example.split(" -- ")[0])) <= set(known)
    assert "'pdf' is not" in plumb("report", "--help=pdf", status=129).stderr


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion(shell, prefix, terminal):
    need(shell)
    if not os.path.exists(BASH_COMPLETION):
        pytest.skip("bash-completion is not installed")
    Path("some file.data").touch()
    os.mkdir("sysroot")
    Path(".bashrc").write_text(f"PS1='> '; . {BASH_COMPLETION}")
    Path(".zshrc").write_text(f"PS1='> '; fpath+=({prefix}/share/zsh/site-functions);"
                              "autoload compinit; compinit -u")
    terminal.start("-i", program=shell,
                   before=f"PATH={prefix}/bin:$PATH XDG_DATA_DIRS={prefix}/share")
    terminal.expect("^>")
    for typed, added in [
        ("flam", "egraph"), ("help buildid-l", "ist"), ("--no-pager rep", "ort"),
        ("report --no-chi", "ldren"), ("report -s sym --percent-l", "imit"),
        ("report -i som", r"e\ file.data"), ("report --symfs=s", "ysroot/"),
        ("diff som", r"e\ file.data"), ("trace record --off", "-cpu"),
        ("record -e cpu-clock:u,page-f", "aults"), ("record -F 99 -g whoam", "i"),
        ("sched timeh", "ist"), ("lock contention --lock-a", "ddr"), ("lock record whoam", "i"),
        ("stat -e cs:u -- cat som", r"e\ file.data"),
    ]:
        terminal.expect(f"^> plumb {re.escape(typed + added)}", f"plumb {typed}", "Tab")
        terminal.expect("^>$", "C-u", "C-l", absent="plumb")


def test_the_debian_package():
    need("dpkg-shlibdeps", "file")
    run("cpack", "--config", Path(PLUMB).with_name("CPackConfig.cmake"), "-B", os.getcwd())
    [package] = Path().glob("plumb_*.deb")
    assert re.search("libcapstone.*libdw1", run("dpkg-deb", "--field", package, "Depends").stdout)
    run("dpkg-deb", "--extract", package, "root")
    for pattern in ("include/plumb/plumb.h", "lib/**/libplumb.so.1", "lib/**/plumb.pc",
                    "share/man/man1/plumb-record.1.gz", "share/bash-completion/completions/plumb",
                    "share/zsh/vendor-completions/_plumb", "share/doc/plumb/copyright"):
        assert any(Path("root/usr").glob(pattern)), pattern
    assert_profiles("root/usr/bin/plumb")


def test_the_package_that_makes_it_perf(prefix):
    need("dpkg-deb")
    run(TESTS.parent / "scripts/package-as-perf", PLUMB, ".")
    [package] = Path().glob("plumb-as-perf_*_all.deb")
    assert run("dpkg-deb", "--field", package, "Conflicts").stdout == "linux-perf\n"
    run("dpkg-deb", "--extract", package, "root")
    os.symlink(prefix / "bin/plumb", "root/usr/bin/plumb")
    assert re.match(r"perf version 7\.3\.plumb", run("root/usr/bin/perf", "--version").stdout)
    assert_profiles("root/usr/bin/perf")
