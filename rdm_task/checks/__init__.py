"""Checks of the rig, each giving a status, a cause and a fix."""
