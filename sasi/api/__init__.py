"""One function a job, returning a result. The commands, the page and the estimators call these.

Each module is loaded when its job is asked for, so that no job pays for another's imports.
"""
