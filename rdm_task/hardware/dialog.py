"""Show a `Form` as a dialog. Dialogs open only while the full-screen window is closed."""

from functools import cache
from typing import TypeVar

from PyQt6 import QtWidgets
from PyQt6.QtCore import Qt, QTimer

from rdm_task.common.errors import UserError
from rdm_task.common.forms import Cancelled, Form, Question

Result = TypeVar("Result")


@cache
def _application() -> QtWidgets.QApplication:
    return QtWidgets.QApplication(["rdm-task"])


def _label(text: str) -> QtWidgets.QLabel:
    label = QtWidgets.QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


def _input(question: Question) -> QtWidgets.QLineEdit | QtWidgets.QComboBox:
    if not question.choices:
        line = QtWidgets.QLineEdit(question.default)
        line.selectAll()
        return line
    box = QtWidgets.QComboBox()
    box.setEditable(question.free)
    box.addItems(question.choices)
    box.setCurrentText(question.default)
    return box


def ask_in_dialog(form: Form[Result]) -> Result:
    """Keep the dialog open, with the reason shown, until the form takes the answers."""
    _application()
    dialog = QtWidgets.QDialog()
    dialog.setWindowTitle(form.title)
    dialog.setMinimumWidth(540)
    dialog.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint)
    layout = QtWidgets.QFormLayout(dialog)
    layout.setContentsMargins(20, 20, 20, 20)
    layout.setSpacing(10)
    layout.addRow(_label(form.text))
    inputs = [_input(question) for question in form.questions]
    for question, widget in zip(form.questions, inputs, strict=True):
        label = _label(question.label)
        label.setWordWrap(False)
        layout.addRow(label, widget)
    problem = _label("")
    problem.setStyleSheet("color: #c0392b")
    layout.addRow(problem)
    button = QtWidgets.QDialogButtonBox.StandardButton
    buttons = QtWidgets.QDialogButtonBox(button.Ok | button.Cancel)
    layout.addRow(buttons)
    results: list[Result] = []

    def submit() -> None:
        answers = [
            widget.text() if isinstance(widget, QtWidgets.QLineEdit) else widget.currentText()
            for widget in inputs
        ]
        try:
            results.append(form.accept(*(answer.strip() for answer in answers)))
            dialog.accept()
        except (UserError, OSError) as error:
            problem.setText(str(error))
            dialog.adjustSize()

    buttons.accepted.connect(submit)
    buttons.rejected.connect(dialog.reject)
    QTimer.singleShot(0, dialog.activateWindow)
    dialog.exec()
    _application().processEvents()  # lets the dialog vanish before the window opens
    if not results:
        raise Cancelled
    return results[0]
