"""Sessions with no screen, answered from a script."""

from rdm_task.data.log import SessionLog
from rdm_task.data.names import SessionName
from rdm_task.data.sidecar import Sidecar, Start
from rdm_task.design import load_condition
from rdm_task.session.flow import Answer, Interrupted, Stopped, run_session


class Scripted:
    """One letter a step: c is correct, e an error, b a boost, v a void trial and t a time-out."""

    def __init__(self, script):
        self.script, self.pages, self.paths, self.causes = list(script), [], [], []

    def now(self):
        return 0.0

    def page(self, sentence, standing, minimum_s=0):
        self.pages.append(sentence)

    def ready(self, trial, standing, can_boost):
        if not self.script:
            raise Stopped
        if self.script[0] == "b":
            assert can_boost and self.script.pop(0)
            return True
        return False

    def present(self, path):
        self.paths.append(path)
        if (step := self.script.pop(0)) == "v":
            raise Interrupted
        wrong = "left" if path.direction == "right" else "right"
        response = {"c": path.direction, "e": wrong, "t": None}[step]
        return Answer(response, response and 0.5 + len(self.paths) / 1000, 1.0, [1 / 60], 2, 0)

    def feedback(self, record, standing):
        pass

    def pause(self, standing):
        pass

    def cannot_save(self, cause, standing):
        self.causes.append(cause)


def new_log(folder, condition="experiment1", participant="007", session=1, **more):
    design = load_condition(condition) if isinstance(condition, str) else condition
    sidecar = Sidecar(participant=participant, session=session, condition=design, seed=1, **more)
    log = SessionLog(SessionName(participant, session, sidecar.rehearsal).csv_path(folder), sidecar)
    log.begin()
    return log


def play(log, script):
    stage = script if isinstance(script, Scripted) else Scripted(script)
    try:
        run_session(log, stage)
    except Stopped:
        log.interrupt()
    return stage


def resumed(path):
    log = SessionLog.reopen(path)
    log.begin(Start())
    return log
