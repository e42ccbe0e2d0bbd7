"""Counts the ticks of this process's CPU time, and those that fall on a thread with the GIL."""

from posix.signal cimport SA_RESTART, sigaction, sigaction_t
from posix.time cimport ITIMER_PROF, itimerval, setitimer


cdef extern from "Python.h" nogil:
    int PyGILState_Check()


cdef extern from "<signal.h>":
    int SIGPROF


cdef long[2] ticks


cdef void on_tick(int number) noexcept nogil:
    # The kernel sends this signal to the thread that is running.
    ticks[PyGILState_Check()] += 1


def start():
    cdef sigaction_t action
    cdef itimerval timer
    sigaction(SIGPROF, NULL, &action)
    action.sa_handler, action.sa_flags = on_tick, SA_RESTART
    sigaction(SIGPROF, &action, NULL)
    timer.it_value.tv_sec, timer.it_value.tv_usec = 0, 1000
    timer.it_interval = timer.it_value
    setitimer(ITIMER_PROF, &timer, NULL)


def stop():
    """The share of the ticks that were under the GIL."""
    cdef itimerval timer
    timer.it_value.tv_sec = timer.it_value.tv_usec = 0
    timer.it_interval = timer.it_value
    setitimer(ITIMER_PROF, &timer, NULL)
    return ticks[1] / max(ticks[0] + ticks[1], 1)
