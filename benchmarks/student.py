"""A visitor who speaks the browser's protocol but draws nothing.

Thirty real browsers would use up this machine's cores, where a class brings its own laptops.
"""

import time
from contextlib import ExitStack
from urllib.parse import urljoin

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

PATIENCE_S = 120


class Student:
    def __init__(self, url: str, link: str = "") -> None:
        self.url = url
        self.page, _, self.query = link.partition("?")
        self.connection = ExitStack()
        address = f"ws{url.removeprefix('http')}/_stcore/stream"
        self.socket = self.connection.enter_context(connect(address, max_size=None, max_queue=None))
        self.ids: dict[str, str] = {}  # of the widgets, by label
        self.states: dict[str, WidgetState] = {}
        self.session = self.text = ""
        self.errors = 0
        self.rerun()

    def slide(self, label: str, value: float) -> float:
        return self.rerun(WidgetState(id=self.ids[label], double_array_value={"data": [value]}))

    def press(self, label: str) -> None:
        """Press a button, and do not wait for the result."""
        self._ask(WidgetState(id=self.ids[label], trigger_value=True))

    def upload(self, name: str, content: bytes) -> float:
        """Upload a file in place of the last, which is deleted as a browser deletes it."""
        widget = next(id for id in self.ids.values() if id.endswith("-file"))
        request = {"request_id": name, "file_names": [name], "session_id": self.session}
        self.socket.send(BackMsg(file_urls_request=request).SerializeToString())
        while not (reply := self._receive()).HasField("file_urls_response"):
            pass
        urls = reply.file_urls_response.file_urls[0]
        with requests.Session() as http:
            http.trust_env = False
            http.headers["X-Xsrftoken"] = http.get(f"{self.url}/_stcore/health").cookies.values()[0]
            http.put(urljoin(self.url, urls.upload_url), files={name: content}).raise_for_status()
            if widget in self.states:
                last = self.states[widget].file_uploader_state_value.uploaded_file_info[0]
                http.delete(urljoin(self.url, last.file_urls.delete_url))
        info = {"name": name, "size": len(content), "file_id": urls.file_id, "file_urls": urls}
        return self.rerun(
            WidgetState(id=widget, file_uploader_state_value={"uploaded_file_info": [info]})
        )

    def rerun(self, *changes: WidgetState) -> float:
        """The seconds until the page is complete."""
        self.states |= {change.id: change for change in changes}
        self.text, start = "", time.perf_counter()
        self._ask()
        while True:
            message = self._receive()
            finished = message.HasField("script_finished")
            if finished and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return time.perf_counter() - start

    def leave(self) -> None:
        self.connection.close()

    def _ask(self, *triggers: WidgetState) -> None:
        widgets = {"widgets": [*self.states.values(), *triggers]}
        state = {"page_name": self.page, "query_string": self.query, "widget_states": widgets}
        self.socket.send(BackMsg(rerun_script=state).SerializeToString())

    def _receive(self) -> ForwardMsg:
        message = ForwardMsg.FromString(self.socket.recv(PATIENCE_S))
        self.session = message.new_session.initialize.session_id or self.session
        if message.HasField("page_info_changed"):
            self.query = message.page_info_changed.query_string
        if kind := message.delta.new_element.WhichOneof("type"):
            element = getattr(message.delta.new_element, kind)
            self.errors += kind == "exception" or (
                kind == "alert" and element.format == element.ERROR
            )
            self.text += getattr(element, "body", "")
            if hasattr(element, "id") and hasattr(element, "label"):
                self.ids[element.label] = element.id
        return message
