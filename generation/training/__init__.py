"""Training a torch model as a job."""
