"""Bounds on the rare long outages that a sample of histories may have missed."""
