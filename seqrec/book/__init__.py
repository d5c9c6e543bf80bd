"""Executes the chapters with papermill and renders them with Jupyter Book."""
