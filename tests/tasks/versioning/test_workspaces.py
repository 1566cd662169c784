from projects import dvc, new_project
from samples import write_table

from paragen.tasks.versioning.workspaces import open_workspace


def test_a_workspace_shares_the_caches_files_and_never_the_users(tmp_path):
    project = new_project(tmp_path, write_table(tmp_path / "photos", 3))
    table = project.root / "data/source/texts.csv"
    dvc(project, "unprotect", "data/source")
    remote = """['remote "team"']\nurl = http://127.0.0.1:9/dvc\nauth = basic\nuser = admin\n"""
    with (project.root / ".dvc/config").open("a") as shared:
        shared.write(remote)
    (project.root / ".dvc/config.local").write_text("""['remote "team"']\npassword = not in git\n""")
    dvc(project, "remote", "default", "team")
    first = open_workspace(project, "first").root / "data/source/texts.csv"
    original = table.read_text()
    assert (first.read_text(), first.samefile(table)) == (original, False)
    can_clone = first.stat().st_mode & 0o200
    assert can_clone or first.stat().st_nlink == 2

    table.write_text("edited")
    second = open_workspace(project, "second").root / "data/source/texts.csv"
    table.write_text("edited again")
    assert (first.read_text(), second.read_text()) == (original, "edited")
