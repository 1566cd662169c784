"""Running one stage for DVC. As a program, this is the host that the stages are forked from."""

import gc
import sys
from contextlib import suppress

from paragen.cli.process import naming_mistakes, set_up_process
from paragen.tasks.project import news
from paragen.tasks.project.checks import check_before_starting
from paragen.tasks.project.folder import Project
from paragen.tasks.servers.launching import prefect_server
from paragen.tasks.versioning import stages as versioning
from paragen.tasks.versioning.stage_host import serve
from paragen_core.errors import UserError
from paragen_core.progress import log


def run(name: str) -> None:
    project = Project.find()
    try:
        with project.minding_disks():
            if name == "code":
                check_before_starting(project, project.params())
                versioning.write_code_digests(project)
                return
            log.info(name)
            with prefect_server(project):
                from paragen.flows.stages import run_stage

                run_stage(project, name)
    except UserError as error:
        if not versioning.has_journal():
            raise
        versioning.note_in_journal(**{news.kind_of(error): str(error)})
        sys.exit(2)
    versioning.note_in_journal(ran=name)


def _load(name: str) -> None:
    if name != "code":
        from paragen.flows.stages import import_work

        with suppress(UserError):  # the stage itself will tell of it
            import_work(Project.find(), name)
    # The collector would otherwise walk, and so copy, all of this in each fork.
    gc.freeze()


if __name__ == "__main__":
    set_up_process()
    serve(_load, naming_mistakes()(run))
