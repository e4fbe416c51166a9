"""Freeing a visitor's data once they have left.

Streamlit keeps a disconnected session in case its visitor comes back, and drops it only when some
later visitor leaves. On a quiet server, an upload would stay in memory for good.
"""

import asyncio
import ctypes
import gc
import platform

import pyarrow as pa
import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx

GRACE_SECONDS = 60  # so that a Wi-Fi blip loses nothing
_SWEEP_SECONDS = 5  # a sweep pauses everyone, so those who leave together share one

_sweep_due = asyncio.Event()


def _forget(visit: ScriptRunContext) -> None:
    runtime = get_instance()
    if runtime.is_active_session(visit.session_id):
        return
    # The runtime's loop still refers to the last session that it served, even a closed one.
    for key in visit.session_state.filtered_state:
        del visit.session_state[key]
    runtime.close_session(visit.session_id)
    if not _sweep_due.is_set():
        _sweep_due.set()
        asyncio.get_running_loop().call_later(_SWEEP_SECONDS, _sweep)


def _sweep() -> None:
    _sweep_due.clear()
    gc.collect()
    # The allocators would otherwise hold on to what was freed.
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _forget_later(visit: ScriptRunContext) -> None:
    asyncio.get_running_loop().call_later(GRACE_SECONDS, _forget, visit)


@st.cache_resource(scope="session", on_release=_forget_later, show_spinner=False)
def watch_visitor() -> ScriptRunContext | None:
    """Streamlit releases a session's resources, such as this one, when it disconnects."""
    return get_script_run_ctx()
