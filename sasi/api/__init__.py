"""One function a job."""
